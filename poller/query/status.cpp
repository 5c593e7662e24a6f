#include "common/duration.hpp"
#include "common/text.hpp"
#include "poller/query/commands.hpp"

namespace hostwalk::query {
namespace {

/// Why the host's latest poll says nothing about now; empty if it does.
std::string staleness(const storage::Host& host, UnixTime now) {
  const std::int64_t age = now - host.last_poll;
  if (std::abs(age) <= host.longest_usual_gap()) return {};
  if (age < 0) return "its latest poll is dated in the future; was the clock wrong?";
  return fmt::format("last polled {} ago; is `hostwalk poll` running?",
                     format_duration(std::chrono::seconds(age)));
}

/// Null if no name used CPU. `moment` is the time that was asked about.
const Usage* busiest_in(const Slice& slice, OptionalInt moment) {
  const Usage* busiest = nullptr;
  std::optional<double> highest;
  for (const Usage& usage : slice.names()) {
    if (usage.label == kHostTotal || usage.tallies[kCpu].total == 0) continue;
    if (const auto cpu = slice.value_at(moment.value_or(0), usage, kCpu); cpu > highest) {
      busiest = &usage;
      highest = cpu;
    }
  }
  return busiest;
}

}  // namespace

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

Report overview(Fleet& fleet, const Query& query) {
  Report report{{{"host", Unit::text, "HOST"},
                 {"status", Unit::status, "STATUS"},
                 {"error"},
                 {"time", Unit::time, query.at ? "POLLED" : ""},
                 {"cpus", Unit::number, "CPUS"},
                 {"cpu_percent", Unit::percent, "CPU%"},
                 {"cpu_host_percent", Unit::percent, "HOST%"},
                 {"used_percent", Unit::percent, "MEMORY%"},
                 {"busiest", Unit::text, "BUSIEST"},
                 {"busiest_cpu_percent", Unit::percent, "ITS CPU%"},
                 {"system"},
                 {"tags"}}};
  auto widened = Resolution::poll;
  for (const FleetHost* each : fleet.select(query, report)) {
    const storage::Host& host = each->state();
    const std::string stale = staleness(host, query.now);
    const Slice slice = query.at || stale.empty()
                            ? fleet.moment(*each, query.at, Subject::busy_processes).value_or(Slice())
                            : Slice();
    widened = std::max(widened, slice.resolution);
    const auto cpu = slice.value(slice.usage_of(kHostTotal), kCpu);
    const Usage* const busiest = busiest_in(slice, query.at);
    const auto [status, error] = [&]() -> std::pair<Cell, Cell> {
      if (!query.at && !stale.empty()) return {"stale", stale};
      if (!query.at || slice.last_poll == host.last_poll)
        return {to_text(host.status), text_or_unknown(host.error)};
      return {slice.poll ? Cell(to_text(slice.poll->status)) : Cell(), {}};
    }();
    report.rows.push_back({host.label.name, status, error, slice.empty() ? Cell() : Cell(slice.last_poll),
                           slice.cpus ? slice.cpus : host.cpus, cpu, share_of_host(cpu, slice.cpus),
                           used_percent(memory_of(slice.fullest)),
                           busiest != nullptr ? Cell(fleet.label(busiest->label)) : Cell(),
                           busiest != nullptr ? Cell(slice.value(*busiest, kCpu)) : Cell(),
                           text_or_unknown(host.system), text_or_unknown(join(host.label.tags, ","))});
  }
  note_widening(report, widened);
  return report;
}

Report alerts(Fleet& fleet, const Query& query) {
  Report report{{{"host", Unit::text, "HOST"},
                 {"alert", Unit::text, "ALERT"},
                 {"since", Unit::time, "SINCE"},
                 {"text", Unit::text, "TEXT"}}};
  const auto chosen = fleet.select(query, report);
  auto open = fleet.open_alerts(chosen);
  std::ranges::stable_sort(open, std::greater(), [](const auto& entry) { return entry.second.since; });
  for (const auto& [host, alert] : open)
    report.rows.push_back({host->name(), alert.name, alert.since, text_or_unknown(alert.text)});
  if (open.empty() && !chosen.empty()) report.notes.emplace_back("No alert is firing.");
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

std::string_view memory_title(std::span<const FleetHost* const> hosts) {
  constexpr std::array kTitles{"RSS", "RSS", "PSS", "RSS/PSS", "VSZ", "RSS/VSZ", "PSS/VSZ", "RSS/PSS/VSZ"};
  unsigned kinds = 0;  // a bit for each measure, which together number the titles
  for (const FleetHost* host : hosts) {
    const std::string& measure = host->state().mem_measure;
    kinds |= measure == "rss" ? 1 : measure == "pss" ? 2 : measure == "vsz" ? 4 : 0;
  }
  return kTitles.at(kinds);
}

std::string needs_our_agent(std::string_view what) {
  return fmt::format(
      "Nothing is known of {} here: that needs a recent hostwalk-agent on the host, and for a rate two "
      "polls. "
      "`hostwalk probe HOST` says what is missing.",
      what);
}

void note_trouble(Report& report, std::span<const FleetHost* const> hosts, UnixTime now, Subject subject) {
  constexpr std::size_t kMostNotes = 5;

  std::size_t troubled = 0;
  for (const FleetHost* each : hosts) {
    const storage::Host& host = each->state();
    std::string trouble = staleness(host, now);
    if (!host.error.empty() && (subject == Subject::processes || !answered(host.status))) {
      trouble =
          host.status == Status::ok ? host.error : fmt::format("{}: {}", to_text(host.status), host.error);
    }
    if (!trouble.empty() && ++troubled <= kMostNotes)
      report.notes.push_back(fmt::format("{}: {}", host.label.name, trouble));
  }
  if (troubled > kMostNotes)
    report.notes.push_back(fmt::format("... and {} more; see `hostwalk hosts`.", troubled - kMostNotes));
}

}  // namespace hostwalk::query
