#pragma once

#include <string_view>

#include "poller/usage/activity.hpp"
#include "poller/usage/cpu_shares.hpp"
#include "poller/usage/disk_trend.hpp"
#include "poller/usage/reading.hpp"

namespace hostwalk::usage {

/// A counter: the CPU of a process by its index, or any counter of our agent's by its key.
struct Counter {
  static constexpr std::int64_t kUnknown = -1;

  std::uint64_t key = 0;
  std::int64_t value = kUnknown;

  bool operator==(const Counter&) const = default;
};

/// The last reading of a host's CPU counters.
struct LastReading {
  Clocks clocks;
  bool by_name = false;
  bool complete = true;
  std::vector<Counter> counters;  ///< in the order of their keys
  /// Only where a parent's counter includes its children: how much each busy process had used, in
  /// centiseconds for each kPaceCs.
  std::vector<Counter> paces;
  static constexpr std::int64_t kPaceCs = 10'000;
  std::int64_t mem_kib = 0;  ///< the table's sum, which helps to tell whether it has changed
  std::optional<HostTicks> host_ticks;
  Ticks snapshot_time;
  std::uint32_t discontinuity = 0;
  OptionalInt host_busy_cs;
  bool has_details = false;

  bool operator==(const LastReading&) const = default;
};

/// Whether an agent serves its process table from a cache, as stock snmpd does.
enum class Caching {
  unknown,
  no,
  yes,
  changed_early,  ///< once: either there is no cache, or the table before was old already when we read it
};

/// What the Tracker knows of a host's clocks and process table.
struct TrackerState {
  std::optional<Clocks> last_seen;
  std::optional<LastReading> reading;
  bool uptime_in_ms = false;
  std::int64_t uptime_wraps = 0;
  Caching caching = Caching::unknown;
  /// The end of a walk in which the poller was paused. It left a table of unknown age in the agent's cache.
  std::optional<Clocks> untimed_walk;
  std::int64_t usual_rows = 0;  ///< in the last table that showed every process
  bool foreign_unit = false;    ///< its CPU counters are not centiseconds

  bool operator==(const TrackerState&) const = default;
};

/// How many values the agent can take in one request.
struct RequestSize {
  std::int64_t values = 0;         ///< 0 until it is known
  std::int64_t changed_at_ms = 0;  ///< by the wall clock

  bool operator==(const RequestSize&) const = default;
};

/// All that is remembered of a host from one poll to the next, and from one run to the next.
struct Baseline {
  std::string address;  ///< the rest is of no use for another
  TrackerState tracker;
  RequestSize request_size;
  ActivityCounters activity;
  CpuCounters cpu;
  std::vector<DiskTrend> disks;

  bool operator==(const Baseline&) const = default;
};

/// As a protocol buffer, so that later releases can add to it.
std::string encode(const Baseline& baseline);
/// Bytes that make no sense give an empty baseline, which costs one interval.
Baseline decode_baseline(std::string_view bytes);

}  // namespace hostwalk::usage
