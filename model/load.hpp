#pragma once

#include "common/optional_int.hpp"

namespace hostwalk {

/// How busy a host is as a whole. Every figure is in hundredths.
struct Load {
  OptionalInt load1;  ///< the load average over one minute
  /// Percentages of the time of all CPUs together, since the poll before. `user` includes niced processes,
  /// and `system` includes interrupts.
  OptionalInt user, system, iowait, steal;
  /// The percentage of the last minute in which some task waited for a CPU, or for I/O.
  OptionalInt pressure_cpu, pressure_io;

  bool operator==(const Load&) const = default;
};

}  // namespace hostwalk
