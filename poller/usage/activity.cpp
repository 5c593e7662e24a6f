#include "poller/usage/activity.hpp"

#include <utility>

namespace hostwalk::usage {

std::int64_t ActivityCounters::follow(MemoryActivity& activity, OptionalInt elapsed_cs) {
  const auto per_second = [&](OptionalInt now, OptionalInt& before) {
    const OptionalInt growth = subtract_if_known(now, std::exchange(before, now));
    return growth && elapsed_cs > 0 ? OptionalInt(*growth * 100 / *elapsed_cs) : std::nullopt;
  };
  activity.swap_in_kib_per_second = per_second(activity.swap_in_kib, swap_in_kib);
  activity.swap_out_kib_per_second = per_second(activity.swap_out_kib, swap_out_kib);
  const OptionalInt kills = subtract_if_known(activity.oom_kills, oom_kills);
  activity.new_oom_kills = kills;
  if (activity.oom_kills) oom_kills = activity.oom_kills;
  return kills.value_or(0);
}

}  // namespace hostwalk::usage
