#include "common/text.hpp"
#include "common/time_text.hpp"
#include "poller/query/commands.hpp"
#include "poller/why/inquiry.hpp"

namespace hostwalk::query {
namespace {

std::vector<Cell> cells_of(const FleetHost& host, const why::Answer& answer, const why::Finding& finding,
                           bool over_window) {
  const why::Episode& episode = finding.episode;
  return {over_window ? episode.peak_time : answer.time,
          host.name(),
          to_text(finding.kind),
          text_or_unknown(finding.subject),
          describe(finding, answer.setting),
          episode.since,
          finding.kind == why::Kind::reboot ? Cell() : Cell(episode.value),
          episode.usual,
          episode.is_open ? Cell() : Cell(episode.until)};
}

std::string nothing_unusual(const Query& query, std::size_t hosts) {
  const std::string where = hosts > 1 ? " on " + counted(hosts, "host") : "";
  if (query.has_window()) return fmt::format("Nothing unusual{} in that window.", where);
  return fmt::format("Nothing unusual{} at {}. To look at the time around it, give --since and --until.",
                     where, query.at ? format_local(*query.at) : "the latest poll");
}

}  // namespace

Report findings(Fleet& fleet, const Query& query) {
  Report report{{{"time", Unit::time},
                 {"host", Unit::text, "HOST"},
                 {"kind", Unit::text, "KIND"},
                 {"subject"},
                 {"text", Unit::text, "FINDING"},
                 {"since", Unit::time},
                 {"value", Unit::number},
                 {"usual", Unit::number},
                 {"until", Unit::time}}};
  report.prose = "text";
  const auto chosen = fleet.select_for_time(query, report);
  if (chosen.size() == 1) report.hide_in_table("host");
  const bool is_latest = !query.at && !query.has_window();
  const why::Question question{query.at,
                               query.has_window() ? std::optional(query.window(kHour)) : std::nullopt};

  std::vector<std::pair<double, std::vector<Cell>>> rows;
  HostsWithNote not_polled, no_longer_polled, without_habit, without_cpu, without_details;
  std::size_t judged = 0;
  auto widened = Resolution::poll;
  for (const FleetHost* host : chosen) {
    // What an old poll shows is not what is going on now.
    if (is_latest && !staleness(host->state(), query.now).empty()) continue;
    const why::Answer answer = why::inquire(fleet, *host, question);
    not_polled.add_if(!answer.time, *host);
    const storage::Host& state = host->state();
    no_longer_polled.add_if(
        question.window && answer.time && !state.retired_at &&
            std::min(question.window->until, query.now) - state.last_poll > state.longest_usual_gap(),
        *host);
    without_habit.add_if(answer.lacks_habit, *host);
    without_cpu.add_if(answer.lacks_cpu, *host);
    const auto is_about_processes = [](const why::Finding& each) {
      return each.kind == why::Kind::cpu || each.kind == why::Kind::io || each.kind == why::Kind::memory ||
             each.kind == why::Kind::swap;
    };
    const bool is_stock = !answer.has_details && host->state().source != "hostwalk";
    without_details.add_if(
        answer.time && is_stock &&
            (chosen.size() == 1 || std::ranges::any_of(answer.findings, is_about_processes)),
        *host);
    judged += answer.is_judged ? 1 : 0;
    widened = std::max(widened, answer.resolution);
    for (const why::Finding& finding : answer.findings)
      rows.emplace_back(finding.weight, cells_of(*host, answer, finding, query.has_window()));
    fleet.allow_points(rows.size());
  }
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.first; });
  if (query.has_limit && query.limit > 0 && rows.size() > query.limit) rows.resize(query.limit);
  for (auto& [weight, cells] : rows) report.rows.push_back(std::move(cells));

  if (rows.empty() && judged > 0) report.notes.push_back(nothing_unusual(query, judged));
  if (not_polled.count() == chosen.size() && !chosen.empty()) {
    report.notes.push_back(nothing_found(query, chosen));
  } else {
    not_polled.note(report, "no poll covers that time, so nothing is known.");
  }
  no_longer_polled.note(report,
                        "the polls end long before the window does, so the rest of it cannot be judged; "
                        "`hostwalk hosts` gives the last poll.");
  without_habit.note(report, fmt::format("the first readings cannot be judged, as it takes {} earlier "
                                         "readings to tell what is unusual; `hostwalk top` shows what ran.",
                                         why::kPollsForHabit));
  without_cpu.note(report,
                   "the total CPU of its processes was not measured then; `hostwalk hosts` and `hostwalk "
                   "events` may say why.");
  without_details.note(report,
                       "on Linux, hostwalk-agent would add users, services, short-lived processes, who did "
                       "the I/O, throttling, pressure and OOM kills.");
  if (widened != Resolution::poll) {
    report.notes.push_back(
        fmt::format("The polls of that time have expired, so this is from {} averages and peaks, and short "
                    "or small incidents may be missed.",
                    widened == Resolution::hour ? "hourly" : "daily"));
  }
  // These come last, as the API's header of notes may not have room for all.
  if (is_latest) note_trouble(report, chosen, query.now, Subject::host);
  return report;
}

}  // namespace hostwalk::query
