#include "poller/query/host_rows.hpp"

#include "poller/query/commands.hpp"

namespace hostwalk::query {

HostRows::HostRows(Fleet& fleet, const Query& query) : fleet_(fleet), query_(query) {
  if (query.at && over_window()) throw UsageError("--at cannot go with --step");
  if (query.spans && !over_window()) throw UsageError("--spans needs a window: give --since");
}

void HostRows::add_span_columns(Report& report) const {
  if (query_.spans)
    report.columns.insert(report.columns.end(),
                          {{"since", Unit::time, "SINCE"}, {"until", Unit::time, "UNTIL"}});
}

void HostRows::add_span_cells(std::vector<Cell>& cells, TimeSpan span) const {
  if (query_.spans) cells.insert(cells.end(), {span.since, span.until});
}

bool HostRows::read(Report& report, Subject subject,
                    const std::function<void(const FleetHost&, const Slice&, TimeSpan)>& take) {
  const bool is_latest = !over_window() && !query_.at;
  const auto chosen = fleet_.select_for_time(query_, report);
  if (is_latest) report.hide_in_table("time");
  auto widened = Resolution::poll;
  bool was_polled = false;
  for (const FleetHost* host : chosen) {
    if (over_window()) {
      SpanMaker spans(host->state());
      const Timeline timeline{timeline_window(fleet_, *host, query_, subject), query_.step_seconds, subject};
      widened = std::max(widened, read_timeline(fleet_, *host, timeline, [&](const Slice& slice) {
                           was_polled = true;
                           take(*host, slice, spans.next(slice));
                         }));
    } else if (const auto slice = fleet_.moment(*host, query_.at, subject)) {
      was_polled = true;
      take(*host, *slice, {});
      widened = std::max(widened, slice->resolution);
    }
  }
  note_widening(report, widened);
  if (is_latest) note_trouble(report, chosen, query_.now, subject);
  if (!was_polled && !chosen.empty()) report.notes.push_back(nothing_found(query_, chosen));
  return was_polled;
}

}  // namespace hostwalk::query
