#include "model/slice.hpp"

#include "model/process_name.hpp"

namespace hostwalk {
namespace {

/// Both are in the order of their labels.
void add_series(std::vector<Usage>& sums, std::span<const Usage> more) {
  const auto existing = std::ssize(sums);
  std::ptrdiff_t at = 0;
  for (const Usage& usage : more) {
    while (at < existing && sums[at].label < usage.label) ++at;
    if (at < existing && sums[at].label == usage.label) {
      for (std::size_t metric = 0; metric < kMostMetrics; ++metric)
        sums[at].tallies[metric].add(usage.tallies[metric]);
    } else {
      sums.push_back(usage);
    }
  }
  if (std::ssize(sums) > existing)
    std::ranges::inplace_merge(sums, sums.begin() + existing, {}, &Usage::label);
}

const Usage* find_usage(std::span<const Usage> series, LabelId label) {
  const auto found = std::ranges::lower_bound(series, label, {}, &Usage::label);
  return found != series.end() && found->label == label ? &*found : nullptr;
}

}  // namespace

Coverage Coverage::of(std::span<const PollHeader> polls) {
  Coverage coverage;
  for (const PollHeader& poll : polls) {
    const std::int64_t elapsed_cs = poll.elapsed_cs.value_or(0);
    coverage.add(
        {poll.time, poll.time, elapsed_cs, poll.lists_all() ? 0 : elapsed_cs, poll.lists_all(), poll.cpus});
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
}

Slice Slice::of(const Poll& poll) {
  const std::span<const PollHeader> polls(&static_cast<const PollHeader&>(poll), 1);
  const auto tally = [&](MetricKind kind, OptionalInt figure) {
    return tally_of(kind, polls, std::array{figure.value_or(kUnknownValue)});
  };
  Slice slice{Coverage::of(polls), Resolution::poll, poll.time, polls[0], {}, poll.time, poll.host};
  for (std::size_t dimension = 0; dimension < kDimensions.size(); ++dimension) {
    const std::span<const Metric> metrics = kDimensions[dimension].metrics;
    slice.series[dimension].reserve(poll.rows[dimension].size());
    for (const SeriesRow& row : poll.rows[dimension]) {
      Usage& usage = slice.series[dimension].emplace_back(Usage{row.label});
      for (std::size_t i = 0; i < metrics.size(); ++i)
        usage.tallies[i] = tally(metrics[i].kind, row.figures[i]);
    }
  }
  for (const OptionalInt& figure : poll.host) slice.host.push_back(tally(MetricKind::gauge, figure));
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

Usage Slice::usage_of(LabelId name) const {
  if (const Usage* const found = find_usage(names(), name)) return *found;
  const Usage* const total = find_usage(names(), kHostTotal);
  Usage missing{name};
  for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
    const Metric& metric = kProcessMetrics[i];
    const bool host_has_it =
        name != kHostTotal && (!metric.needs_our_agent || (total != nullptr && total->tallies[i].high));
    if (metric.kind == MetricKind::gauge && listed && host_has_it) missing.tallies[i].high = 0;
    if (metric.kind == MetricKind::counter && !host_has_it)
      missing.tallies[i].unknown_cs = measured_cs - partial_cs;
  }
  return missing;
}

std::optional<double> Slice::value(const Usage& usage, std::size_t metric) const {
  const Tally& tally = usage.tallies[metric];
  if (kProcessMetrics[metric].kind == MetricKind::gauge) return tally.high;
  // 100 * total / centiseconds is a percentage for CPU, and an amount a second for any other counter.
  return percent(tally.total, measured_cs - partial_cs - tally.unknown_cs);
}

std::optional<double> Slice::peak(const Usage& usage, std::size_t metric) const {
  if (!value(usage, metric)) return std::nullopt;
  return static_cast<double>(usage.tallies[metric].high.value_or(0)) / 100;
}

std::optional<double> Slice::value_at(UnixTime moment, const Usage& usage, std::size_t metric) const {
  const Tally& tally = usage.tallies[metric];
  const std::int64_t spike_cs = (tally.spike.until - tally.spike.since) * 100;
  const std::int64_t rest_cs = measured_cs - partial_cs - tally.unknown_cs - spike_cs;
  if (poll || spike_cs == 0 || rest_cs <= 0) return value(usage, metric);
  return tally.spike.covers(moment) ? percent(tally.spike.total, spike_cs)
                                    : percent(tally.total - tally.spike.total, rest_cs);
}

const Usage* find_overflow(const Slice& slice, const LabelText& text_of) {
  const auto found = std::ranges::find_if(
      slice.names(), [&](const Usage& usage) { return text_of(usage.label) == kOverflowName; });
  return found == slice.names().end() ? nullptr : &*found;
}

void Slice::doubt_missing_names() {
  // This is just what partial polls say, so the slice becomes as if it were made of those.
  for (Usage& usage : names()) {
    for (Tally& tally : usage.tallies) tally.unknown_cs -= measured_cs - partial_cs;
  }
  partial_cs = measured_cs;
  listed = false;
}

}  // namespace hostwalk
