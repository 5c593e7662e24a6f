#include <set>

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
    UsageFields fields(leading_fields, query_.per);
    if (query_.compare_seconds) fields.add_changes(query_.per, query_.by);
    Report report{fields.columns()};
    const auto chosen = fleet_.select_for_time(query_, report);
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
    const Metric& second = kProcessMetrics[query_.by.second.value_or(query_.by.first)];
    report.keep_in_table = {"name", query_.by.metric().field, second.field, "growth_kib_per_hour", "change"};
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
    if (sum.empty() && query_.compare_seconds) add_absent_host(host);
    if (sum.empty()) return;
    if (!over_window_) widened_ = std::max(widened_, sum.resolution);
    reaches_back_ |= over_window_ &&
                     sum.measured_cs / 100 > sum.last_poll - window_.since + host.state().longest_usual_gap();
    was_polled_ = true;
    has_listed_ |= !sum.names().empty();
    ++(sum.series[query_.per].empty() ? hosts_without_series_ : hosts_with_series_);
    if (query_.compare_seconds) {
      add_changes(host, sum, fleet_.sum(host, query_.earlier_window(kHour), subject, {}, &widened_));
      return;
    }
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

  /// What ran on a host that has been retired has gone. Of any other host without polls, nothing is known.
  void add_absent_host(const FleetHost& host) {
    const Slice earlier =
        fleet_.sum(host, query_.earlier_window(kHour), storage::subject_of(query_.per), {}, &widened_);
    if (earlier.empty()) return;
    if (host.state().retired_at.value_or(INT64_MAX) > window_.until) {
      ++hosts_not_compared_;
      return;
    }
    Slice nothing{{.last_poll = earlier.last_poll, .measured_cs = 1, .listed = true, .detailed_cs = 1}};
    add_changes(host, nothing, earlier);
  }

  /// A row for each series that ran in either window.
  void add_changes(const FleetHost& host, const Slice& later, const Slice& earlier) {
    has_earlier_ |= !earlier.empty();
    const Dimension per = query_.per;
    // A series that is missing was not running, unless the host had too many to store each.
    const auto usage_in = [&](const Slice& slice, LabelId label) {
      const bool may_be_hidden =
          slice.find(label, per) == nullptr && find_overflow(slice, fleet_.labels(), per) != nullptr;
      return may_be_hidden ? slice.unknown_usage(label, per) : slice.usage_of(label, per);
    };
    std::set<LabelId> labels;
    for (const Slice* slice : {&later, &earlier}) {
      for (const Usage& usage : slice->series[per]) {
        if (usage.label != kHostTotal && usage.ran() && (!query_.busy || usage.tallies[kCpu].total > 0))
          labels.insert(usage.label);
      }
    }
    for (const LabelId label : labels) {
      if (!query_.wants_name(fleet_.label(label))) continue;
      const Usage now = usage_in(later, label);
      const Usage before = usage_in(earlier, label);
      UsageRow row{&host, &fleet_.label(label), later.last_poll};
      row.show(later, now);
      row.compare(earlier, before);
      row.is_new = !before.ran() && before.tallies[kCount].high == 0;
      row.is_gone = !now.ran() && now.tallies[kCount].high == 0;
      ranking_.add(label, row);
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
    if (query_.compare_seconds && was_polled_ && !has_earlier_)
      report.notes.push_back(nothing_to_compare(query_));
    if (hosts_not_compared_ > 0)
      report.notes.push_back(fmt::format("This leaves out {} that only the earlier window has polls of.",
                                         counted(hosts_not_compared_, "host")));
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
  bool has_earlier_ = false;
  bool reaches_back_ = false;
  std::size_t hosts_with_series_ = 0, hosts_without_series_ = 0, hosts_not_compared_ = 0;
};

}  // namespace

Report top(Fleet& fleet, const Query& query) { return TopCommand(fleet, query).run(); }

}  // namespace hostwalk::query
