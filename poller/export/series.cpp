#include "poller/export/series.hpp"

#include <deque>

#include "common/error.hpp"
#include "model/attribution.hpp"
#include "model/process_name.hpp"

namespace hostwalk::exports {
namespace {

constexpr auto kPollFamilies = std::to_array<Family>({
    {"hostwalk_host_up", "gauge", "Whether the host answered its latest poll."},
    {"hostwalk_host_ok", "gauge", "Whether all was read at its latest poll."},
    {"hostwalk_host_cpus", "gauge", "The host's CPUs."},
});

bool is_exported(const Metric& metric, Dimension dimension) {
  return metric.applies_to(dimension) && !metric.prometheus.name.empty();
}

/// The families, and where each figure's is among them.
struct Catalogue {
  std::deque<std::string> names;  ///< which the families point into
  std::vector<ExportedFamily> families;
  ByDimension<std::array<std::size_t, kMostMetrics>> of_metric{};
  std::size_t first_of_host = 0;

  Catalogue() {
    add_dimension(kByName);
    first_of_host = families.size();
    for (const Family& family : kPollFamilies) families.push_back({family});
    for (const HostMetric& metric : kHostMetrics) {
      if (!metric.prometheus.name.empty()) families.push_back({metric.prometheus});
    }
    for (const Dimension dimension : {kByUser, kByService, kByCommand, kByFileSystem})
      add_dimension(dimension);
  }

  void add_dimension(Dimension dimension) {
    for (std::size_t i = 0; i < kDimensions[dimension].metrics.size(); ++i) {
      const Metric& metric = kDimensions[dimension].metrics[i];
      if (!is_exported(metric, dimension)) continue;
      const std::string_view prefix = dimension == kByName         ? "process"
                                      : dimension == kByFileSystem ? "filesystem"
                                                                   : kDimensions[dimension].name;
      Family family = metric.prometheus;
      family.name = names.emplace_back(fmt::format("hostwalk_{}_{}", prefix, family.name));
      if (const std::size_t place = family.help.find("a name"); place != std::string_view::npos)
        family.help =
            names.emplace_back(std::string(family.help).replace(place + 2, 4, kDimensions[dimension].name));
      of_metric[dimension][i] = families.size();
      families.push_back({family, dimension, metric.kind == MetricKind::counter});
    }
  }
};

const Catalogue& catalogue() {
  static const Catalogue all;
  return all;
}

/// Prometheus has bytes where we have KiB.
void add_point(std::vector<Point>& points, std::size_t family, const std::string& label, Unit unit,
               std::optional<double> value) {
  const bool is_in_kib = unit == Unit::kib || unit == Unit::kib_per_second;
  if (value) points.push_back({family, label, to_hundredths(is_in_kib ? *value * 1024 : *value)});
}

void add_processes(std::vector<Point>& points, const Slice& slice, Dimension dimension,
                   const LabelText& text_of, std::size_t max_names) {
  std::vector<const Usage*> names;
  for (const Usage& usage : slice.series[dimension]) {
    if (usage.label != kHostTotal && usage.ran()) names.push_back(&usage);
  }
  const std::size_t own = max_names == 0 ? names.size() : std::min(max_names, names.size());
  if (own < names.size()) {
    std::ranges::stable_sort(names, std::greater(), [](const Usage* usage) {
      return std::pair(usage->tallies[kCpu].total, usage->tallies[kMem].high);
    });
  }
  const auto add = [&](std::size_t metric, const std::string& label, std::optional<double> value) {
    if (value && is_exported(kProcessMetrics[metric], dimension))
      add_point(points, catalogue().of_metric[dimension][metric], label, kProcessMetrics[metric].unit, value);
  };
  std::array<std::optional<double>, kProcessMetrics.size()> rest;
  std::array<bool, kProcessMetrics.size()> is_rest_unknown{};
  for (std::size_t i = 0; i < names.size(); ++i) {
    for (std::size_t metric = 0; metric < kProcessMetrics.size(); ++metric) {
      const auto value = metric < names[i]->tallies.size() ? slice.value(*names[i], metric) : std::nullopt;
      if (i < own) {
        add(metric, text_of(names[i]->label), value);
      } else if (!kProcessMetrics[metric].only_for) {
        add_known(rest[metric], value);
        is_rest_unknown[metric] |= spoils_sum(metric, names[i]->tallies[kCount].high > 0, value.has_value());
      }
    }
  }
  for (std::size_t metric = 0; metric < rest.size(); ++metric)
    add(metric, std::string(kRestName), is_rest_unknown[metric] ? std::nullopt : rest[metric]);
}

void add_file_systems(std::vector<Point>& points, const Slice& slice, const LabelText& text_of) {
  for (const Usage& usage : slice.series[kByFileSystem]) {
    for (std::size_t i = 0; i < kFileSystemMetrics.size(); ++i) {
      const Metric& metric = kFileSystemMetrics[i];
      if (!is_exported(metric, kByFileSystem)) continue;
      add_point(points, catalogue().of_metric[kByFileSystem][i], text_of(usage.label), metric.unit,
                divide_if_known(usage.tallies[i].high, metric.unit == Unit::percent ? 100 : 1));
    }
  }
}

}  // namespace

std::span<const ExportedFamily> families() { return catalogue().families; }

std::vector<Point> points_of(Status status, const Slice& processes, const Slice& host,
                             const LabelText& text_of, const config::MetricsSettings& settings) {
  std::vector<Point> points;
  for (const Dimension dimension : {kByName, kByUser, kByService})
    add_processes(points, processes, dimension, text_of, settings.max_names);
  if (settings.commands) add_processes(points, processes, kByCommand, text_of, 0);
  std::size_t family = catalogue().first_of_host;
  const std::array<OptionalInt, kPollFamilies.size()> of_poll{answered(status) ? 1 : 0,
                                                              status == Status::ok ? 1 : 0, processes.cpus};
  for (const OptionalInt& value : of_poll) add_point(points, family++, "", Unit::number, value);
  for (std::size_t i = 0; i < kHostMetrics.size(); ++i) {
    if (!kHostMetrics[i].prometheus.name.empty())
      add_point(points, family++, "", kHostMetrics[i].unit,
                divide_if_known(host.fullest[i], kHostMetrics[i].scale()));
  }
  add_file_systems(points, host, text_of);
  return points;
}

std::vector<std::pair<std::string_view, std::string>> labels_of(const std::string& host, const Point& point) {
  const std::optional<Dimension> dimension = families()[point.family].dimension;
  if (!dimension) return {{"host", host}};
  if (dimension != kByCommand) return {{"host", host}, {kDimensions[*dimension].name, point.label}};
  const auto [name, command, user, service, parents] = attribution_from(point.label);
  std::vector<std::pair<std::string_view, std::string>> labels{{"command", command}, {"host", host},
                                                               {"name", name},       {"parents", parents},
                                                               {"service", service}, {"user", user}};
  std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
  return labels;
}

}  // namespace hostwalk::exports
