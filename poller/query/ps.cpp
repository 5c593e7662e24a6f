#include <set>

#include "common/text.hpp"
#include "model/process_name.hpp"
#include "poller/query/command_usage.hpp"
#include "poller/query/commands.hpp"
#include "poller/query/ranking.hpp"

namespace hostwalk::query {
namespace {

class PsCommand {
 public:
  PsCommand(Fleet& fleet, const Query& query) : fleet_(fleet), query_(query), ranking_(fleet, query) {
    if (query.by_growth)
      throw UsageError("--by growth is for `top`; `ps --by mem` shows the largest commands");
  }

  Report run() {
    const UsageFields fields({"time", "host", "name", "command", "user", "service", "parents", "pid", "count",
                              "cpu_percent", "mem_kib", "read_kib_per_second", "write_kib_per_second"},
                             kByCommand);
    Report report{fields.columns()};
    const auto chosen = fleet_.select_for_time(query_, report);
    for (const FleetHost* host : chosen) add_host(*host);

    std::vector<UsageRow>& rows = ranking_.cut();
    std::vector<const FleetHost*> shown;
    for (UsageRow& row : rows) {
      if (query_.has_window()) look_up_pid(row);
      shown.push_back(row.host);
      report.rows.push_back(fields.cells(row));
    }
    lay_out_table(report, shown);
    if (!chosen.empty()) add_notes(report, chosen, rows);
    return report;
  }

 private:
  bool is_over_time() const { return query_.has_window() || widened_ != Resolution::poll; }

  /// When the figure that rows are ranked by was highest.
  UnixTime peak_time_of(const Usage& usage) const {
    const Tally& first = usage.tallies[query_.by.first];
    const Tally& second = usage.tallies[query_.by.second.value_or(query_.by.first)];
    return second.total > first.total ? second.peak_time : first.peak_time;
  }

  /// --name finds a row by its name, its whole command, or its script's file name.
  bool is_wanted(const Attribution& who) const {
    return query_.wants_name(who.name) || query_.wants_name(who.command) ||
           query_.wants_name(std::string(file_name(who.command.substr(who.command.rfind(' ') + 1))));
  }

  void add_host(const FleetHost& host) {
    const Slice sum = query_.has_window()
                          ? fleet_.sum(host, query_.window(kHour), Subject::commands, {}, &widened_)
                          : fleet_.moment(host, query_.at, Subject::commands).value_or(Slice());
    if (sum.empty()) return;
    if (!query_.has_window()) widened_ = std::max(widened_, sum.resolution);
    was_polled_ = true;
    has_listed_ |= !sum.names().empty();
    for (CommandUsage& command : commands_in(sum, fleet_.labels())) {
      const Usage& usage = command.usage;
      if (!is_wanted(command.who) || !ranking_.may_keep(sum, usage)) continue;
      const Attribution& who = *commands_.insert(std::move(command.who)).first;
      const UnixTime peak_time = peak_time_of(usage);
      UsageRow row{.host = &host,
                   .name = &who.name,
                   .time = sum.poll || peak_time == 0 ? sum.last_poll : peak_time,
                   .command = &who};
      row.show(sum, usage, query_.at);
      if (usage.tallies[kPid].low != usage.tallies[kPid].high) row.metrics[kPid] = {};
      // The rest of a name has no peaks of its own.
      for (Shown& shown : row.metrics) {
        if (shown.value && shown.peak && *shown.peak + 0.01 < *shown.value)
          shown.peak = sum.poll ? shown.value : std::nullopt;
      }
      ranking_.add(usage.label, row);
    }
  }

  /// Several processes were the busiest in turn, so the row gets the one that was at its peak.
  void look_up_pid(UsageRow& row) {
    if (row.metrics[kPid].value) return;
    const auto peak = fleet_.moment(*row.host, row.time, Subject::commands);
    if (!peak || !peak->poll) return;
    for (const CommandUsage& command : commands_in(*peak, fleet_.labels())) {
      if (command.who == *row.command) row.metrics[kPid].value = command.usage.tallies[kPid].high;
    }
  }

  void lay_out_table(Report& report, std::span<const FleetHost* const> shown) const {
    report.set_title("mem_kib", memory_title(shown));
    for (const std::size_t metric : {kSwap, kWait, kFiles}) {
      if (metric != query_.by.first) report.hide_in_table(kProcessMetrics[metric].field);
    }
    if (is_over_time()) report.set_title("cpu_peak_percent", "PEAK%");
    if (is_over_time() || query_.at) report.set_title("time", is_over_time() ? "PEAK AT" : "POLLED");
    report.keep_in_table = {"command", query_.by.metric().field,
                            kProcessMetrics[query_.by.second.value_or(query_.by.first)].field};
    report.last_in_table = {"user", "command", "service", "parents"};
  }

  void add_notes(Report& report, std::span<const FleetHost* const> chosen,
                 std::span<const UsageRow> rows) const {
    note_widening(report, widened_);
    if (is_ranked_by_spikes(rows, query_.by))
      report.notes.emplace_back(
          "The figures are averages, but each command is ranked by whether it had its peak at that time.");
    if (!query_.has_window() && !query_.at) note_trouble(report, chosen, query_.now, Subject::processes);
    if (!was_polled_) {
      report.notes.push_back(nothing_found(query_, chosen));
    } else if (!has_listed_) {
      report.notes.emplace_back(
          "No process table was read then; `hostwalk hosts` and `hostwalk events` say why.");
    } else if (rows.empty()) {
      report.notes.push_back(fmt::format(
          "No command that matches --name {} mattered then; `hostwalk top` has the idle names too.",
          join(query_.names, ", ")));
    } else if (!rows.front().metrics[query_.by.first].value) {
      report.notes.push_back(query_.by.metric().needs_our_agent
                                 ? needs_our_agent(query_.by.name)
                                 : "That figure is not known here; CPU takes two readings of one boot.");
    }
  }

  Fleet& fleet_;
  const Query& query_;
  Ranking ranking_;
  std::set<Attribution> commands_;  ///< which the rows point to
  Resolution widened_ = Resolution::poll;
  bool was_polled_ = false;
  bool has_listed_ = false;
};

}  // namespace

Report ps(Fleet& fleet, const Query& query) { return PsCommand(fleet, query).run(); }

}  // namespace hostwalk::query
