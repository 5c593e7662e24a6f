#pragma once

#include <functional>

#include "model/slice.hpp"

/// One poll as Prometheus series: the same for /metrics and for remote write.
namespace hostwalk::exports {

/// Those of the process metrics come first, in their order, and then those of the host.
std::span<const Family> families();

struct Point {
  std::size_t family = 0;  ///< in families()
  std::string name;        ///< empty for a series of the host
  double value = 0;
};

/// What is unknown has no point. Beyond `max_names`, unless that is 0, the least busy names are added up as
/// "(rest)".
std::vector<Point> points_of(Status status, const Slice& processes, const HostFigures& host,
                             const LabelText& name_of, std::size_t max_names);

}  // namespace hostwalk::exports
