#include "common/text.hpp"
#include "model/memory_report.hpp"
#include "poller/query/commands.hpp"
#include "poller/query/host_rows.hpp"

namespace hostwalk::query {
namespace {

/// A row of memory figures takes about as much room as four of another command.
constexpr std::size_t kPointsInRow = 4;

class MemCommand {
 public:
  MemCommand(Fleet& fleet, const Query& query)
      : fleet_(fleet),
        query_(query),
        rows_(fleet, query),
        has_peaks_(!query.pools && !query.numa && (rows_.over_window() || query.at)) {}

  Report run() {
    report_ = report_of_rows({});
    rows_.add_span_columns(report_);
    for (const HostMetric& metric : kHostMetrics) {
      if (has_peaks_ && !metric.peak_field.empty())
        report_.columns.push_back(
            {metric.peak_field, metric.unit, query_.step_seconds ? metric.peak_title : "", true});
    }
    const auto take = [&](const FleetHost& host, const Slice& slice, TimeSpan span) {
      add_slice(host, slice, span);
    };
    if (rows_.read(report_, Subject::host, take)) add_notes();
    return std::move(report_);
  }

 private:
  Report report_of_rows(std::span<const MemoryRow> rows) const {
    return query_.pools  ? pools_report(rows)
           : query_.numa ? numa_report(rows)
                         : memory_report(rows, query_.buffers_used);
  }

  /// Of the poll at that time. Nodes are only shown together with the rest of one poll's figures.
  std::vector<NumaNode> nodes_at(const FleetHost& host, UnixTime time) {
    std::vector<NumaNode> nodes;
    const auto slice = fleet_.moment(host, time, Subject::numa_nodes);
    if (!slice || !slice->poll) return nodes;
    for (const Usage& node : slice->series[kByNumaNode]) {
      nodes.push_back({parse_number<std::int64_t>(fleet_.label(node.label)).value_or(0),
                       node.tallies[metric_index("total", kNumaMetrics)].high,
                       node.tallies[metric_index("free", kNumaMetrics)].high});
    }
    std::ranges::sort(nodes, {}, &NumaNode::node);
    return nodes;
  }

  /// A slice of several polls is shown as the one with most memory in use.
  void add_slice(const FleetHost& host, const Slice& slice, TimeSpan span) {
    MemoryRow row{query_.step_seconds ? slice.time : slice.fullest_time, host.name(),
                  memory_of(slice.fullest), detail_of(slice.fullest)};
    if (query_.numa && row.detail) row.detail->nodes = nodes_at(host, slice.fullest_time);
    has_figures_ |= row.memory.used_kib.has_value();
    for (std::vector<Cell>& cells : report_of_rows({&row, 1}).rows) {
      rows_.add_span_cells(cells, span);
      for (std::size_t i = 0; has_peaks_ && i < kHostMetrics.size(); ++i) {
        if (kHostMetrics[i].peak_field.empty()) continue;
        const OptionalInt peak = i < slice.host.size() ? slice.host[i].certain_high() : std::nullopt;
        cells.push_back(kHostMetrics[i].unit == Unit::percent ? from_hundredths(peak) : Cell(peak));
      }
      fleet_.add_row(report_, std::move(cells), query_.pools ? 1 : kPointsInRow);
      has_rows_ = true;
    }
  }

  void add_notes() {
    if (!has_rows_) {
      report_.notes.emplace_back(
          "Pools and NUMA nodes come only from hosts that run hostwalk-agent, and nodes are kept as long as "
          "the polls; see SOURCE in `hostwalk hosts`.");
    } else if (!query_.pools && !query_.numa && !has_figures_) {
      report_.notes.emplace_back(
          "No memory figures were read; `hostwalk probe HOST` says what a host offers.");
    }
  }

  Fleet& fleet_;
  const Query& query_;
  HostRows rows_;
  bool has_peaks_;
  Report report_;
  bool has_rows_ = false;
  bool has_figures_ = false;
};

}  // namespace

Report mem(Fleet& fleet, const Query& query) { return MemCommand(fleet, query).run(); }

}  // namespace hostwalk::query
