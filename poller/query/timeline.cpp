#include <set>

#include "common/text.hpp"
#include "model/memory_report.hpp"
#include "model/process_name.hpp"
#include "poller/query/commands.hpp"
#include "poller/query/steps.hpp"

namespace hostwalk::query {
namespace {

constexpr std::size_t kSparklineWidth = 60;
constexpr std::size_t kMostSparklines = 10;

void add_sparklines(Report& report, const std::string& title, const std::vector<Slice>& rows, NameId name) {
  if (report.footer.size() >= 3 * kMostSparklines) return;
  std::vector<std::optional<double>> cpu;
  std::vector<std::optional<double>> memory;
  Slice whole;
  for (const Slice& row : rows) {
    const Usage usage = row.usage_of(name);
    cpu.push_back(row.cpu_percent(usage));
    memory.emplace_back(usage.mem_kib);
    whole.add(row);
  }
  const Usage usage = whole.usage_of(name);
  const auto average = whole.cpu_percent(usage);
  report.footer.push_back(title);
  report.footer.push_back(fmt::format(
      "  CPU     {}  {}", sparkline(cpu, kSparklineWidth),
      average ? fmt::format("average {:.1f}%, peak {:.1f}%", *average, *whole.cpu_peak_percent(usage))
              : "not known"));
  report.footer.push_back(fmt::format("  memory  {}  {}", sparkline(memory, kSparklineWidth),
                                      usage.mem_kib ? "peak " + format_kib(*usage.mem_kib) : "not known"));
}

/// To be drawn up to its end, a window takes the poll that covers that end, too.
storage::Window window_of(Fleet& fleet, const FleetHost& host, const Query& query, Subject subject) {
  storage::Window window = query.window(kHour);
  if (!query.spans || window.until >= host.state().last_poll) return window;
  if (const auto last = fleet.moment(host, window.until, subject); last && last->poll_id)
    window.until = std::max(window.until, last->last_poll);
  return window;
}

/// Adds a span to each row, if that is asked for.
void add_spans(Report& report, const Query& query, const std::vector<TimeSpan>& spans) {
  if (!query.spans) return;
  report.columns.insert(report.columns.end(),
                        {{"since", Unit::time, "SINCE"}, {"until", Unit::time, "UNTIL"}});
  for (std::size_t i = 0; i < spans.size(); ++i)
    report.rows[i].insert(report.rows[i].end(), {spans[i].since, spans[i].until});
}

/// Where the host had too many names, one that is missing may be in the overflow, so it is unknown.
void doubt_missing_names(Fleet& fleet, Slice& row) {
  if (std::ranges::none_of(row.names,
                           [&](const Usage& usage) { return fleet.name(usage.name) == kOverflowName; }))
    return;
  row.listed = false;
  for (Usage& usage : row.names) usage.unknown_cs -= row.measured_cs - row.partial_cs;
  row.partial_cs = row.measured_cs;
}

/// The wanted names that ran in any of the rows, in the order of the alphabet.
std::vector<NameId> names_in(Fleet& fleet, const Query& query, const std::vector<Slice>& rows) {
  std::set<NameId> found;
  for (const Slice& row : rows) {
    for (const Usage& usage : row.names) {
      if (usage.ran() && query.wants_name(fleet.name(usage.name))) found.insert(usage.name);
    }
  }
  std::vector<NameId> names(found.begin(), found.end());
  std::ranges::sort(names, {}, [&](NameId id) -> const std::string& { return fleet.name(id); });
  return names;
}

}  // namespace

Report history(Fleet& fleet, const Query& query) {
  const bool total = query.names.empty();
  Report report{{{"time", Unit::time, "TIME"},
                 {"host", Unit::text, "HOST"},
                 {"name", Unit::text, total ? "" : "NAME"},
                 {"cpu_percent", Unit::percent, "CPU%"},
                 {"mem_kib", Unit::kib, "RSS"},
                 {"count", Unit::number, "COUNT"},
                 {"cpu_peak_percent", Unit::percent, query.step_seconds ? "PEAK%" : ""}}};
  std::unordered_map<NameId, bool> verdicts{{kHostTotal, total}};
  const auto is_wanted = [&](NameId id) {
    const auto [verdict, is_new] = verdicts.try_emplace(id);
    if (is_new)
      verdict->second = !total && (query.wants_name(fleet.name(id)) || fleet.name(id) == kOverflowName);
    return verdict->second;
  };

  const auto chosen = fleet.select(query, report);
  report.set_title("mem_kib", memory_title(chosen));
  auto widened = Resolution::poll;
  bool polled = false;
  std::vector<TimeSpan> spans;
  for (const FleetHost* host : chosen) {
    auto rows = read_timeline(fleet, *host, window_of(fleet, *host, query, Subject::busy_processes),
                              query.step_seconds, Subject::processes, is_wanted, widened);
    if (rows.empty()) continue;
    polled = true;
    if (!total) {
      for (Slice& row : rows) doubt_missing_names(fleet, row);
    }
    const std::vector<NameId> names = total ? std::vector{kHostTotal} : names_in(fleet, query, rows);
    fleet.allow_points(report.rows.size() + rows.size() * names.size());
    if (query.spans) {
      for (const TimeSpan& span : spans_of(host->state(), rows))
        spans.insert(spans.end(), names.size(), span);
    }
    for (const Slice& row : rows) {
      for (const NameId name : names) {
        const Usage usage = row.usage_of(name);
        report.rows.push_back({row.time, host->name(), total ? Cell() : Cell(fleet.name(name)),
                               row.cpu_percent(usage), usage.mem_kib, usage.count,
                               row.cpu_peak_percent(usage)});
      }
    }
    for (const NameId name : names)
      add_sparklines(report, fmt::format("{}: {}", host->name(), total ? "all processes" : fleet.name(name)),
                     rows, name);
  }
  add_spans(report, query, spans);
  note_widening(report, widened);
  if (report.rows.empty() && !chosen.empty()) {
    report.notes.push_back(!polled ? nothing_found(query, chosen)
                                   : fmt::format("No process that matches --name {} ran in that window; "
                                                 "`hostwalk top --since ...` lists the names.",
                                                 join(query.names, ", ")));
  }
  return report;
}

Report mem(Fleet& fleet, const Query& query) {
  Report selection;
  const auto chosen = fleet.select(query, selection);
  const bool over_window = query.has_window() || query.step_seconds;
  if (query.at && over_window) throw UsageError("--at cannot go with --step");
  if (query.spans && !over_window) throw UsageError("--spans needs a window: give --since");
  std::vector<MemoryRow> rows;
  std::vector<TimeSpan> spans;
  auto widened = Resolution::poll;
  for (const FleetHost* host : chosen) {
    if (over_window) {
      const auto no_names = [](NameId) { return false; };
      const auto slices = read_timeline(fleet, *host, window_of(fleet, *host, query, Subject::memory),
                                        query.step_seconds, Subject::memory, no_names, widened);
      // A row of memory figures is several times as wide as another.
      fleet.allow_points((rows.size() + slices.size()) * (query.pools ? kPoolNames.size() : 4));
      if (query.spans) std::ranges::copy(spans_of(host->state(), slices), std::back_inserter(spans));
      for (const Slice& slice : slices) {
        // A step stands for one of its polls.
        const auto poll =
            slice.poll_id || slice.empty() ? slice : fleet.moment(*host, slice.memory_time, Subject::memory);
        rows.push_back({query.step_seconds ? slice.time : slice.memory_time, host->name(), slice.memory,
                        poll ? fleet.memory_detail(*poll) : std::nullopt});
      }
    } else if (const auto slice = fleet.moment(*host, query.at, Subject::memory)) {
      rows.push_back({slice->memory_time, host->name(), slice->memory, fleet.memory_detail(*slice)});
      widened = std::max(widened, slice->resolution);
    }
  }

  Report report = query.pools  ? pools_report(rows)
                  : query.numa ? numa_report(rows)
                               : memory_report(rows, query.buffers_used);
  add_spans(report, query, spans);
  report.notes = selection.notes;
  if (chosen.empty()) return report;
  note_widening(report, widened);
  if (!over_window && !query.at) {
    report.hide_in_table("time");
    note_trouble(report, chosen, query.now, Subject::memory);
  }
  if (rows.empty()) {
    report.notes.push_back(nothing_found(query, chosen));
  } else if (report.rows.empty()) {
    report.notes.emplace_back(
        "Pools and NUMA nodes come only from hosts that run hostwalk-agent, and are kept as long as the "
        "polls; see SOURCE in `hostwalk hosts`.");
  } else if (!query.pools && !query.numa && std::ranges::none_of(rows, [](const MemoryRow& row) {
               return row.memory.used_kib.has_value();
             })) {
    report.notes.emplace_back("No memory figures were read; `hostwalk probe HOST` says what a host offers.");
  }
  return report;
}

}  // namespace hostwalk::query
