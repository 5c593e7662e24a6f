#include "agent/snapshot/victims.hpp"

namespace hostwalk::agent {

void Victims::choose(OptionalInt kills) {
  constexpr std::size_t kMostKept = 32;
  if (!explained_) explained_ = kills;
  std::vector<Victim> suspects = std::exchange(suspects_, {});
  std::ranges::sort(suspects, std::greater(),
                    [](const Victim& each) { return std::pair(each.its_cgroup_had_a_kill, each.rss_kib); });
  for (Victim& suspect : suspects) {
    if (!has_new(kills)) break;
    suspect.number = ++*explained_;
    if (latest_.size() == kMostKept) latest_.erase(latest_.begin());
    latest_.push_back(std::move(suspect));
  }
}

}  // namespace hostwalk::agent
