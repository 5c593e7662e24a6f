#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "common/optional_int.hpp"
#include "common/report.hpp"
#include "mibs/hostwalk_oids.hpp"

/// The table of the figures that are kept for each series.
///
/// The agent's tables, the poller's walk, storage, the SQL views, reports, checks, watches and Prometheus all
/// loop over it. So a new figure is a line here, the code that reads it on the host, and its text in the MIB.
namespace hostwalk {

/// A way to divide a host into series. A series is a host, a dimension and a label, such as web1, name and
/// "nginx". A dimension's number is its place in stored history, so new ones go last.
enum Dimension : std::size_t { kByName, kByNumaNode, kByUser, kByService, kByCommand, kByFileSystem };

/// Those that add up processes. The first three each cover all of a host's processes, while only the commands
/// that matter are kept.
inline constexpr std::array kProcessDimensions{kByName, kByUser, kByService, kByCommand};

/// Every figure adds up over processes and over hosts. Its kind says how it adds up over time.
enum class MetricKind {
  counter,  ///< an amount used since the poll before. Over time it is a sum, shown as a rate with its peak
  gauge,    ///< a level at the time of a poll. Over time it is shown as its highest value
  averaged_gauge,  ///< a gauge whose average over the polls is kept as well
};

/// A Prometheus metric family.
struct Family {
  std::string_view name, type, help;
};

struct Metric {
  std::string_view name;  ///< for --by, --metric and watches
  MetricKind kind = MetricKind::gauge;
  Unit unit = Unit::number;  ///< of what is shown: for a counter, of its rate
  std::string_view field;    ///< in CSV, JSON and SQL
  std::string_view title;    ///< in tables
  /// In sentences, it follows the amount: "12% CPU", "3 processes".
  std::string_view noun;
  std::string_view peak_field, peak_time_field;  ///< for a counter
  SubId mib_column = 0;                          ///< in HOSTWALK-MIB's tables by name, user and so on
  SnmpType mib_type = SnmpType::counter64;
  /// Stock agents do not give it, so a name that was not running had 0 only where the host has it at all.
  bool needs_our_agent = false;
  std::optional<Dimension> only_for;
  /// Its name is what follows "hostwalk_process_", "hostwalk_user_" and so on. Without one, it is not
  /// exported.
  Family prometheus;

  constexpr bool applies_to(Dimension dimension) const { return only_for.value_or(dimension) == dimension; }
  /// A counter of another dimension has no tally at all.
  constexpr bool has_tally_in(Dimension dimension) const {
    return kind != MetricKind::counter || applies_to(dimension);
  }
};

/// The figures of a group of processes. A metric's place is its place in stored history, so new ones go last.
inline constexpr auto kProcessMetrics = std::to_array<Metric>({
    {.name = "cpu",
     .kind = MetricKind::counter,  // of centiseconds
     .unit = Unit::percent,
     .field = "cpu_percent",
     .title = "CPU%",
     .noun = "CPU",
     .peak_field = "cpu_peak_percent",
     .peak_time_field = "cpu_peak_time",
     .mib_column = 5,
     .prometheus = {"cpu_percent", "gauge",
                    "CPU used by the processes of a name since the reading before; 100 is one core."}},
    {.name = "mem",
     .unit = Unit::kib,
     .field = "mem_kib",
     .title = "RSS",
     .mib_column = 7,
     .prometheus = {"memory_bytes", "gauge", "Their resident memory."}},
    {.name = "count",
     .field = "count",
     .title = "COUNT",
     .noun = "process",
     .mib_column = 3,
     .mib_type = SnmpType::gauge32,
     // Prometheus reserves _count for histograms, among metrics that have a type.
     .prometheus = {"count", "untyped", "How many of them run."}},
    // That of the busiest process. A name has one too where the name is all that there is to its command.
    {.name = "pid",
     .field = "pid",
     .title = "PID",
     .mib_column = 16,
     .mib_type = SnmpType::integer,
     .only_for = kByCommand},
    {.name = "swap",
     .unit = Unit::kib,
     .field = "swap_kib",
     .title = "SWAP",
     .noun = "of swap",
     .mib_column = 9,
     .needs_our_agent = true,
     .prometheus = {"swap_bytes", "gauge", "Their private memory that is swapped out."}},
    {.name = "read",
     .kind = MetricKind::counter,  // of KiB
     .unit = Unit::kib_per_second,
     .field = "read_kib_per_second",
     .title = "READ/S",
     .noun = "of disk reads",
     .peak_field = "read_peak_kib_per_second",
     .peak_time_field = "read_peak_time",
     .mib_column = 10,
     .needs_our_agent = true,
     .prometheus = {"read_bytes_per_second", "gauge", "What they read from the disks."}},
    {.name = "write",
     .kind = MetricKind::counter,  // of KiB
     .unit = Unit::kib_per_second,
     .field = "write_kib_per_second",
     .title = "WRITE/S",
     .noun = "of disk writes",
     .peak_field = "write_peak_kib_per_second",
     .peak_time_field = "write_peak_time",
     .mib_column = 11,
     .needs_our_agent = true,
     .prometheus = {"write_bytes_per_second", "gauge", "What they wrote to the disks."}},
    {.name = "wait",
     .kind = MetricKind::counter,  // of centiseconds
     .unit = Unit::percent,
     .field = "wait_percent",
     .title = "WAIT%",
     .noun = "of the time waiting for a CPU",
     .peak_field = "wait_peak_percent",
     .peak_time_field = "wait_peak_time",
     .mib_column = 12,
     .needs_our_agent = true,
     .prometheus = {"wait_percent", "gauge",
                    "The time that they waited for a CPU; 100 is one task that waits all the time."}},
    {.name = "files",
     .field = "open_files",
     .title = "FILES",
     .noun = "open file",
     .mib_column = 13,
     .mib_type = SnmpType::gauge32,
     .needs_our_agent = true,
     .prometheus = {"open_files", "gauge", "Their open file descriptors."}},
    {.name = "throttled",
     .kind = MetricKind::counter,  // of centiseconds
     .unit = Unit::percent,
     .field = "throttled_percent",
     .title = "THROTTLED%",
     .noun = "of the time throttled",
     .peak_field = "throttled_peak_percent",
     .peak_time_field = "throttled_peak_time",
     .mib_column = 14,
     .needs_our_agent = true,
     .only_for = kByService,
     .prometheus = {"throttled_percent", "gauge",
                    "The time that its CPU limit held it back; 100 is one core all the time."}},
    {.name = "mem-limit",
     .unit = Unit::kib,
     .field = "mem_limit_kib",
     .title = "LIMIT",
     .noun = "as its memory limit",
     .mib_column = 15,
     .needs_our_agent = true,
     .only_for = kByService,
     .prometheus = {"memory_limit_bytes", "gauge", "Its memory limit, if it has one."}},
});

inline constexpr auto kNumaMetrics = std::to_array<Metric>({
    {.name = "total", .unit = Unit::kib, .field = "total_kib"},
    {.name = "free", .unit = Unit::kib, .field = "free_kib"},
});

/// Percentages are kept in hundredths. FileSystemUse in file_system.hpp says what each figure means.
inline constexpr auto kFileSystemMetrics = std::to_array<Metric>({
    {.name = "trend-polls"},
    {.name = "total",
     .unit = Unit::kib,
     .field = "total_kib",
     .prometheus = {"size_bytes", "gauge", "The size of a file system."}},
    {.name = "used",
     .unit = Unit::kib,
     .field = "used_kib",
     .prometheus = {"used_bytes", "gauge", "The space that is in use on it."}},
    {.name = "used-percent",
     .unit = Unit::percent,
     .field = "used_percent",
     .prometheus = {"used_percent", "gauge", "How full it is."}},
    {.name = "inodes-percent",
     .unit = Unit::percent,
     .field = "inodes_used_percent",
     .prometheus = {"inodes_used_percent", "gauge", "The share of its inodes that is in use."}},
    {.name = "full-in",
     .unit = Unit::seconds,
     .field = "full_in_seconds",
     .prometheus = {"full_in_seconds", "gauge", "The time until it is full, while it grows steadily."}},
});

/// A metric's place in its table. A name that is not there does not compile.
consteval std::size_t metric_index(std::string_view name, std::span<const Metric> table = kProcessMetrics) {
  std::size_t index = 0;
  while (table[index].name != name) ++index;
  return index;
}

inline constexpr std::size_t kCpu = metric_index("cpu");
inline constexpr std::size_t kMem = metric_index("mem");
inline constexpr std::size_t kCount = metric_index("count");
inline constexpr std::size_t kPid = metric_index("pid");
inline constexpr std::size_t kSwap = metric_index("swap");
inline constexpr std::size_t kRead = metric_index("read");
inline constexpr std::size_t kWrite = metric_index("write");
inline constexpr std::size_t kWait = metric_index("wait");
inline constexpr std::size_t kFiles = metric_index("files");
inline constexpr std::size_t kThrottled = metric_index("throttled");
inline constexpr std::size_t kMemLimit = metric_index("mem-limit");

inline constexpr std::size_t kMostMetrics =
    std::max({kProcessMetrics.size(), kNumaMetrics.size(), kFileSystemMetrics.size()});

/// One value for each metric of a table, in the table's order.
using Figures = std::array<OptionalInt, kMostMetrics>;

/// Adds up each figure that is known. PIDs are no amounts, so `sums` keeps its own.
inline void add_known(Figures& sums, const Figures& more) {
  for (std::size_t i = 0; i < sums.size(); ++i) {
    if (i != kPid) add_known(sums[i], more[i]);
  }
}

/// What our agent may not read of a running process can be any amount, so a sum with it is unknown too.
constexpr bool spoils_sum(std::size_t metric, bool is_running, bool is_known) {
  return kProcessMetrics[metric].needs_our_agent && !kProcessMetrics[metric].only_for && is_running &&
         !is_known;
}

/// Whether some counter is above zero.
inline bool has_used_any(const Figures& figures) {
  for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
    if (kProcessMetrics[i].kind == MetricKind::counter && figures[i] > 0) return true;
  }
  return false;
}

struct DimensionInfo {
  std::string_view name;
  std::span<const Metric> metrics;
  std::size_t presence = 0;  ///< the metric that is known at exactly those polls that list a series
  std::string_view title;    ///< of its labels' column in tables
  const Oid* mib_entry = nullptr;
  const Oid* mib_row_count = nullptr;

  constexpr bool is_of_processes() const { return metrics.data() == kProcessMetrics.data(); }
};

inline constexpr auto kDimensions = std::to_array<DimensionInfo>({
    {"name", kProcessMetrics, kCount, "NAME", &mib::hwNameEntry, &mib::hwNames},
    {"numa-node", kNumaMetrics, metric_index("total", kNumaMetrics)},
    {"user", kProcessMetrics, kCount, "USER", &mib::hwUserEntry, &mib::hwUsers},
    {"service", kProcessMetrics, kCount, "SERVICE", &mib::hwServiceEntry, &mib::hwServices},
    {"command", kProcessMetrics, kCount, "COMMAND", &mib::hwCommandEntry, &mib::hwCommands},
    {"mount", kFileSystemMetrics, metric_index("trend-polls", kFileSystemMetrics), "MOUNT"},
});

/// The *details* of a poll are what only our agent can give: users, services, and all counters but CPU. A
/// counter that is among them is averaged over the polls that had details. So if the agent is installed in
/// mid-week, the days before do not count as days without I/O.
constexpr bool is_detail_counter(std::size_t dimension, std::size_t index) {
  const Metric& metric = kDimensions[dimension].metrics[index];
  return metric.kind == MetricKind::counter &&
         (metric.needs_our_agent || dimension == kByUser || dimension == kByService);
}

/// One T for each dimension.
template <typename T>
using ByDimension = std::array<T, kDimensions.size()>;

}  // namespace hostwalk
