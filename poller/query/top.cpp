#include "common/text.hpp"
#include "poller/query/commands.hpp"
#include "poller/query/growth.hpp"
#include "poller/query/ranking.hpp"

namespace hostwalk::query {
namespace {

class TopCommand {
 public:
  TopCommand(Fleet& fleet, const Query& query)
      : fleet_(fleet),
        query_(query),
        over_window_(query.has_window() || query.by_growth),
        window_(query.window(query.by_growth ? kDay : kHour)),
        ranking_(fleet, query) {}

  Report run() {
    std::vector<std::string_view> leading_fields{
        "host", "name", "cpu_percent", "cpu_peak_percent", "cpu_host_percent", "mem_kib", "count", "time"};
    if (query_.fleet) leading_fields.emplace_back("hosts");
    if (query_.by_growth) leading_fields.emplace_back("growth_kib_per_hour");
    const UsageFields fields(leading_fields, query_.per);
    Report report{fields.columns()};
    const auto chosen = fleet_.select(query_, report);
    UnixTime newest = 0;
    for (const FleetHost* host : chosen)
      newest = std::max(newest, std::min(host->state().last_poll, query_.now));
    for (const FleetHost* host : chosen) {
      // A host that was renamed or retired would be in the fleet's sums for ever.
      const bool is_gone = std::abs(newest - host->state().last_poll) > host->state().longest_usual_gap();
      if (!(query_.fleet && is_latest() && is_gone)) add_host(*host);
    }

    std::vector<UsageRow>& rows = ranking_.cut();
    std::vector<const FleetHost*> shown;
    for (UsageRow& row : rows) {
      shown.push_back(row.host);
      if (query_.fleet) row.host = nullptr;
      report.rows.push_back(fields.cells(row));
    }
    report.set_title("mem_kib", memory_title(query_.fleet ? chosen : shown));
    if (query_.fleet) report.hide_in_table("host");
    if (over_window_ || widened_ != Resolution::poll) report.set_title("cpu_peak_percent", "PEAK%");
    if (query_.at && !query_.fleet && is_ranked_by_spikes(rows, query_.by)) {
      report.set_title(query_.by.metric().peak_time_field, "PEAK AT");
    } else if (query_.at && !query_.fleet && widened_ == Resolution::poll) {
      report.set_title("time", "POLLED");
    }
    report.last_in_table = {"time"};
    if (!chosen.empty()) add_notes(report, chosen, rows);
    return report;
  }

 private:
  bool is_latest() const { return !over_window_ && !query_.at; }

  void add_host(const FleetHost& host) {
    const Subject subject = storage::subject_of(query_.per);
    const Slice sum =
        over_window_ ? fleet_.sum(host, window_, subject, {}, &widened_)
                     : fleet_
                           .moment(host, query_.at,
                                   query_.busy && query_.per == kByName ? Subject::busy_processes : subject)
                           .value_or(Slice());
    if (sum.empty()) return;
    if (!over_window_) widened_ = std::max(widened_, sum.resolution);
    reaches_back_ |= over_window_ &&
                     sum.measured_cs / 100 > sum.last_poll - window_.since + host.state().longest_usual_gap();
    was_polled_ = true;
    has_listed_ |= !sum.names().empty();
    ++(sum.series[query_.per].empty() ? hosts_without_series_ : hosts_with_series_);
    const auto growth =
        query_.by_growth ? memory_growth(fleet_, host, sum, query_.per) : std::map<LabelId, std::int64_t>();
    for (const Usage& usage : sum.series[query_.per]) {
      if (usage.label == kHostTotal || !usage.ran() || (query_.busy && usage.tallies[kCpu].total == 0))
        continue;
      if (!ranking_.may_keep(sum, usage) || !query_.wants_name(fleet_.label(usage.label))) continue;
      UsageRow row{&host, &fleet_.label(usage.label), sum.last_poll};
      row.show(sum, usage, query_.at);
      if (const auto grown = growth.find(usage.label); grown != growth.end()) row.growth = grown->second;
      ranking_.add(usage.label, row);
    }
  }

  void add_notes(Report& report, std::span<const FleetHost* const> chosen,
                 std::span<const UsageRow> rows) const {
    note_widening(report, widened_);
    if (is_ranked_by_spikes(rows, query_.by))
      report.notes.emplace_back(
          "The figures are averages, but each name is ranked by whether it had its peak at that time.");
    if (reaches_back_ && widened_ == Resolution::poll)
      report.notes.emplace_back(
          "The first poll after a gap covers all of it, so these averages reach back before --since.");
    if (is_latest()) note_trouble(report, chosen, query_.now, Subject::processes);
    if (query_.per != kByName && hosts_with_series_ > 0 && hosts_without_series_ > 0) {
      report.notes.push_back(
          fmt::format("This leaves out {} that told of no {}s; see SOURCE in `hostwalk hosts`.",
                      counted(hosts_without_series_, "host"), kDimensions[query_.per].name));
    }
    if (const std::string note = why_no_ranking(chosen, rows); !note.empty()) report.notes.push_back(note);
  }

  std::string why_no_ranking(std::span<const FleetHost* const> chosen, std::span<const UsageRow> rows) const {
    if (!was_polled_) return nothing_found(query_, chosen);
    if (!has_listed_)
      return "No process table was read then; `hostwalk hosts` and `hostwalk events` say why.";
    if (query_.per != kByName && hosts_with_series_ == 0)
      return needs_our_agent(fmt::format("{}s", kDimensions[query_.per].name));
    if (rows.empty() && query_.busy)
      return "No such process is known to have used CPU then; leave out --busy to see the idle ones.";
    if (rows.empty())
      return fmt::format("No {} matches --name {}; leave it out to see all names.",
                         query_.per == kByName ? "process" : kDimensions[query_.per].name,
                         join(query_.names, ", "));
    if (query_.by_growth)
      return rows.front().growth ? "" : "Growth needs at least three polls, spread over the window.";
    if (rows.front().metrics[query_.by.first].value) return "";
    if (query_.by.first == kCpu)
      return "CPU is not known here: it takes two readings of one boot, 32 s apart on stock snmpd. Poll "
             "again.";
    if (query_.by.metric().only_for) return "No service is known to have such a limit; that takes cgroup v2.";
    return query_.by.metric().needs_our_agent ? needs_our_agent(query_.by.name) : "";
  }

  Fleet& fleet_;
  const Query& query_;
  bool over_window_;
  storage::Window window_;
  Ranking ranking_;
  Resolution widened_ = Resolution::poll;
  bool was_polled_ = false;
  bool has_listed_ = false;
  bool reaches_back_ = false;
  std::size_t hosts_with_series_ = 0, hosts_without_series_ = 0;
};

}  // namespace

Report top(Fleet& fleet, const Query& query) { return TopCommand(fleet, query).run(); }

}  // namespace hostwalk::query
