#include "agent/snmp/walks.hpp"

namespace hostwalk::agent {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostWalks = 64;
constexpr auto kLongestPause = 10s;
/// The master passes a walk from one of our regions to the next at once.
constexpr auto kHandOver = 20ms;

}  // namespace

std::list<Walks::Walk>::iterator Walks::find_existing(std::span<const OidView> names, OidView region) {
  const auto is_expected = [&](const Walk& walk) {
    return std::ranges::any_of(walk.returned, [&](const Oid& returned) {
      return std::ranges::any_of(names, [&](OidView name) { return std::ranges::equal(name, returned); });
    });
  };
  const auto found = std::ranges::find_if(walks_, is_expected);
  if (found != walks_.end() || walks_.empty()) return found;

  // A request for a row that the latest walk has passed is most likely its retry after a lost reply.
  const Object* const object = catalog_.object_of(names.front());
  const bool in_mid_table =
      object != nullptr && names.front().size() > object->oid.size() && names.front().back() != 0;
  const Walk& latest = walks_.front();
  const bool handed_over = latest.left_region && !precedes(region, names.front()) &&
                           Worker::Clock::now() - latest.used_at < kHandOver;
  if (!(in_mid_table || handed_over) || !precedes(latest.began_at, names.front())) return walks_.end();
  walks_.push_front(latest);
  walks_.front().began_at.assign(names.front().begin(), names.front().end());
  return walks_.begin();
}

Walks::Walk& Walks::find(std::span<const OidView> names, OidView region) {
  if (const auto existing = find_existing(names, region); existing != walks_.end()) {
    walks_.splice(walks_.begin(), walks_, existing);
  } else {
    walks_.push_front({View(snapshots_), Oid(names.front().begin(), names.front().end())});
  }
  if (walks_.size() > kMostWalks) walks_.pop_back();
  Walk& walk = walks_.front();
  walk.returned.clear();
  walk.left_region = false;
  walk.used_at = Worker::Clock::now();
  walk.view.begin_request();
  return walk;
}

void Walks::expire() {
  std::erase_if(walks_, [now = Worker::Clock::now()](const Walk& walk) {
    return now - walk.used_at > (walk.returned.empty() ? 1s : kLongestPause);
  });
}

}  // namespace hostwalk::agent
