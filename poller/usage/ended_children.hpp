#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace hostwalk::usage {

/// A process whose CPU counter grew between two readings.
struct Growth {
  std::int64_t cpu_cs = 0;
  std::int64_t expected_cs = 0;  ///< what it would have used at its pace of the interval before
};

/// On some platforms, a process that ends adds all of its CPU time to its parent's counter. The part up to
/// the last reading has been credited to the child already, so this takes it off the parent's growth.
///
/// `ended_cs` are the last counters of the processes that have ended. HOST-RESOURCES names no parents, so a
/// child's parent is taken to be the process whose unexpected growth fits best.
void take_off_ended_children(std::span<Growth> grown, std::vector<std::int64_t> ended_cs);

}  // namespace hostwalk::usage
