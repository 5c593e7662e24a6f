#include "common/text.hpp"
#include "poller/query/commands.hpp"
#include "poller/query/growth.hpp"
#include "poller/query/usage_rows.hpp"

namespace hostwalk::query {
namespace {

/// Keeps the rows that can still make the top, so that memory does not grow with the fleet.
class Ranking {
 public:
  Ranking(const Fleet& fleet, const Query& query) : fleet_(fleet), query_(query) {}

  void add(LabelId name, const UsageRow& row) {
    if (query_.fleet) {
      const auto [place, is_new] = places_.try_emplace(name, rows_.size());
      if (!is_new) {
        rows_[place->second].add(row);
        return;
      }
    }
    rows_.push_back(row);
    fleet_.allow_points(rows_.size());
    constexpr std::size_t kSlack = 1000;
    if (!query_.fleet && query_.limit > 0 && rows_.size() > kSlack &&
        rows_.size() - kSlack > query_.limit * 2)
      cut();
  }

  std::vector<UsageRow>& cut() {
    // Memory decides between equals, or CPU where the order is by memory.
    const std::size_t second = !query_.by_growth && query_.by == kMem ? kCpu : kMem;
    const auto merit = [&](const UsageRow& row) {
      return std::pair(query_.by_growth ? std::optional<double>(row.growth) : row.metrics[query_.by].rank,
                       row.metrics[second].rank);
    };
    const std::size_t keep = query_.limit == 0 ? rows_.size() : std::min(query_.limit, rows_.size());
    std::ranges::partial_sort(rows_, rows_.begin() + static_cast<std::ptrdiff_t>(keep),
                              [&](const UsageRow& a, const UsageRow& b) {
                                if (const auto of_a = merit(a), of_b = merit(b); of_a != of_b)
                                  return of_a > of_b;
                                return std::tie(*a.name, a.host) < std::tie(*b.name, b.host);
                              });
    rows_.resize(keep);
    return rows_;
  }

 private:
  const Fleet& fleet_;
  const Query& query_;
  std::vector<UsageRow> rows_;
  std::unordered_map<LabelId, std::size_t> places_;
};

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
    const UsageFields fields(leading_fields);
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
    if (query_.at && !query_.fleet && (widened_ == Resolution::poll || is_ranked_by_spikes(rows)))
      report.set_title(is_ranked_by_spikes(rows) ? "cpu_peak_time" : "time",
                       is_ranked_by_spikes(rows) ? "PEAK AT" : "POLLED");
    if (!chosen.empty()) add_notes(report, chosen, rows);
    return report;
  }

 private:
  bool is_latest() const { return !over_window_ && !query_.at; }

  bool is_ranked_by_spikes(std::span<const UsageRow> rows) const {
    return std::ranges::any_of(rows, [&](const UsageRow& row) {
      return row.metrics[query_.by].rank != row.metrics[query_.by].value;
    });
  }

  void add_host(const FleetHost& host) {
    const Slice sum =
        over_window_
            ? fleet_.sum(host, window_, {}, &widened_)
            : fleet_.moment(host, query_.at, query_.busy ? Subject::busy_processes : Subject::processes)
                  .value_or(Slice());
    if (sum.empty()) return;
    if (!over_window_) widened_ = std::max(widened_, sum.resolution);
    reaches_back_ |= over_window_ &&
                     sum.measured_cs / 100 > sum.last_poll - window_.since + host.state().longest_usual_gap();
    was_polled_ = true;
    has_listed_ |= !sum.names().empty();
    const auto growth =
        query_.by_growth ? memory_growth(fleet_, host, sum) : std::map<LabelId, std::int64_t>();
    for (const Usage& usage : sum.names()) {
      if (usage.label == kHostTotal || !usage.ran() || (query_.busy && usage.tallies[kCpu].total == 0))
        continue;
      UsageRow row{&host, &fleet_.label(usage.label), sum.last_poll};
      if (!query_.wants_name(*row.name)) continue;
      row.show(sum, usage, query_.at);
      if (const auto grown = growth.find(usage.label); grown != growth.end()) row.growth = grown->second;
      ranking_.add(usage.label, row);
    }
  }

  void add_notes(Report& report, std::span<const FleetHost* const> chosen,
                 std::span<const UsageRow> rows) const {
    note_widening(report, widened_);
    if (is_ranked_by_spikes(rows))
      report.notes.emplace_back(
          "The figures are averages, but each name is ranked by whether it had its peak at that time.");
    if (reaches_back_ && widened_ == Resolution::poll)
      report.notes.emplace_back(
          "The first poll after a gap covers all of it, so these averages reach back before --since.");
    if (is_latest()) note_trouble(report, chosen, query_.now, Subject::processes);
    if (const std::string note = why_no_ranking(chosen, rows); !note.empty()) report.notes.push_back(note);
  }

  std::string why_no_ranking(std::span<const FleetHost* const> chosen, std::span<const UsageRow> rows) const {
    if (!was_polled_) return nothing_found(query_, chosen);
    if (!has_listed_)
      return "No process table was read then; `hostwalk hosts` and `hostwalk events` say why.";
    if (rows.empty() && query_.busy)
      return "No such process is known to have used CPU then; leave out --busy to see the idle ones.";
    if (rows.empty())
      return fmt::format("No process matches --name {}; leave it out to see all names.",
                         join(query_.names, ", "));
    if (query_.by_growth)
      return rows.front().growth ? "" : "Growth needs at least three polls, spread over the window.";
    if (rows.front().metrics[query_.by].value) return "";
    if (query_.by == kCpu)
      return "CPU is not known here: it takes two readings of one boot, 32 s apart on stock snmpd. Poll "
             "again.";
    const Metric& metric = kProcessMetrics[query_.by];
    return metric.needs_our_agent ? fmt::format(
                                        "{} is not known here: it needs hostwalk-agent on the host, and both "
                                        "that and the poller must be recent.",
                                        metric.field)
                                  : "";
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
};

}  // namespace

Report top(Fleet& fleet, const Query& query) { return TopCommand(fleet, query).run(); }

}  // namespace hostwalk::query
