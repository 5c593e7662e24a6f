#include "model/slice.hpp"

#include "model/process_name.hpp"

namespace hostwalk {

void add_series(std::vector<Usage>& sums, std::span<const Usage> more) {
  const auto existing = std::ssize(sums);
  std::ptrdiff_t at = 0;
  for (const Usage& usage : more) {
    while (at < existing && sums[at].label < usage.label) ++at;
    if (at < existing && sums[at].label == usage.label) {
      for (std::size_t metric = 0; metric < usage.tallies.size(); ++metric)
        sums[at].tallies.to_change(metric).add(usage.tallies[metric]);
    } else {
      sums.push_back(usage);
    }
  }
  if (std::ssize(sums) > existing)
    std::ranges::inplace_merge(sums, sums.begin() + existing, {}, &Usage::label);
}

Coverage Coverage::of(std::span<const PollHeader> polls) {
  Coverage coverage;
  for (const PollHeader& poll : polls) {
    const std::int64_t elapsed_cs = poll.elapsed_cs.value_or(0);
    coverage.add({poll.time, poll.time, elapsed_cs, poll.lists_all() ? 0 : elapsed_cs, poll.lists_all(),
                  poll.cpus, poll.has_details ? OptionalInt(elapsed_cs) : std::nullopt});
  }
  return coverage;
}

void Coverage::add(const Coverage& other) {
  first_poll = empty() ? other.first_poll : std::min(first_poll, other.first_poll);
  last_poll = std::max(last_poll, other.last_poll);
  measured_cs += other.measured_cs;
  partial_cs += other.partial_cs;
  listed = listed || other.listed;
  keep_highest(cpus, other.cpus);
  add_known(detailed_cs, other.detailed_cs);
}

Slice Slice::of(const Poll& poll) {
  const std::span<const PollHeader> polls(&static_cast<const PollHeader&>(poll), 1);
  const auto tally = [&](MetricKind kind, OptionalInt figure, bool is_detail = false) {
    return tally_of(kind, polls, std::array{figure.value_or(kUnknownValue)}, is_detail);
  };
  Slice slice{Coverage::of(polls), Resolution::poll, poll.time, polls[0], {}, poll.time, poll.host};
  for (std::size_t dimension = 0; dimension < kDimensions.size(); ++dimension) {
    const std::span<const Metric> metrics = kDimensions[dimension].metrics;
    slice.series[dimension].reserve(poll.rows[dimension].size());
    for (const SeriesRow& row : poll.rows[dimension]) {
      Usage& usage =
          slice.series[dimension].emplace_back(Usage{row.label, static_cast<Dimension>(dimension)});
      for (std::size_t i = 0; i < metrics.size(); ++i) {
        if (row.figures[i] ||
            (metrics[i].kind == MetricKind::counter && metrics[i].applies_to(usage.dimension)))
          usage.tallies.set(i, tally(metrics[i].kind, row.figures[i], is_detail_counter(dimension, i)));
      }
    }
  }
  for (std::size_t i = 0; i < kHostMetrics.size(); ++i)
    slice.host.push_back(tally(kHostMetrics[i].kind, poll.host[i]));
  return slice;
}

void Slice::add(const Slice& other) {
  if (other.empty()) return;
  if (empty()) {
    *this = other;
    return;
  }
  Coverage::add(other);
  resolution = std::max(resolution, other.resolution);
  time = std::min(time, other.time);
  poll.reset();
  for (std::size_t dimension = 0; dimension < series.size(); ++dimension)
    add_series(series[dimension], other.series[dimension]);
  if (is_fuller(other.fullest, fullest)) {
    fullest = other.fullest;
    fullest_time = other.fullest_time;
  }
  host.resize(std::max(host.size(), other.host.size()));
  for (std::size_t metric = 0; metric < other.host.size(); ++metric) host[metric].add(other.host[metric]);
}

const Usage* Slice::find(LabelId label, Dimension dimension) const {
  const std::vector<Usage>& all = series[label == kHostTotal ? kByName : dimension];
  const auto found = std::ranges::lower_bound(all, label, {}, &Usage::label);
  return found != all.end() && found->label == label ? &*found : nullptr;
}

Usage Slice::unknown_usage(LabelId label, Dimension dimension) const {
  Usage unknown{label, dimension};
  unknown.tallies.to_change(kCpu).unknown_cs = known_cs(unknown, kCpu);
  return unknown;
}

Usage Slice::usage_of(LabelId label, Dimension dimension) const {
  if (const Usage* const found = find(label, dimension)) return *found;
  const bool all_were_listed = dimension == kByName ? listed : detailed_cs.has_value();
  if (label == kHostTotal || !all_were_listed) return unknown_usage(label, dimension);
  const Usage* const total = find(kHostTotal);
  Usage missing{label, dimension};
  for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
    const Metric& metric = kProcessMetrics[i];
    const bool host_has_it = !metric.needs_our_agent || (total != nullptr && total->tallies[i].high);
    if (host_has_it && !metric.only_for) missing.tallies.to_change(i).high = 0;
  }
  return missing;
}

std::int64_t Slice::known_cs(const Usage& usage, std::size_t metric) const {
  const Tally& tally = usage.tallies[metric];
  if (!is_detail_counter(usage.dimension, metric)) return measured_cs - partial_cs - tally.unknown_cs;
  // If it was unknown whenever the series was there, the time in which that was absent must not make it zero.
  return tally.high ? detailed_cs.value_or(0) - tally.unknown_cs : 0;
}

std::optional<double> Slice::value(const Usage& usage, std::size_t metric) const {
  const Tally& tally = usage.tallies[metric];
  if (kProcessMetrics[metric].kind == MetricKind::gauge) return tally.high;
  // 100 * total / centiseconds is a percentage for CPU, and an amount a second for any other counter.
  return percent(tally.total, known_cs(usage, metric));
}

std::optional<double> Slice::peak(const Usage& usage, std::size_t metric) const {
  if (!value(usage, metric)) return std::nullopt;
  return static_cast<double>(usage.tallies[metric].high.value_or(0)) / 100;
}

std::optional<double> Slice::value_at(UnixTime moment, const Usage& usage, std::size_t metric) const {
  const Tally& tally = usage.tallies[metric];
  const std::int64_t spike_cs = (tally.spike.until - tally.spike.since) * 100;
  if (poll || spike_cs == 0) return value(usage, metric);
  const std::int64_t rest_cs = known_cs(usage, metric) - spike_cs;
  if (rest_cs <= 0) return value(usage, metric);
  return tally.spike.covers(moment) ? percent(tally.spike.total, spike_cs)
                                    : percent(tally.total - tally.spike.total, rest_cs);
}

std::optional<double> Slice::host_average(std::size_t metric) const {
  return metric < host.size() ? divide_if_known(host[metric].average(), kHostMetrics[metric].scale())
                              : std::nullopt;
}

std::optional<double> Slice::host_peak(std::size_t metric) const {
  return metric < host.size() ? divide_if_known(host[metric].certain_high(), kHostMetrics[metric].scale())
                              : std::nullopt;
}

std::optional<double> Slice::average_used_percent() const {
  const auto total_kib = static_cast<double>(fullest[host_metric_index("total_kib")].value_or(0));
  return divide_if_known(host_average(host_metric_index("used_kib")), total_kib / 100);
}

std::optional<double> Slice::host_cpu_percent() const {
  constexpr std::size_t kUser = host_metric_index("user_percent");
  constexpr std::size_t kSystem = host_metric_index("system_percent");
  const auto user = host_average(kUser);
  const auto system = host_average(kSystem);
  if (user && system) return *user + *system;
  // A host that gives its load has only missed these, and its processes may add up to far less.
  if (host_peak(host_metric_index("load1"))) return std::nullopt;
  return divide_if_known(value(usage_of(kHostTotal), kCpu), cpus.value_or(0));
}

const Usage* find_overflow(const Slice& slice, const LabelText& text_of, Dimension dimension) {
  const std::vector<Usage>& all = slice.series[dimension];
  const auto found =
      std::ranges::find_if(all, [&](const Usage& usage) { return text_of(usage.label) == kOverflowName; });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace hostwalk
