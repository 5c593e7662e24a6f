#include "poller/why/inquiry.hpp"

#include "common/text.hpp"
#include "poller/why/event_rules.hpp"
#include "poller/why/lookups.hpp"
#include "poller/why/rules.hpp"

namespace hostwalk::why {
namespace {

using query::Subject;

/// The polls of a moment. With a stock agent, the host's figures and the processes' may be of different
/// polls.
Slice slice_at(query::Fleet& fleet, const query::FleetHost& host, OptionalInt time, Evidence& asked) {
  Slice slice = fleet.moment(host, time, Subject::everything).value_or(Slice());
  if (slice.empty()) return slice;
  asked.since = slice.first_poll;
  asked.until = time ? slice.last_poll : std::max(slice.last_poll, host.state().last_poll);
  if (time && slice.poll && slice.first_poll - *time > asked.interval_seconds) asked.since = *time;
  if (asked.since == slice.first_poll && asked.until == slice.last_poll) return slice;
  slice = fleet.sum(host, {asked.since, asked.until}, Subject::everything);
  slice.resolution = Resolution::poll;  // also where those polls were read as one rollup
  return slice;
}

/// The findings in the polls that `asked` names, whose sum is `slice`.
std::vector<Finding> examine(Lookups& lookups, Evidence asked, const Slice& slice, Resolution resolution,
                             const LabelText& text_of, Answer& answer) {
  const bool knows_cpu = slice.value(slice.usage_of(kHostTotal), kCpu) || slice.host_cpu_percent();
  if (!asked.pick_from(slice, text_of)) {
    answer.is_judged |= knows_cpu;
    return {};
  }
  // Most hosts are calm, so the first look is a short one.
  const std::int64_t for_habit =
      resolution == Resolution::day ? 10 * kDay
      : resolution == Resolution::hour
          ? kDay + 2 * kHour
          : std::max(kHour + kHour / 4, 2 * asked.interval_seconds * kPollsForHabit);
  Evidence evidence = lookups.follow(asked, for_habit, 0);
  std::vector<Finding> findings = apply_rules(evidence);
  const bool began_earlier =
      std::ranges::any_of(findings, [](const Finding& each) { return each.episode.began_earlier; });
  const OptionalInt lower_at =
      began_earlier ? OptionalInt(kDay) : lookups.lookback_for_earlier_rise(evidence);
  if (!findings.empty() || lower_at) {
    // Four hours on either side show when it ended, and whether it is routine.
    evidence = lookups.follow(asked, for_habit + std::max(lower_at.value_or(0), 3 * kHour), 4 * kHour);
    findings = apply_rules(evidence);
  }
  bool lacks_habit_at_end = false;
  for (const auto& [trace, rule] :
       {std::pair(&evidence.busy, kCpuRule), {&evidence.iowait, kWaitRule}, {&evidence.steal, kWaitRule}}) {
    for (const Point& point : *trace) {
      if (point.until > evidence.until || usual_before(*trace, point.since)) break;
      if (point.until < evidence.since || point.value < rule.rise) continue;
      answer.lacks_habit = true;
      lacks_habit_at_end |= !usual_before(*trace, evidence.until - 1);
    }
  }
  answer.is_judged |= knows_cpu && !lacks_habit_at_end;
  return findings;
}

/// Adds what takes further reads, and ranks the findings.
void complete(std::vector<Finding>& findings, Lookups& lookups, const Evidence& asked) {
  // Finding what grew takes many reads, so a long window keeps only its weightiest shortages.
  constexpr int kMostShortages = 20;
  std::ranges::stable_sort(findings, std::greater(), &Finding::weight);
  std::map<Kind, int> shortages;
  std::vector<Finding> kept;
  for (Finding& finding : findings) {
    const Episode& episode = finding.episode;
    const bool is_shortage = finding.kind == Kind::memory || finding.kind == Kind::swap;
    if (is_shortage && ++shortages[finding.kind] > kMostShortages) continue;
    if (is_shortage)
      blame(finding,
            lookups.growth_until(asked.is_moment ? std::min(asked.until, episode.until) : episode.peak_time));
    // By the poll that tells of a kill, the victim's memory is free again.
    if (finding.kind == Kind::oom && ++shortages[finding.kind] <= kMostShortages)
      blame_for_kill(finding, lookups.growth_until(episode.since - asked.interval_seconds - 1));
    kept.push_back(std::move(finding));
  }
  findings = std::move(kept);
  rank(findings);
  for (Finding& finding : findings) {
    const bool may_recur = finding.kind == Kind::cpu || finding.kind == Kind::io ||
                           finding.kind == Kind::steal || finding.kind == Kind::throttled;
    if (may_recur && !finding.is_only_saturation && !finding.episode.is_routine)
      finding.recurrence = lookups.recurrence_of(finding);
  }
  std::erase_if(findings, is_daily_cycle);
}

}  // namespace

Answer inquire(query::Fleet& fleet, const query::FleetHost& host, const Question& question) {
  const storage::Host& state = host.state();
  Evidence asked;
  asked.is_moment = !question.window;
  asked.interval_seconds = std::max<std::int64_t>(state.label.interval_ms / 1000, 1);
  Answer answer{.setting = {state.cpus, asked.interval_seconds}};
  Lookups lookups(fleet, host);
  const auto look_at = [&](const Evidence& part, const Slice& slice, Resolution resolution) {
    if (slice.empty()) return;
    answer.resolution = std::max(answer.resolution, resolution);
    answer.time = slice.last_poll;
    answer.has_details |= slice.detailed_cs.has_value();
    const bool has_answered = slice.poll ? answered(slice.poll->status) : slice.listed || slice.cpus;
    answer.lacks_cpu |= has_answered && !slice.value(slice.usage_of(kHostTotal), kCpu);
    if (slice.cpus) answer.setting.cpus = slice.cpus;
    std::ranges::move(examine(lookups, part, slice, resolution, fleet.labels(), answer),
                      std::back_inserter(answer.findings));
  };

  if (question.window) {
    asked.since = question.window->since;
    asked.until = std::min(question.window->until, state.last_poll);
    // A day at a time, so that memory does not grow with the window.
    Evidence part = asked;
    for (part.since = std::max(asked.since, fleet.first_poll().value_or(0)); part.since <= asked.until;
         part.since = part.until + 1) {
      part.until = std::min(floor_to(part.since, kDay) + kDay - 1, asked.until);
      auto resolution = Resolution::poll;
      const Slice sum = fleet.sum(host, {part.since, part.until}, Subject::everything, {}, &resolution);
      // Rollups that fit into the window do not show that their polls have expired.
      if (const auto first = sum.empty() ? std::nullopt : fleet.moment(host, sum.first_poll, Subject::times))
        resolution = std::max(resolution, first->resolution);
      look_at(part, sum, resolution);
    }
  } else {
    const Slice slice = slice_at(fleet, host, question.at, asked);
    look_at(asked, slice, slice.resolution);
    // An expired hour may hold several incidents, and that of the very moment comes first.
    for (Finding& finding : answer.findings) {
      const bool is_elsewhere =
          question.at < finding.episode.since || question.at > finding.episode.until + asked.interval_seconds;
      if (question.at && slice.resolution != Resolution::poll && is_elsewhere) finding.weight /= 100;
    }
  }
  if (!answer.time) return answer;
  if (asked.until - asked.since <= kDay) answer.setting.day = asked.until;
  const auto events = fleet.events_around(host, {asked.since - kEventsCountSeconds, asked.until});
  std::ranges::move(findings_from_events(events, asked, state.last_poll),
                    std::back_inserter(answer.findings));
  complete(answer.findings, lookups, asked);
  return answer;
}

std::string explain_alert(storage::Connection& db, const storage::Host& host, std::string_view topic) {
  constexpr std::size_t kMostFindings = 2;
  query::Fleet fleet(db, host);
  Answer answer = inquire(fleet, fleet.hosts().front(), {});
  std::erase_if(answer.findings, [&](const Finding& each) {
    // Only writing fills a disk, and a disk that is only filling slows nothing down.
    return topic == "disk" ? each.kind != Kind::disk && each.kind != Kind::io
                           : each.kind == Kind::disk && each.disk->full_in_seconds > 0;
  });
  std::ranges::stable_partition(answer.findings,
                                [&](const Finding& each) { return to_text(each.kind) == topic; });
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < std::min(kMostFindings, answer.findings.size()); ++i)
    texts.push_back(describe(answer.findings[i], answer.setting));
  return texts.empty() ? "" : "; why: " + join(texts, " ");
}

}  // namespace hostwalk::why
