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

/// Every figure adds up over processes and over hosts. Its kind says how it adds up over time.
enum class MetricKind {
  counter,  ///< an amount used since the poll before. Over time it is a sum, shown as a rate with its peak
  gauge,    ///< a level at the time of a poll. Over time it is shown as its highest value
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
  SubId mib_column = 0;                          ///< in HOSTWALK-MIB's table by name
  SnmpType mib_type = SnmpType::counter64;
  /// Stock agents do not give it, so a name that was not running had 0 only where the host has it at all.
  bool needs_our_agent = false;
  Family prometheus;

  Oid column() const { return child(mib::hwNameEntry, {mib_column}); }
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
     .prometheus = {"hostwalk_process_cpu_percent", "gauge",
                    "CPU used by the processes of a name since the reading before; 100 is one core."}},
    {.name = "mem",
     .unit = Unit::kib,
     .field = "mem_kib",
     .title = "RSS",
     .mib_column = 7,
     .prometheus = {"hostwalk_process_memory_bytes", "gauge", "Their resident memory."}},
    {.name = "count",
     .field = "count",
     .title = "COUNT",
     .noun = "process",
     .mib_column = 3,
     .mib_type = SnmpType::gauge32,
     // Prometheus reserves _count for histograms, among metrics that have a type.
     .prometheus = {"hostwalk_process_count", "untyped", "How many of them run."}},
    {.name = "swap",
     .unit = Unit::kib,
     .field = "swap_kib",
     .title = "SWAP",
     .noun = "of swap",
     .mib_column = 9,
     .needs_our_agent = true,
     .prometheus = {"hostwalk_process_swap_bytes", "gauge", "Their private memory that is swapped out."}},
});

inline constexpr auto kNumaMetrics = std::to_array<Metric>({
    {.name = "total", .unit = Unit::kib, .field = "total_kib"},
    {.name = "free", .unit = Unit::kib, .field = "free_kib"},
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

inline constexpr std::size_t kCounterMetrics =
    std::ranges::count(kProcessMetrics, MetricKind::counter, &Metric::kind);
inline constexpr std::size_t kMostMetrics = std::max(kProcessMetrics.size(), kNumaMetrics.size());

/// One value for each metric of a table, in the table's order.
using Figures = std::array<OptionalInt, kMostMetrics>;

inline Figures zeros() {
  Figures figures;
  figures.fill(0);
  return figures;
}

/// Adds up each figure that is known.
inline void add_known(Figures& sums, const Figures& more) {
  for (std::size_t i = 0; i < sums.size(); ++i) add_known(sums[i], more[i]);
}

/// A way to divide a host into series. A series is a host, a dimension and a label, such as web1, name and
/// "nginx". A dimension's number is its place in stored history, so new ones go last.
enum Dimension : std::size_t { kByName, kByNumaNode };

struct DimensionInfo {
  std::string_view name;
  std::span<const Metric> metrics;
  std::size_t presence = 0;  ///< the metric that is known at exactly those polls that list a series

  bool is_of_processes() const { return metrics.data() == kProcessMetrics.data(); }
};

inline constexpr auto kDimensions = std::to_array<DimensionInfo>({
    {"name", kProcessMetrics, kCount},
    {"numa-node", kNumaMetrics, metric_index("total", kNumaMetrics)},
});

/// One T for each dimension.
template <typename T>
using ByDimension = std::array<T, kDimensions.size()>;

}  // namespace hostwalk
