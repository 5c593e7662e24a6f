#include "common/text.hpp"
#include "poller/query/commands.hpp"
#include "poller/query/host_order.hpp"

namespace hostwalk::query {

Report hosts(Fleet& fleet, const Query& query) {
  Report report{{{"host", Unit::text, "HOST"},
                 {"address", Unit::text, "ADDRESS"},
                 {"status", Unit::status, "STATUS"},
                 {"error"},
                 {"last_poll", Unit::time, "LAST POLL"},
                 {"uptime_seconds", Unit::seconds, "UPTIME"},
                 {"cpus", Unit::number, "CPUS"},
                 {"processes", Unit::number, "PROCESSES"},
                 {"system"},
                 {"source", Unit::text, "SOURCE"},
                 {"tags", Unit::text, "TAGS", true},
                 {"mem_measure"},
                 {"interval_seconds", Unit::seconds}}};
  const HostOrder order(query, report.columns);
  bool addresses_differ = false;
  const auto chosen = fleet.select(query, report);
  for (const FleetHost* each : chosen) {
    const storage::Host& host = each->state();
    const std::string_view status = host.retired_at ? "retired" : to_text(host.status);
    if (!order.wants_status(host.retired_at || staleness(host, query.now).empty() ? status : "stale"))
      continue;
    report.rows.push_back({host.label.name, host.label.address, status,
                           host.retired_at ? Cell() : text_or_unknown(host.error), host.last_poll,
                           host.uptime_seconds, host.cpus, host.processes, text_or_unknown(host.system),
                           text_or_unknown(host.source), text_or_unknown(join(host.label.tags, ",")),
                           text_or_unknown(host.mem_measure), interval_of(host)});
    addresses_differ |= host.label.name != host.label.address;
  }
  order.apply(report);
  // A reason is too long for a column.
  for (const std::vector<Cell>& row : report.rows) {
    if (const auto* const error = std::get_if<std::string>(&row[3].value))
      report.footer.push_back(fmt::format("{}: {}", std::get<std::string>(row[0].value), *error));
  }
  note_stale_hosts(report, chosen, query.now);
  if (!addresses_differ) report.hide_in_table("address");
  return report;
}

Report alerts(Fleet& fleet, const Query& query) {
  Report report{{{"host", Unit::text, "HOST"},
                 {"alert", Unit::text, "ALERT"},
                 {"since", Unit::time, "SINCE"},
                 {"text", Unit::text, "TEXT"},
                 {"severity", Unit::text, "SEVERITY"},
                 {"silenced_until", Unit::time, "SILENCED UNTIL", true},
                 {"silence_reason", Unit::text, "BECAUSE", true}}};
  report.prose = "text";
  report.keep_in_table = {"host", "silenced_until"};
  const auto chosen = fleet.select(query, report);
  auto open = fleet.open_alerts(chosen);
  std::ranges::stable_sort(open, std::greater(), [](const auto& entry) { return entry.second.since; });
  for (const auto& [host, alert] : open) {
    const Silence* const silence =
        find_silence(fleet.silences_of(*host, query.now), host->state().label, alert.name, query.now);
    report.rows.push_back({host->name(), alert.name, alert.since, text_or_unknown(alert.text),
                           to_text(alert.severity), silence != nullptr ? Cell(silence->until) : Cell(),
                           silence != nullptr ? text_or_unknown(silence->reason) : Cell()});
  }
  if (open.empty() && !chosen.empty()) report.notes.emplace_back("No alert is firing.");
  note_stale_hosts(report, chosen, query.now);
  return report;
}

Report events(Fleet& fleet, const Query& query) {
  Report report{{{"time", Unit::time, "TIME"},
                 {"host", Unit::text, "HOST"},
                 {"kind", Unit::text, "KIND"},
                 {"text", Unit::text, "TEXT"},
                 {"alert", Unit::text, "ALERT", true},
                 {"severity", Unit::text, "SEVERITY", true},
                 {"delivery", Unit::text, "DELIVERY", true}}};
  report.prose = "text";
  report.keep_in_table = {"host", "kind", "delivery"};
  const auto chosen = fleet.select(query, report);
  const storage::Window window = query.window(query.until.value_or(query.now));
  auto found = fleet.events(chosen, window);
  for (const FleetHost* host : query.open ? chosen : std::vector<const FleetHost*>()) {
    for (storage::StoredEvent& event : fleet.events_open_at(*host, window.since))
      found.emplace_back(host, std::move(event));
  }
  std::ranges::stable_sort(found, {}, [](const auto& entry) { return entry.second.time; });
  for (const auto& [host, stored] : found) {
    report.rows.push_back({stored.time, host->name(), stored.event.kind, stored.event.text,
                           text_or_unknown(stored.event.alert),
                           stored.event.alert.empty() ? Cell() : Cell(to_text(stored.event.severity)),
                           stored.event.is_silenced ? Cell("silenced") : Cell()});
  }
  if (report.rows.empty() && !chosen.empty())
    report.notes.emplace_back(query.has_window() ? "No events in that window." : "No events so far.");
  return report;
}

}  // namespace hostwalk::query
