#pragma once

#include <functional>

#include "model/slice.hpp"
#include "poller/config/outputs.hpp"

/// One poll as Prometheus series: the same for /metrics and for remote write.
namespace hostwalk::exports {

struct ExportedFamily : Family {
  std::optional<Dimension> dimension;  ///< none for a family of the host as a whole
  bool is_rate = false;                ///< so a poll that is no new reading has no sample of it
};

/// In the order in which /metrics has them.
std::span<const ExportedFamily> families();

struct Point {
  std::size_t family = 0;  ///< in families()
  std::string label;       ///< empty for a series of the host
  double value = 0;
};

/// What is unknown has no point. Beyond `max_names`, the least busy labels are added up as "(rest)". `host`
/// is the poll with the host's figures and file systems, which may be later than that of the processes.
std::vector<Point> points_of(Status status, const Slice& processes, const Slice& host,
                             const LabelText& text_of, const config::MetricsSettings& settings);

/// Prometheus's labels for a point, the host's too, in the order of their names. None is empty.
std::vector<std::pair<std::string_view, std::string>> labels_of(const std::string& host, const Point& point);

}  // namespace hostwalk::exports
