#pragma once

#include "model/tally.hpp"

namespace hostwalk {

inline constexpr std::int64_t kHour = 3600;
inline constexpr std::int64_t kDay = 86'400;

/// The latest multiple of `length` that is not after `time`.
inline UnixTime floor_to(UnixTime time, std::int64_t length) {
  return time - (time % length + length) % length;
}

/// What one series used during a slice.
struct Usage {
  LabelId label = 0;
  Dimension dimension = kByName;
  Tallies tallies;  ///< in the order of its dimension's metrics

  /// For a series of processes.
  bool ran() const {
    return tallies[kCount].high > 0 || tallies[kCpu].total > 0 || tallies[kRead].total > 0 ||
           tallies[kWrite].total > 0;
  }
  bool operator==(const Usage&) const = default;
};

/// Adds series to those of the same label. Both are in the order of their labels.
void add_series(std::vector<Usage>& sums, std::span<const Usage> more);

enum class Resolution { poll, hour, day };

/// The polls that a slice is made of.
struct Coverage {
  UnixTime first_poll = 0, last_poll = 0;
  std::int64_t measured_cs = 0;  ///< the time that their counters cover
  std::int64_t partial_cs = 0;   ///< the part of that whose polls listed only some processes
  bool listed = false;  ///< some poll listed all processes, so a name that is missing was not running
  OptionalInt cpus;
  OptionalInt detailed_cs;  ///< the part of measured_cs whose polls had details; unknown if no poll had

  static Coverage of(std::span<const PollHeader> polls);
  /// As a detail counter sees it, for which only the polls with details count.
  Coverage of_details() const { return {first_poll, last_poll, detailed_cs.value_or(0)}; }
  void add(const Coverage& other);
  bool empty() const { return last_poll == 0; }
  bool operator==(const Coverage&) const = default;
};

/// A stretch of one host's history: a poll, an hour, a day, or any sum of them.
struct Slice : Coverage {
  Resolution resolution = Resolution::poll;
  UnixTime time = 0;               ///< of the poll, or the start of the hour or day
  std::optional<PollHeader> poll;  ///< if it is one poll

  ByDimension<std::vector<Usage>> series;  ///< in the order of their labels' ids

  UnixTime fullest_time = 0;  ///< of the poll at which most memory was in use
  HostFigures fullest;        ///< the host's figures at that poll
  std::vector<Tally> host;    ///< one for each host metric; none if they were not asked for

  static Slice of(const Poll& poll);

  /// A default Slice is the empty sum.
  void add(const Slice& other);

  std::vector<Usage>& names() { return series[kByName]; }
  const std::vector<Usage>& names() const { return series[kByName]; }

  /// Null if the slice lacks it.
  const Usage* find(LabelId label, Dimension dimension = kByName) const;
  /// Also for a series that is missing, whose figures are zero where that is known, and unknown otherwise.
  /// kHostTotal is the same in every dimension.
  Usage usage_of(LabelId label, Dimension dimension = kByName) const;
  /// For a series that is missing, but may have been added up as kOverflowName.
  Usage unknown_usage(LabelId label, Dimension dimension) const;

  /// The time over which a counter is averaged.
  std::int64_t known_cs(const Usage& usage, std::size_t metric) const;
  /// What is shown for a process metric: a counter's average rate, or a gauge's highest value.
  std::optional<double> value(const Usage& usage, std::size_t metric) const;
  /// A counter's rate at its highest poll.
  std::optional<double> peak(const Usage& usage, std::size_t metric) const;
  /// The best estimate of value() at one moment within an hour or a day. For a counter, that is its average
  /// during its spike if the moment is in the spike, and its average for the rest of the time if not.
  std::optional<double> value_at(UnixTime moment, const Usage& usage, std::size_t metric) const;

  /// For a place in kHostMetrics, as it is shown. Only an averaged gauge has an average.
  std::optional<double> host_average(std::size_t metric) const;
  std::optional<double> host_peak(std::size_t metric) const;
  std::optional<double> average_used_percent() const;
  /// The share of all CPUs that was in use: user and system time, or on a host without load figures the sum
  /// of the processes.
  std::optional<double> host_cpu_percent() const;
};

using LabelText = std::function<const std::string&(LabelId)>;

/// The series kOverflowName, or null. A host that has it had too many names, so one that is missing may be in
/// it.
const Usage* find_overflow(const Slice& slice, const LabelText& text_of, Dimension dimension = kByName);

}  // namespace hostwalk
