#include "model/poll.hpp"

namespace hostwalk {

void Poll::complete() {
  for (std::size_t dimension = 0; dimension < rows.size(); ++dimension) {
    std::vector<SeriesRow>& series = rows[dimension];
    // The sum of part of a table is no total.
    if (dimension == kByName && lists_all() && !series.empty()) {
      SeriesRow total{kHostTotal};
      for (const SeriesRow& row : series) add_known(total.figures, row.figures);
      for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
        const auto lacks_it = [i](const SeriesRow& row) {
          return row.figures[kCount] > 0 && !row.figures[i];
        };
        // The sum of the others would make the host look better off than it is.
        if (kProcessMetrics[i].needs_our_agent && std::ranges::any_of(series, lacks_it))
          total.figures[i].reset();
      }
      OptionalInt& cpu_cs = total.figures[kCpu];
      if (cpus && cpu_cs) cpu_cs = std::min(*cpu_cs, *cpus * elapsed_cs.value_or(0));
      series.insert(series.begin(), total);
    }
    if (!std::ranges::is_sorted(series, {}, &SeriesRow::label))
      std::ranges::sort(series, {}, &SeriesRow::label);
  }
}

Poll poll_from(const PollRecord& record, const std::function<LabelId(const std::string&)>& id_of) {
  Poll poll{{.time = record.time, .status = record.status, .listed = record.listed, .cpus = record.cpus},
            figures_of(record.memory, record.detail.get(), record.load)};
  if (record.listed != Listed::nothing) {
    poll.elapsed_cs = record.elapsed_cs;
    poll.has_details = record.listed == Listed::all && !record.users.empty();
    for (const Dimension dimension : kProcessDimensions) {
      std::vector<SeriesRow>& rows = poll.rows[dimension];
      rows.reserve(record.samples(dimension).size() + (dimension == kByName ? 1 : 0));
      for (const Sample& sample : record.samples(dimension)) {
        // A series whose processes have all ended matters only for what it used before they did.
        if (sample.count() > 0 || (poll.elapsed_cs && (!sample.cpu_cs() || has_used_any(sample.figures))))
          rows.push_back({id_of(sample.label), sample.figures});
      }
    }
  }
  if (record.detail) {
    for (const NumaNode& node : record.detail->nodes)
      poll.rows[kByNumaNode].push_back({id_of(std::to_string(node.node)), {node.total_kib, node.free_kib}});
  }
  for (const FileSystemUse& each : record.file_systems)
    poll.rows[kByFileSystem].push_back({id_of(each.mount), each.figures()});
  poll.complete();
  return poll;
}

}  // namespace hostwalk
