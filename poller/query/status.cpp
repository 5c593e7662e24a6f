#include "common/duration.hpp"
#include "common/text.hpp"
#include "poller/query/commands.hpp"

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
                 {"mem_measure"}}};
  bool addresses_differ = false;
  for (const FleetHost* each : fleet.select(query, report)) {
    const storage::Host& host = each->state();
    report.rows.push_back({host.label.name, host.label.address, to_text(host.status),
                           text_or_unknown(host.error), host.last_poll, host.uptime_seconds, host.cpus,
                           host.processes, text_or_unknown(host.system), text_or_unknown(host.source),
                           text_or_unknown(join(host.label.tags, ",")), text_or_unknown(host.mem_measure)});
    // A reason is too long for a column.
    if (!host.error.empty()) report.footer.push_back(fmt::format("{}: {}", host.label.name, host.error));
    addresses_differ |= host.label.name != host.label.address;
  }
  if (!addresses_differ) report.hide_in_table("address");
  return report;
}

Report events(Fleet& fleet, const Query& query) {
  Report report{{{"time", Unit::time, "TIME"},
                 {"host", Unit::text, "HOST"},
                 {"kind", Unit::text, "KIND"},
                 {"text", Unit::text, "TEXT"},
                 {"alert", Unit::text, "ALERT", true}}};
  const auto chosen = fleet.select(query, report);
  for (const auto& [host, stored] : fleet.events(chosen, query.window(query.until.value_or(query.now)))) {
    report.rows.push_back({stored.time, host->name(), stored.event.kind, stored.event.text,
                           text_or_unknown(stored.event.alert)});
  }
  if (report.rows.empty() && !chosen.empty())
    report.notes.emplace_back(query.has_window() ? "No events in that window." : "No events so far.");
  return report;
}

void note_trouble(Report& report, std::span<const FleetHost* const> hosts, UnixTime now, Subject subject) {
  constexpr std::size_t kMostNotes = 5;

  std::size_t troubled = 0;
  for (const FleetHost* each : hosts) {
    const storage::Host& host = each->state();
    const std::int64_t age = now - host.last_poll;
    std::string trouble;
    if (!host.error.empty() && (subject == Subject::processes || !answered(host.status))) {
      trouble = host.status == storage::Status::ok ? host.error
                                                   : fmt::format("{}: {}", to_text(host.status), host.error);
    } else if (age > host.longest_usual_gap()) {
      trouble = fmt::format("last polled {} ago; is `hostwalk poll` running?",
                            format_duration(std::chrono::seconds(age)));
    } else if (-age > host.longest_usual_gap()) {
      trouble = "its latest poll is dated in the future; was the clock wrong?";
    }
    if (!trouble.empty() && ++troubled <= kMostNotes)
      report.notes.push_back(fmt::format("{}: {}", host.label.name, trouble));
  }
  if (troubled > kMostNotes)
    report.notes.push_back(fmt::format("... and {} more; see `hostwalk hosts`.", troubled - kMostNotes));
}

}  // namespace hostwalk::query
