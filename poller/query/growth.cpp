#include "poller/query/growth.hpp"

#include <cmath>

namespace hostwalk::query {
namespace {

constexpr std::int64_t kGrowthParts = 8;
using GrowthParts = std::array<Slice, kGrowthParts>;

/// The parts of the time from `first` to `last`.
GrowthParts read_parts(Fleet& fleet, const FleetHost& host, Dimension dimension, UnixTime first,
                       UnixTime last) {
  const auto part_of = [&](UnixTime time) { return (time - first) * kGrowthParts / (last - first + 1); };
  GrowthParts parts;
  fleet.visit(
      host, {{first, last},
             storage::subject_of(dimension),
             [&](UnixTime from, UnixTime to) { return part_of(from) == part_of(to); },
             [&](const Slice& slice) {
               parts.at(std::clamp<std::int64_t>(part_of(slice.first_poll), 0, kGrowthParts - 1)).add(slice);
             }});
  return parts;
}

/// A name's lowest memory in a part. Memory that rises is lowest at the part's first poll.
struct Low {
  UnixTime time = 0;
  std::int64_t kib = 0;
};

std::optional<Low> low_of(const Slice& part, const Usage& name) {
  const Usage usage = part.usage_of(name.label, name.dimension);
  const OptionalInt kib = usage.tallies[kMem].low;
  return usage.tallies[kCount].high > 0 && kib ? std::optional(Low{part.first_poll, *kib}) : std::nullopt;
}

double kib_per_hour(Low from, Low to) {
  return static_cast<double>(to.kib - from.kib) * kHour /
         static_cast<double>(std::max<std::int64_t>(to.time - from.time, 1));
}

double lower_median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

std::vector<double> slopes_between(std::span<const Low> lows) {
  std::vector<double> slopes;
  for (std::size_t i = 1; i < lows.size(); ++i) slopes.push_back(kib_per_hour(lows[i - 1], lows[i]));
  return slopes;
}

/// If the name's memory follows a daily cycle, its rise from day to day, in KiB an hour.
std::optional<double> rise_under_daily_cycle(const GrowthParts& parts, const GrowthParts& day_before,
                                             const Usage& name, double slope) {
  std::vector<Low> lows;
  std::vector<Low> earlier_lows;
  std::vector<double> rises;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto low = low_of(parts[i], name);
    const auto earlier = low_of(day_before[i], name);
    // The part in which the history begins is not all there.
    const auto length = [](const Slice& part) { return part.last_poll - part.first_poll; };
    // Nor can a cycle be seen where only whole days are left.
    if (!low || !earlier || day_before[i].resolution == Resolution::day ||
        length(day_before[i]) < length(parts[i]) / 2)
      continue;
    lows.push_back(*low);
    earlier_lows.push_back(*earlier);
    rises.push_back(kib_per_hour(*earlier, *low));
  }
  if (lows.size() < 2) return std::nullopt;
  // Between each two parts, the memory must have moved much as it did the day before.
  const std::vector<double> slopes = slopes_between(lows);
  const std::vector<double> earlier_slopes = slopes_between(earlier_lows);
  double movement = 0;
  double difference = 0;
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    movement += std::abs(slopes[i]);
    difference += std::abs(slopes[i] - earlier_slopes[i]);
  }
  const bool repeats = difference < movement / 2;
  // A steady leak repeats too, but then the rise over a day is as large as its slope says.
  const double rise = lower_median(rises);
  return repeats && std::abs(slope - rise) > std::abs(slope) / 4 ? std::optional(rise) : std::nullopt;
}

}  // namespace

std::map<LabelId, std::int64_t> memory_growth(Fleet& fleet, const FleetHost& host, const Slice& whole,
                                              Dimension dimension) {
  const GrowthParts parts = read_parts(fleet, host, dimension, whole.first_poll, whole.last_poll);
  // A part of a day or more holds the lowest point of the cycle, so the cycle cannot mislead.
  const bool may_see_cycle = whole.last_poll - whole.first_poll < kGrowthParts * kDay;
  const GrowthParts day_before =
      may_see_cycle ? read_parts(fleet, host, dimension, whole.first_poll - kDay, whole.last_poll - kDay)
                    : GrowthParts();

  std::map<LabelId, std::int64_t> growth;
  for (const Usage& usage : whole.series[dimension]) {
    std::vector<Low> lows;
    for (const Slice& part : parts) {
      if (const auto low = low_of(part, usage)) lows.push_back(*low);
    }
    if (lows.size() < 3) continue;
    const double slope = lower_median(slopes_between(lows));
    growth[usage.label] =
        std::llround(rise_under_daily_cycle(parts, day_before, usage, slope).value_or(slope));
  }
  return growth;
}

}  // namespace hostwalk::query
