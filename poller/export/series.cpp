#include "poller/export/series.hpp"

#include "model/process_name.hpp"

namespace hostwalk::exports {
namespace {

constexpr auto kPollFamilies = std::to_array<Family>({
    {"hostwalk_host_up", "gauge", "Whether the host answered its latest poll."},
    {"hostwalk_host_ok", "gauge", "Whether all was read at its latest poll."},
    {"hostwalk_host_cpus", "gauge", "The host's CPUs."},
});

/// Prometheus has bytes where we have KiB.
void add_point(std::vector<Point>& points, std::size_t family, const std::string& name, Unit unit,
               std::optional<double> value) {
  if (value) points.push_back({family, name, to_hundredths(unit == Unit::kib ? *value * 1024 : *value)});
}

void add_processes(std::vector<Point>& points, const Slice& slice, const LabelText& name_of,
                   std::size_t max_names) {
  std::vector<const Usage*> names;
  for (const Usage& usage : slice.names()) {
    if (usage.label != kHostTotal && usage.ran()) names.push_back(&usage);
  }
  const std::size_t own = max_names == 0 ? names.size() : std::min(max_names, names.size());
  if (own < names.size()) {
    std::ranges::stable_sort(names, std::greater(), [](const Usage* usage) {
      return std::pair(usage->tallies[kCpu].total, usage->tallies[kMem].high);
    });
  }
  std::array<std::optional<double>, kProcessMetrics.size()> rest;
  for (std::size_t i = 0; i < names.size(); ++i) {
    for (std::size_t metric = 0; metric < rest.size(); ++metric) {
      const auto value = slice.value(*names[i], metric);
      if (i < own) {
        add_point(points, metric, name_of(names[i]->label), kProcessMetrics[metric].unit, value);
      } else {
        add_known(rest[metric], value);
      }
    }
  }
  for (std::size_t metric = 0; metric < rest.size(); ++metric)
    add_point(points, metric, std::string(kRestName), kProcessMetrics[metric].unit, rest[metric]);
}

}  // namespace

std::span<const Family> families() {
  static const std::vector<Family> all = [] {
    std::vector<Family> list;
    std::ranges::transform(kProcessMetrics, std::back_inserter(list), &Metric::prometheus);
    std::ranges::copy(kPollFamilies, std::back_inserter(list));
    for (const HostMetric& metric : kHostMetrics) {
      if (!metric.prometheus.name.empty()) list.push_back(metric.prometheus);
    }
    return list;
  }();
  return all;
}

std::vector<Point> points_of(Status status, const Slice& processes, const HostFigures& host,
                             const LabelText& name_of, std::size_t max_names) {
  std::vector<Point> points;
  add_processes(points, processes, name_of, max_names);
  std::size_t family = kProcessMetrics.size();
  const std::array<OptionalInt, kPollFamilies.size()> of_poll{answered(status) ? 1 : 0,
                                                              status == Status::ok ? 1 : 0, processes.cpus};
  for (const OptionalInt& value : of_poll) add_point(points, family++, "", Unit::number, value);
  for (std::size_t i = 0; i < kHostMetrics.size(); ++i) {
    if (!kHostMetrics[i].prometheus.name.empty())
      add_point(points, family++, "", kHostMetrics[i].unit, host[i]);
  }
  return points;
}

}  // namespace hostwalk::exports
