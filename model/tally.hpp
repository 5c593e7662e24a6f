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

  std::int64_t readings = 0;  ///< of an averaged gauge, whose `total` is their sum

  /// Of one poll, for a gauge of either kind.
  static Tally of_reading(MetricKind kind, std::int64_t value, UnixTime time) {
    const bool is_averaged = kind == MetricKind::averaged_gauge;
    return {.high = value,
            .low = value,
            .peak_time = time,
            .total = is_averaged ? value : 0,
            .readings = is_averaged ? 1 : 0};
  }
  /// For a gauge of which nothing was kept. It marks any sum that it is part of, by a `low` that no figure
  /// has.
  static Tally of_untallied_polls() { return {.low = -1}; }
  /// Unknown if some of the polls were not tallied, as the peak may be among those.
  OptionalInt certain_high() const { return low == of_untallied_polls().low ? std::nullopt : high; }
  /// Of an averaged gauge. It too is unknown if some of the polls were not tallied.
  std::optional<double> average() const {
    return certain_high() ? divide_if_known(total, readings) : std::nullopt;
  }

  void add(const Tally& other) {
    if (other.high > high) {
      high = other.high;
      peak_time = other.peak_time;
      spike = other.spike;
    }
    keep_lowest(low, other.low);
    total += other.total;
    unknown_cs += other.unknown_cs;
    readings += other.readings;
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

/// `is_detail` is for a detail counter, for which the polls without details do not count.
Tally tally_of(MetricKind kind, std::span<const PollHeader> polls, Values values, bool is_detail = false);

/// A tally for each metric of a series. Those that were never set take no room, so a series of a stock agent
/// costs the same however many metrics our agent has.
class Tallies {
 public:
  /// All from this place on are empty.
  std::size_t size() const { return first_.size() + further_.size(); }

  const Tally& operator[](std::size_t metric) const {
    static constexpr Tally kEmpty;
    if (metric < first_.size()) return first_[metric];
    return metric < size() ? further_[metric - first_.size()] : kEmpty;
  }

  Tally& to_change(std::size_t metric) {
    if (metric < first_.size()) return first_[metric];
    if (metric >= size()) {
      further_.reserve(kMostMetrics - first_.size());
      further_.resize(metric + 1 - first_.size());
    }
    return further_[metric - first_.size()];
  }

  void set(std::size_t metric, const Tally& tally) {
    if (metric < size() || tally != Tally()) to_change(metric) = tally;
  }

  bool operator==(const Tallies& other) const {
    for (std::size_t i = 0; i < std::max(size(), other.size()); ++i) {
      if ((*this)[i] != other[i]) return false;
    }
    return true;
  }

 private:
  std::array<Tally, kPid + 1> first_;
  std::vector<Tally> further_;
};

}  // namespace hostwalk
