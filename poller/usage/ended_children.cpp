#include "poller/usage/ended_children.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <utility>

namespace hostwalk::usage {
namespace {

/// The agent rounds each of the four times that it adds up to a counter.
constexpr std::int64_t kRoundingCs = 4;
/// Looking for a parent takes a pass over all processes, so the smallest children beyond these count as one.
constexpr std::ptrdiff_t kMostChildren = 500;

/// Null if no counter grew enough. `all_children_cs` is this child's time and that of those still to place.
Growth* likely_parent(std::span<Growth> grown, std::int64_t child_cs, std::int64_t all_children_cs) {
  Growth* best = nullptr;
  std::pair<bool, std::int64_t> best_misfit;
  for (Growth& process : grown) {
    if (process.cpu_cs == 0 || process.cpu_cs + kRoundingCs < child_cs) continue;
    const std::int64_t unexpected_cs = process.cpu_cs - process.expected_cs;
    // Children that end together often have one parent, as under `make`.
    const std::pair misfit(unexpected_cs < child_cs / 2, std::min(std::abs(unexpected_cs - child_cs),
                                                                  std::abs(unexpected_cs - all_children_cs)));
    if (best == nullptr || misfit < best_misfit) {
      best = &process;
      best_misfit = misfit;
    }
  }
  return best;
}

}  // namespace

void take_off_ended_children(std::span<Growth> grown, std::vector<std::int64_t> ended_cs) {
  std::ranges::sort(ended_cs, std::greater());
  if (std::ssize(ended_cs) > kMostChildren) {
    ended_cs[kMostChildren - 1] = std::reduce(ended_cs.begin() + kMostChildren - 1, ended_cs.end());
    ended_cs.resize(kMostChildren);
  }
  std::int64_t left_cs = std::reduce(ended_cs.begin(), ended_cs.end());
  for (const std::int64_t child_cs : ended_cs) {
    if (Growth* const parent = likely_parent(grown, child_cs, left_cs))
      parent->cpu_cs -= std::min(parent->cpu_cs, child_cs);
    left_cs -= child_cs;
  }
}

}  // namespace hostwalk::usage
