#include "common/text.hpp"

#include "poller/query/commands.hpp"
#include "poller/query/growth.hpp"

namespace hostwalk::query {
namespace {

struct Row {
  const FleetHost* host = nullptr;
  const std::string* name = nullptr;
  UnixTime time = 0;
  std::optional<double> cpu_percent, cpu_peak_percent;
  OptionalInt cpus, mem_kib, count, growth;
  std::int64_t hosts = 1;

  /// Another host's row for the same name.
  void add(const Row& other) {
    time = std::max(time, other.time);
    if (other.cpu_percent) cpus = cpu_percent ? add_if_known(cpus, other.cpus) : other.cpus;
    add_known(cpu_percent, other.cpu_percent);
    add_known(cpu_peak_percent, other.cpu_peak_percent);
    add_known(mem_kib, other.mem_kib);
    add_known(count, other.count);
    add_known(growth, other.growth);
    ++hosts;
  }
};

/// Keeps the rows that can still make the top, so that memory does not grow with the fleet.
class Ranking {
 public:
  Ranking(const Fleet& fleet, const Query& query) : fleet_(fleet), query_(query) {}

  void add(NameId name, const Row& row) {
    if (query_.fleet) {
      const auto [place, is_new] = places_.try_emplace(name, rows_.size());
      if (!is_new) {
        rows_[place->second].add(row);
        return;
      }
    }
    rows_.push_back(row);
    fleet_.allow_points(rows_.size());
    constexpr std::size_t kSlack = 10'000;
    if (!query_.fleet && query_.limit > 0 && rows_.size() > kSlack && rows_.size() - kSlack > query_.limit)
      cut();
  }

  const std::vector<Row>& cut() {
    const auto merit = [&](const Row& row) {
      const std::optional<double> memory = row.mem_kib;
      if (query_.by == Order::growth)
        return std::pair<std::optional<double>, std::optional<double>>(row.growth, memory);
      return query_.by == Order::cpu ? std::pair(row.cpu_percent, memory)
                                     : std::pair(memory, row.cpu_percent);
    };
    const std::size_t keep = query_.limit == 0 ? rows_.size() : std::min(query_.limit, rows_.size());
    std::ranges::partial_sort(rows_, rows_.begin() + static_cast<std::ptrdiff_t>(keep),
                              [&](const Row& a, const Row& b) {
                                if (const auto first = merit(a), second = merit(b); first != second)
                                  return first > second;
                                return std::tie(*a.name, a.host) < std::tie(*b.name, b.host);
                              });
    rows_.resize(keep);
    return rows_;
  }

 private:
  const Fleet& fleet_;
  const Query& query_;
  std::vector<Row> rows_;
  std::unordered_map<NameId, std::size_t> places_;
};

Report empty_report(const Query& query, bool over_window) {
  Report report{{{"host", Unit::text, query.fleet ? "" : "HOST"},
                 {"name", Unit::text, "NAME"},
                 {"cpu_percent", Unit::percent, "CPU%"},
                 {"cpu_peak_percent", Unit::percent, over_window ? "PEAK%" : ""},
                 {"cpu_host_percent", Unit::percent, "HOST%"},
                 {"mem_kib", Unit::kib},
                 {"count", Unit::number, "COUNT"},
                 {"time", Unit::time, query.at && !query.fleet ? "POLLED" : ""}}};
  if (query.fleet) report.columns.push_back({"hosts", Unit::number, "HOSTS"});
  if (query.by == Order::growth) report.columns.push_back({"growth_kib_per_hour", Unit::kib, "GROWTH/H"});
  return report;
}

std::vector<Cell> cells_of(const Row& row, const Query& query) {
  std::vector<Cell> cells{
      query.fleet ? Cell() : Cell(row.host->name()), *row.name,   row.cpu_percent, row.cpu_peak_percent,
      share_of_host(row.cpu_percent, row.cpus),      row.mem_kib, row.count,       row.time};
  if (query.fleet) cells.emplace_back(row.hosts);
  if (query.by == Order::growth) cells.emplace_back(row.growth);
  return cells;
}

}  // namespace

Report top(Fleet& fleet, const Query& query) {
  const bool over_window = query.has_window() || query.by == Order::growth;
  const storage::Window window = query.window(query.by == Order::growth ? kDay : kHour);
  Report report = empty_report(query, over_window);
  const auto chosen = fleet.select(query, report);

  UnixTime newest = 0;
  for (const FleetHost* host : chosen)
    newest = std::max(newest, std::min(host->state().last_poll, query.now));
  bool reaches_back = false;

  const Subject subject = query.busy ? Subject::busy_processes : Subject::processes;
  Ranking ranking(fleet, query);
  auto widened = Resolution::poll;
  std::size_t polled = 0;
  std::size_t listed = 0;
  for (const FleetHost* host : chosen) {
    // A host that was renamed or retired would be in the fleet's sums for ever.
    if (query.fleet && !over_window && !query.at &&
        std::abs(newest - host->state().last_poll) > host->state().longest_usual_gap())
      continue;
    Slice sum;
    if (over_window) {
      const auto any_size = [](UnixTime, UnixTime) { return true; };
      widened = std::max(widened, fleet.visit(*host, window, Subject::processes, any_size,
                                              [&](const Slice& slice) { sum.add(slice); }));
    } else if (auto slice = fleet.moment(*host, query.at, subject)) {
      sum = std::move(*slice);
      widened = std::max(widened, sum.resolution);
    }
    reaches_back |= over_window && !sum.empty() &&
                    sum.measured_cs / 100 > sum.last_poll - window.since + host->state().longest_usual_gap();
    polled += sum.empty() ? 0 : 1;
    listed += sum.names.empty() ? 0 : 1;
    const auto growth = query.by == Order::growth && !sum.empty() ? memory_growth(fleet, *host, sum)
                                                                  : std::map<NameId, std::int64_t>();
    for (const Usage& usage : sum.names) {
      if (usage.name == kHostTotal || !usage.ran() || (query.busy && usage.cpu_cs == 0)) continue;
      const std::string& name = fleet.name(usage.name);
      if (!query.wants_name(name)) continue;
      const auto grown = growth.find(usage.name);
      ranking.add(usage.name,
                  {host, &name, sum.last_poll, sum.cpu_percent(usage), sum.cpu_peak_percent(usage), sum.cpus,
                   usage.mem_kib, usage.count, grown == growth.end() ? OptionalInt() : grown->second});
    }
  }
  const std::vector<Row>& rows = ranking.cut();
  std::vector<const FleetHost*> shown;
  for (const Row& row : rows) {
    report.rows.push_back(cells_of(row, query));
    shown.push_back(row.host);
  }
  report.set_title("mem_kib", memory_title(query.fleet ? chosen : shown));

  if (chosen.empty()) return report;
  note_widening(report, widened);
  if (reaches_back && widened == Resolution::poll)
    report.notes.emplace_back(
        "The first poll after a gap covers all of it, so these averages reach back before --since.");
  if (!over_window && !query.at) note_trouble(report, chosen, query.now, Subject::processes);
  if (polled == 0) {
    report.notes.push_back(nothing_found(query, chosen));
  } else if (listed == 0) {
    report.notes.emplace_back(
        "No process table was read then; `hostwalk hosts` and `hostwalk events` say why.");
  } else if (rows.empty() && query.busy) {
    report.notes.emplace_back(
        "No such process is known to have used CPU then; leave out --busy to see the idle ones.");
  } else if (rows.empty()) {
    report.notes.push_back(
        fmt::format("No process matches --name {}; leave it out to see all names.", join(query.names, ", ")));
  } else if (query.by == Order::growth && !rows.front().growth) {
    report.notes.emplace_back("Growth needs at least three polls, spread over the window.");
  } else if (query.by == Order::cpu && !rows.front().cpu_percent) {
    report.notes.emplace_back(
        "CPU is not known here: it takes two readings of one boot, 32 s apart on stock snmpd. Poll again.");
  }
  return report;
}

}  // namespace hostwalk::query
