#include "poller/why/evidence.hpp"

#include "model/process_name.hpp"

namespace hostwalk::why {
namespace {

constexpr std::size_t kMostSuspects = 20;  // of each dimension, for each reason
constexpr double kLeastIoKibPerSecond = 100;

std::optional<double> sum_of_peaks(const Slice& slice, std::size_t first, std::size_t second) {
  std::optional<double> sum = slice.host_peak(first);
  add_known(sum, slice.host_peak(second));
  return sum;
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

}  // namespace hostwalk::why
