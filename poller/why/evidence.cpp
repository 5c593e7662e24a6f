#include "poller/why/evidence.hpp"

#include <utility>

#include "model/process_name.hpp"

namespace hostwalk::why {
namespace {

constexpr std::size_t kIoWait = host_metric_index("iowait_percent");
constexpr std::size_t kIoPressure = host_metric_index("pressure_io_percent");
constexpr std::size_t kSteal = host_metric_index("steal_percent");
constexpr std::size_t kMemoryPressure = host_metric_index("pressure_some");
constexpr std::size_t kUsedKib = host_metric_index("used_kib");
constexpr std::size_t kTotalKib = host_metric_index("total_kib");
constexpr std::size_t kSwapUsed = host_metric_index("swap_used_kib");
constexpr std::size_t kSwapIn = host_metric_index("swap_in_kib_per_second");
constexpr std::size_t kSwapOut = host_metric_index("swap_out_kib_per_second");

/// Three parts of expired hours make a habit.
constexpr int kPollsInPart = 4;
constexpr std::size_t kMostSuspects = 20;  // of each dimension, for each reason
constexpr double kLeastIoKibPerSecond = 100;

std::optional<double> sum_of_peaks(const Slice& slice, std::size_t first, std::size_t second) {
  std::optional<double> sum = slice.host_peak(first);
  add_known(sum, slice.host_peak(second));
  return sum;
}

/// Adds an expired hour or day, in which all that is known is a spike and the rest.
void add_parts(Trace& trace, const Point& whole, const Point& spike) {
  if (spike.since > whole.since) trace.push_back({whole.since, spike.since, whole.value, kPollsInPart});
  trace.push_back({std::max(spike.since, whole.since), spike.until, spike.value, spike.polls});
  if (spike.until < whole.until) trace.push_back({spike.until, whole.until, whole.value, kPollsInPart});
}

/// Adds the sum of one or two of a series' counters.
void add_counter(Trace& trace, const Slice& slice, const Usage* usage, Dimension dimension,
                 std::initializer_list<std::size_t> metrics, std::int64_t interval_seconds) {
  if (slice.measured_cs <= 0) return;
  const std::size_t first = *metrics.begin();
  Point whole{slice.last_poll - std::max<std::int64_t>((slice.measured_cs + 50) / 100, 1), slice.last_poll, 0,
              slice.poll ? 1 : kPollsInPart};
  if (!trace.empty()) whole.since = std::min(std::max(whole.since, trace.back().until), whole.until - 1);
  // A series that is missing used nothing, and a service without a limit is not held back.
  if (usage == nullptr || (first == kThrottled && !slice.value(*usage, first))) {
    if (is_detail_counter(dimension, first) ? slice.detailed_cs > 0 : slice.measured_cs > slice.partial_cs)
      trace.push_back(whole);
    return;
  }
  if (!slice.value(*usage, first)) return;
  const auto value_at = [&](UnixTime time) {
    double sum = 0;
    for (const std::size_t metric : metrics) sum += slice.value_at(time, *usage, metric).value_or(0);
    return sum;
  };
  whole.value = value_at(0);
  const Spike& spike = usage
                           ->tallies[std::ranges::max(
                               metrics, {}, [&](std::size_t metric) { return usage->tallies[metric].total; })]
                           .spike;
  if (slice.poll || spike.until <= whole.since) {
    trace.push_back(whole);
    return;
  }
  const auto polls = static_cast<int>(
      std::clamp<std::int64_t>((spike.until - spike.since) / interval_seconds, 1, kPollsInPart));
  add_parts(trace, whole, {spike.since, spike.until, value_at(spike.until), polls});
}

/// The series of a dimension with the highest scores above zero.
template <typename Score>
void pick_highest(std::vector<const Usage*>& picked, std::span<const Usage> all, Score score) {
  std::vector<std::pair<double, const Usage*>> ranked;
  for (const Usage& usage : all) {
    if (const double points = score(usage); points > 0 && usage.label != kHostTotal)
      ranked.emplace_back(-points, &usage);
  }
  std::ranges::sort(ranked);
  for (std::size_t i = 0; i < std::min(ranked.size(), kMostSuspects); ++i) {
    if (std::ranges::count(picked, ranked[i].second) == 0) picked.push_back(ranked[i].second);
  }
}

Attribution who_is(Dimension dimension, const std::string& label) {
  if (dimension == kByCommand) return attribution_from(label);
  if (dimension == kByName) return {label, label};
  return dimension == kByService ? Attribution{.service = label} : Attribution{.user = label};
}

bool may_be_in_trouble(const FileSystemUse& use) {
  return divide_if_known(use.used_percent, 100) >= kNearlyFullPercent ||
         divide_if_known(use.inodes_used_percent, 100) >= kFullPercent ||
         use.full_in_seconds.value_or(kDay) < kDay;
}

}  // namespace

bool Evidence::pick_from(const Slice& asked, const LabelText& text_of) {
  cpus = asked.cpus;
  memory_may_be_cache = memory_of(asked.fullest).rule == MemoryRule::ram_row;
  const bool waits_for_io =
      asked.host_peak(kIoWait) >= kWaitRule.rise || asked.host_peak(kIoPressure) >= kIoPressureRule.rise;
  const auto peak = [](const Usage& usage, std::size_t metric) {
    return static_cast<double>(usage.tallies[metric].high.value_or(0)) / 100;
  };
  const auto total = [](const Usage& usage, std::size_t metric) {
    return static_cast<double>(usage.tallies[metric].total);
  };
  for (const Dimension dimension : {kByCommand, kByName, kByService, kByUser}) {
    std::vector<const Usage*> picked;
    // Within an episode, a figure may dip to half of what began it.
    const auto pick = [&](std::size_t metric, double least) {
      pick_highest(picked, asked.series[dimension], [&](const Usage& usage) {
        return peak(usage, metric) >= least / 2 ? peak(usage, metric) : 0;
      });
      pick_highest(picked, asked.series[dimension], [&](const Usage& usage) {
        return peak(usage, metric) >= least / 2 ? total(usage, metric) : 0;
      });
    };
    pick(kCpu, kCpuRule.rise);
    if (dimension == kByService) pick(kThrottled, kWaitRule.rise);
    if (waits_for_io && (dimension == kByCommand || dimension == kByName)) {
      for (const std::size_t metric : {kRead, kWrite}) pick(metric, kLeastIoKibPerSecond);
    }
    for (const Usage* usage : picked) {
      const std::string& label = text_of(usage->label);
      if (dimension == kByName || (label != kNoService && label != kUnknownLabel && label != kOverflowName))
        suspects.push_back({dimension, usage->label, who_is(dimension, label)});
    }
  }
  for (const Usage& usage : asked.series[kByFileSystem]) {
    if (may_be_in_trouble(FileSystemUse::of(usage))) disks.push_back({usage.label, text_of(usage.label)});
  }

  const double host_peak =
      sum_of_peaks(asked, host_metric_index("user_percent"), host_metric_index("system_percent"))
          .value_or(0) *
      static_cast<double>(cpus.value_or(0));
  const bool is_busy = std::max(host_peak, peak(asked.usage_of(kHostTotal), kCpu)) >= kCpuRule.rise;
  // A stock agent shows swapping only as a rise of the swap in use, which takes the poll before to see.
  const auto swap_rate = sum_of_peaks(asked, kSwapIn, kSwapOut);
  const bool may_swap =
      swap_rate ? swap_rate >= kSwappingKibPerSecond : asked.host_peak(kSwapUsed) >= kSwappingKibPerSecond;
  return !suspects.empty() || !disks.empty() || is_busy || waits_for_io || may_swap ||
         asked.host_peak(kSteal) >= kWaitRule.rise ||
         used_percent(memory_of(asked.fullest)) >= kShortOfMemoryPercent ||
         asked.host_peak(kMemoryPressure) >= kMemoryPressurePercent;
}

std::vector<LabelId> Evidence::labels() const {
  std::vector<LabelId> all{kHostTotal};
  for (const Suspect& suspect : suspects) all.push_back(suspect.label);
  for (const Disk& disk : disks) all.push_back(disk.label);
  std::ranges::sort(all);
  return all;
}

void Evidence::add(const Slice& slice) {
  // Files of two pollers may overlap, and a clock may have been set back.
  if (slice.first_poll < last_poll_) return;
  const bool follows_on = slice.first_poll - last_poll_ <= 3 * interval_seconds;
  slice_since_ = std::min(follows_on ? last_poll_ : slice.first_poll - interval_seconds, slice.last_poll - 1);
  last_poll_ = slice.last_poll;

  // A stock agent's processes lack those that came and went between two polls, and the host's own count has
  // them.
  const auto host_percent =
      slice.poll && slice.measured_cs > 0 && slice.cpus ? slice.host_cpu_percent() : std::nullopt;
  const Usage* const total = slice.find(kHostTotal);
  const std::size_t points_before = busy.size();
  if (total != nullptr) add_counter(busy, slice, total, kByName, {kCpu}, interval_seconds);
  if (host_percent && busy.size() > points_before) {
    busy.back().value = std::max(busy.back().value, *host_percent * static_cast<double>(*slice.cpus));
  } else if (total == nullptr && slice.cpus && slice.host_cpu_percent()) {
    busy.push_back({slice_since_, slice.last_poll,
                    *slice.host_cpu_percent() * static_cast<double>(*slice.cpus),
                    slice.poll ? 1 : kPollsInPart});
  }
  add_gauge(iowait, slice, kIoWait);
  add_gauge(io_pressure, slice, kIoPressure);
  add_gauge(steal, slice, kSteal);
  add_gauge(memory_pressure, slice, kMemoryPressure);
  add_memory(slice);
  for (Suspect& suspect : suspects) {
    const Usage* const usage = slice.find(suspect.label, suspect.dimension);
    add_counter(suspect.cpu, slice, usage, suspect.dimension, {kCpu}, interval_seconds);
    if (suspect.dimension == kByService) {
      add_counter(suspect.throttled, slice, usage, kByService, {kThrottled}, interval_seconds);
    } else if (suspect.dimension != kByUser) {
      add_counter(suspect.io, slice, usage, suspect.dimension, {kRead, kWrite}, interval_seconds);
    }
  }
  for (Disk& disk : disks) {
    if (const Usage* const usage = slice.find(disk.label, kByFileSystem))
      disk.points.push_back({slice_since_, slice.last_poll, FileSystemUse::of(*usage)});
  }
}

void Evidence::add_gauge(Trace& trace, const Slice& slice, std::size_t metric) const {
  const auto peak = slice.host_peak(metric);
  if (!peak) return;
  if (slice.poll) {
    trace.push_back({slice_since_, slice.last_poll, *peak});
    return;
  }
  const Tally& tally = slice.host[metric];
  const double rest =
      slice.host_average(metric).value_or(*divide_if_known(tally.low, kHostMetrics[metric].scale()));
  add_parts(trace, {slice_since_, slice.last_poll, rest},
            {tally.peak_time - interval_seconds, tally.peak_time, *peak});
}

void Evidence::add_memory(const Slice& slice) {
  const HostFigures& fullest = slice.fullest;
  if (const auto used = percent(fullest[kUsedKib], fullest[kTotalKib])) {
    if (slice.poll) {
      memory_used.push_back({slice_since_, slice.last_poll, *used});
    } else {
      add_parts(memory_used, {slice_since_, slice.last_poll, slice.average_used_percent().value_or(*used)},
                {slice.fullest_time - interval_seconds, slice.fullest_time, *used});
    }
  }
  if (!slice.poll) {
    add_gauge(swapping, slice, slice.host_peak(kSwapIn) > slice.host_peak(kSwapOut) ? kSwapIn : kSwapOut);
    last_swap_used_kib_.reset();
    return;
  }
  const OptionalInt growth_kib =
      subtract_if_known(fullest[kSwapUsed], std::exchange(last_swap_used_kib_, fullest[kSwapUsed]));
  auto rate = sum_of_peaks(slice, kSwapIn, kSwapOut);
  if (!rate) rate = divide_if_known(growth_kib, slice.last_poll - slice_since_);
  if (rate) swapping.push_back({slice_since_, slice.last_poll, *rate});
}

}  // namespace hostwalk::why
