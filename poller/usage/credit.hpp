#pragma once

#include "model/poll_record.hpp"
#include "poller/usage/baseline.hpp"

/// CPU between two readings: the difference for each counter first, and then the sum by name.
namespace hostwalk::usage {

/// Where a poll has more names, the least busy ones are added up as kOverflowName.
inline constexpr std::size_t kMostNames = 5000;

/// The time between two readings of one boot.
struct Interval {
  std::int64_t elapsed_cs = 0;
  OptionalInt cpus;

  /// The most that one counter can have grown, allowing for a table that was cached.
  std::int64_t limit_cs() const;
  /// All CPUs for all of the time.
  std::int64_t capacity_cs() const;
};

/// What each name used between two readings.
struct UsageByName {
  Listed listed = Listed::nothing;
  OptionalInt elapsed_cs;
  std::vector<Sample> names;
  bool foreign_unit = false;
  std::vector<Counter> paces;  ///< for the next LastReading
  /// From our agent: the users, the services, and the commands that lead.
  ByDimension<std::vector<Sample>> details;
  std::vector<OptionalInt> cpu_cs_of_rows;  ///< from a process table, if CPU was measured
  std::string doubt;                        ///< why CPU that should be known is not
};

extern const std::string_view kTooFast;

/// Without `before` there are names, counts and memory, but no CPU.
UsageByName credit_processes(const ProcessTable& table, const LastReading* before, const Interval& interval);
UsageByName credit_names(const NameTable& table, const LastReading* before, const Interval& interval);

/// Null if there is none with that key. `counters` are in the order of their keys.
const Counter* find_counter(std::span<const Counter> counters, std::uint64_t key);

}  // namespace hostwalk::usage
