// Making an Evidence's traces of polls, and of expired hours and days.
#include <utility>

#include "poller/why/evidence.hpp"

namespace hostwalk::why {
namespace {

constexpr std::size_t kUsedMemory = host_metric_index("used_kib");
constexpr std::size_t kTotalMemory = host_metric_index("total_kib");
constexpr std::size_t kUserShare = host_metric_index("user_percent");
constexpr std::size_t kSystemShare = host_metric_index("system_percent");

/// Three parts of expired hours make a habit.
constexpr int kPollsInPart = 4;

void append(Trace& trace, Point point, std::optional<double> value) {
  if (!value) return;
  constexpr std::size_t kUsualLength = 80;  // of a first look, at one poll a minute
  if (trace.empty()) trace.reserve(kUsualLength);
  if (!trace.empty()) point.since = std::min(std::max(point.since, trace.back().until), point.until - 1);
  point.value = *value;
  trace.push_back(point);
}

/// The time that counters cover, which can reach back over polls that measured nothing.
Point measured_time(UnixTime until, std::int64_t elapsed_cs) {
  return {until - std::max<std::int64_t>((elapsed_cs + 50) / 100, 1), until};
}

const Figures* figures_in(const Poll& poll, Dimension dimension, LabelId label) {
  const auto found = std::ranges::lower_bound(poll.rows[dimension], label, {}, &SeriesRow::label);
  return found != poll.rows[dimension].end() && found->label == label ? &found->figures : nullptr;
}

/// The rate of a counter. A series that is missing used nothing, and a service without a limit is not held
/// back.
std::optional<double> rate_at_poll(const Poll& poll, const Figures* figures, Dimension dimension,
                                   std::size_t metric) {
  if (figures != nullptr && ((*figures)[metric] || metric != kThrottled))
    return percent((*figures)[metric], poll.elapsed_cs);
  const bool would_be_there = is_detail_counter(dimension, metric) ? poll.has_details : poll.lists_all();
  return would_be_there && poll.elapsed_cs > 0 ? std::optional(0.0) : std::nullopt;
}

/// For an expired hour or day, of which all that is known is a spike and the rest.
void append_parts(Trace& trace, const Point& whole, const Point& spike) {
  if (spike.since > whole.since) append(trace, {whole.since, spike.since, 0, kPollsInPart}, whole.value);
  append(trace, spike, spike.value);
  if (spike.until < whole.until) append(trace, {spike.until, whole.until, 0, kPollsInPart}, whole.value);
}

/// The sum of one or two of a series' counters.
void append_expired_counter(Trace& trace, const Slice& slice, LabelId label, Dimension dimension,
                            std::initializer_list<std::size_t> metrics, std::int64_t interval_seconds) {
  const std::size_t first = *metrics.begin();
  const Usage* const usage = slice.find(label, dimension);
  Point whole = measured_time(slice.last_poll, slice.measured_cs);
  whole.polls = kPollsInPart;
  if (usage == nullptr || (first == kThrottled && !slice.value(*usage, first))) {
    const bool would_be_there =
        is_detail_counter(dimension, first) ? slice.detailed_cs > 0 : slice.measured_cs > slice.partial_cs;
    if (would_be_there && label != kHostTotal) append(trace, whole, 0);
    return;
  }
  if (!slice.value(*usage, first)) return;
  const auto value_at = [&](UnixTime time) {
    double sum = 0;
    for (const std::size_t metric : metrics) sum += slice.value_at(time, *usage, metric).value_or(0);
    return sum;
  };
  whole.value = value_at(0);
  const auto total = [&](std::size_t metric) { return usage->tallies[metric].total; };
  const Spike& spike = usage->tallies[std::ranges::max(metrics, {}, total)].spike;
  if (spike.until <= whole.since) {
    append(trace, whole, whole.value);
    return;
  }
  const auto polls = static_cast<int>(
      std::clamp<std::int64_t>((spike.until - spike.since) / interval_seconds, 1, kPollsInPart));
  append_parts(trace, whole, {spike.since, spike.until, value_at(spike.until), polls});
}

}  // namespace

std::optional<Point> Evidence::move_on(UnixTime first_poll, UnixTime last_poll) {
  // Files of two pollers may overlap, and a clock may have been set back.
  if (first_poll < last_poll_) return std::nullopt;
  const UnixTime before = std::exchange(last_poll_, last_poll);
  const bool follows_on = first_poll - before <= 3 * interval_seconds;
  return Point{std::min(follows_on ? before : first_poll - interval_seconds, last_poll - 1), last_poll};
}

void Evidence::add(const Poll& poll) {
  const std::int64_t seconds_since_last = poll.time - last_poll_;
  const auto since_last = move_on(poll.time, poll.time);
  if (!since_last) return;
  const Point measured = measured_time(poll.time, poll.elapsed_cs.value_or(0));
  const HostFigures& host = poll.host;
  const auto gauge = [&](std::size_t metric) {
    return divide_if_known(host[metric], kHostMetrics[metric].scale());
  };

  // A stock agent's processes lack those that came and went between two polls, and the host's own count has
  // them.
  const OptionalInt busy_share = add_if_known(host[kUserShare], host[kSystemShare]);
  const auto of_host =
      busy_share && poll.cpus ? divide_if_known(*busy_share * *poll.cpus, 100) : std::nullopt;
  if (const Figures* const total = figures_in(poll, kByName, kHostTotal); total == nullptr) {
    append(busy, *since_last, of_host);
  } else if (const auto of_processes = percent((*total)[kCpu], poll.elapsed_cs)) {
    append(busy, measured, std::max(of_processes, of_host));
  }
  append(iowait, *since_last, gauge(kIoWait));
  append(io_pressure, *since_last, gauge(kIoPressure));
  append(steal, *since_last, gauge(kSteal));
  append(memory_pressure, *since_last, gauge(kMemoryPressure));
  append(memory_used, *since_last, percent(host[kUsedMemory], host[kTotalMemory]));
  const OptionalInt swap_growth_kib =
      subtract_if_known(host[kSwapUsed], std::exchange(last_swap_used_kib_, host[kSwapUsed]));
  auto swap_rate = gauge(kSwapIn);
  add_known(swap_rate, gauge(kSwapOut));
  append(swapping, *since_last, swap_rate ? swap_rate : divide_if_known(swap_growth_kib, seconds_since_last));

  for (Suspect& suspect : suspects) {
    const Figures* const figures = figures_in(poll, suspect.dimension, suspect.label);
    const auto rate = [&](std::size_t metric) {
      return rate_at_poll(poll, figures, suspect.dimension, metric);
    };
    append(suspect.cpu, measured, rate(kCpu));
    if (suspect.dimension == kByService) {
      append(suspect.throttled, measured, rate(kThrottled));
    } else if (const auto read = suspect.dimension != kByUser ? rate(kRead) : std::nullopt) {
      append(suspect.io, measured, *read + rate(kWrite).value_or(0));
    }
  }
  for (Disk& disk : disks) {
    if (const Figures* const figures = figures_in(poll, kByFileSystem, disk.label))
      disk.points.push_back({since_last->since, poll.time, FileSystemUse::of(*figures)});
  }
}

void Evidence::add(const Slice& expired) {
  const auto whole = move_on(expired.first_poll, expired.last_poll);
  if (!whole) return;
  const auto add_with_peak = [&](Trace& trace, std::optional<double> average, std::optional<double> peak,
                                 UnixTime peak_time) {
    if (peak)
      append_parts(trace, {whole->since, whole->until, average.value_or(*peak)},
                   {peak_time - interval_seconds, peak_time, *peak});
  };
  const auto add_gauge = [&](Trace& trace, std::size_t metric) {
    const Tally& tally = expired.host.at(metric);
    const auto average = expired.host_average(metric);
    add_with_peak(trace, average ? average : divide_if_known(tally.low, kHostMetrics[metric].scale()),
                  expired.host_peak(metric), tally.peak_time);
  };
  append_expired_counter(busy, expired, kHostTotal, kByName, {kCpu}, interval_seconds);
  add_gauge(iowait, kIoWait);
  add_gauge(io_pressure, kIoPressure);
  add_gauge(steal, kSteal);
  add_gauge(memory_pressure, kMemoryPressure);
  add_gauge(swapping, expired.host_peak(kSwapIn) > expired.host_peak(kSwapOut) ? kSwapIn : kSwapOut);
  add_with_peak(memory_used, expired.average_used_percent(), used_percent(memory_of(expired.fullest)),
                expired.fullest_time);
  last_swap_used_kib_.reset();

  for (Suspect& suspect : suspects) {
    const auto add_counter = [&](Trace& trace, std::initializer_list<std::size_t> metrics) {
      append_expired_counter(trace, expired, suspect.label, suspect.dimension, metrics, interval_seconds);
    };
    add_counter(suspect.cpu, {kCpu});
    if (suspect.dimension == kByService) add_counter(suspect.throttled, {kThrottled});
    if (suspect.dimension == kByName || suspect.dimension == kByCommand)
      add_counter(suspect.io, {kRead, kWrite});
  }
  for (Disk& disk : disks) {
    if (const Usage* const usage = expired.find(disk.label, kByFileSystem))
      disk.points.push_back({whole->since, whole->until, FileSystemUse::of(*usage)});
  }
}

}  // namespace hostwalk::why
