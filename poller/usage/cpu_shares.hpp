#pragma once

#include "model/load.hpp"

namespace hostwalk::usage {

/// The time of all of a host's CPUs, in its own ticks. No time is in two of these, and only their lowest 32
/// bits count.
struct CpuCounters {
  OptionalInt user, system, idle;
  OptionalInt iowait, steal;  ///< unknown where the system does not count them

  bool operator==(const CpuCounters&) const = default;
};

/// The four percentages of a Load, for the time between two readings. All are unknown if the counters stood
/// still, went back, or may have gone round more than once in `elapsed_cs`.
Load cpu_shares(const CpuCounters& before, const CpuCounters& now, OptionalInt elapsed_cs, OptionalInt cpus);

}  // namespace hostwalk::usage
