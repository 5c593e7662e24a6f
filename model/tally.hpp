#pragma once

#include "model/poll.hpp"

namespace hostwalk {

/// The polls around a counter's peak in which it ran at half of that rate or more.
struct Spike {
  UnixTime since = 0, until = 0;  ///< 0 if there was no peak, or its time is not known
  std::int64_t total = 0;

  bool covers(UnixTime time) const { return time > since && time <= until; }
  bool operator==(const Spike&) const = default;
};

/// What is kept of one figure over any number of polls. Tallies add up exactly, in any grouping.
struct Tally {
  /// The highest value of a gauge. For a counter, the highest rate of a poll, as peak_rate() gives it.
  OptionalInt high;
  OptionalInt low;         ///< of a gauge
  UnixTime peak_time = 0;  ///< of the poll with the highest value; 0 if not known

  // For a counter.
  std::int64_t total = 0;
  /// The time in which the counter was unknown, less the slice's partial_cs. So it is negative for a series
  /// that partial polls did list. Counting it this way makes it 0 for a series that a slice lacks, so that
  /// tallies can be added without looking at the slices.
  std::int64_t unknown_cs = 0;
  Spike spike;

  /// For a gauge of which nothing was kept. It marks any sum that it is part of, by a `low` that no figure
  /// has.
  static Tally of_untallied_polls() { return {.low = -1}; }
  /// Unknown if some of the polls were not tallied, as the peak may be among those.
  OptionalInt certain_high() const { return low == of_untallied_polls().low ? std::nullopt : high; }

  void add(const Tally& other) {
    if (other.high > high) {
      high = other.high;
      peak_time = other.peak_time;
      spike = other.spike;
    }
    keep_lowest(low, other.low);
    total += other.total;
    unknown_cs += other.unknown_cs;
  }
  bool operator==(const Tally&) const = default;
};

/// `amount` for each second of `elapsed_cs`, in hundredths and rounded. For CPU, that is 1/100 percent.
inline std::int64_t peak_rate(std::int64_t amount, std::int64_t elapsed_cs) {
  return (20'000 * amount + elapsed_cs) / (2 * elapsed_cs);
}

/// A figure at each of a row of polls. Figures are never negative, so two negative numbers mark the gaps.
using Values = std::span<const std::int64_t>;
inline constexpr std::int64_t kUnknownValue = -1;
inline constexpr std::int64_t kSeriesAbsent = -2;

Tally tally_of(MetricKind kind, std::span<const PollHeader> polls, Values values);

}  // namespace hostwalk
