#include "poller/query/commands.hpp"
#include "poller/query/host_rows.hpp"

namespace hostwalk::query {

Report load(Fleet& fleet, const Query& query) {
  HostRows rows(fleet, query);
  Report report{{{"time", Unit::time, "TIME"},
                 {"host", Unit::text, "HOST"},
                 {"cpus", Unit::number, "CPUS"},
                 {"load1", Unit::number, "LOAD"},
                 {"user_percent", Unit::percent, "USER%"},
                 {"system_percent", Unit::percent, "SYSTEM%"},
                 {"iowait_percent", Unit::percent, "IOWAIT%"},
                 {"steal_percent", Unit::percent, "STEAL%"},
                 {"pressure_cpu_percent", Unit::percent, "CPU PRESSURE%", true},
                 {"pressure_io_percent", Unit::percent, "I/O PRESSURE%", true}}};
  constexpr std::size_t kLeadingColumns = 3;
  std::vector<std::size_t> metrics;
  for (const Column& column : std::span(report.columns).subspan(kLeadingColumns))
    metrics.push_back(host_metric_index(column.field));
  std::vector<std::size_t> with_peaks;
  for (const auto& [field, peak_field] : {std::pair("load1", "load1_peak"),
                                          {"iowait_percent", "iowait_peak_percent"},
                                          {"steal_percent", "steal_peak_percent"}}) {
    with_peaks.push_back(host_metric_index(field));
    report.columns.push_back({peak_field, Unit::number});
  }
  rows.add_span_columns(report);

  bool has_load = false;
  bool has_shares = false;
  const bool was_polled =
      rows.read(report, Subject::host, [&](const FleetHost& host, const Slice& slice, TimeSpan span) {
        std::vector<Cell> cells{slice.time, host.name(), slice.cpus};
        for (const std::size_t metric : metrics) cells.emplace_back(slice.host_average(metric));
        for (const std::size_t metric : with_peaks) cells.emplace_back(slice.host_peak(metric));
        has_load |= cells[kLeadingColumns].known();
        has_shares |= cells[kLeadingColumns + 1].known();
        rows.add_span_cells(cells, span);
        fleet.add_row(report, std::move(cells));
      });
  if (was_polled && !has_shares) {
    report.notes.emplace_back(
        has_load ? "The shares of CPU time take two polls, 5 s or more apart on stock snmpd."
                 : "No load figures were read; `hostwalk probe HOST` says what a host offers.");
  }
  return report;
}

}  // namespace hostwalk::query
