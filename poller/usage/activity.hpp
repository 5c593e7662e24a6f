#pragma once

#include "model/memory.hpp"

namespace hostwalk::usage {

/// The host's counters of swapping and of OOM kills, as they were at the last poll.
struct ActivityCounters {
  OptionalInt swap_in_kib, swap_out_kib, oom_kills;

  /// Takes this poll's counters, and fills in their rates over `elapsed_cs`. Returns how many processes the
  /// kernel has killed since the last poll.
  std::int64_t follow(MemoryActivity& activity, OptionalInt elapsed_cs);

  bool operator==(const ActivityCounters&) const = default;
};

}  // namespace hostwalk::usage
