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
  return fleet.sum(host, {asked.since, asked.until}, Subject::everything);
}

/// The findings in the polls that `asked` names, whose sum is `slice`.
std::vector<Finding> examine(Lookups& lookups, Evidence asked, const Slice& slice, const LabelText& text_of,
                             Answer& answer) {
  if (!asked.pick_from(slice, text_of)) return {};
  // Most hosts are calm, so the first look is a short one.
  const std::int64_t for_habit =
      answer.resolution == Resolution::day ? 10 * kDay
      : answer.resolution == Resolution::hour
          ? kDay + 2 * kHour
          : std::max(kHour + kHour / 4, 2 * asked.interval_seconds * kPollsForHabit);
  Evidence evidence = lookups.follow(asked, for_habit, 0);
  std::vector<Finding> findings = apply_rules(evidence);
  const bool looks_far =
      std::ranges::any_of(findings, [](const Finding& each) { return each.episode.began_earlier; }) ||
      lookups.may_have_begun_earlier(evidence);
  if (!findings.empty() || looks_far) {
    evidence = lookups.follow(asked, for_habit + (looks_far ? kDay : 3 * kHour), 4 * kHour);
    findings = apply_rules(evidence);
  }
  const auto lacks_habit = [&](const Trace& trace, Rule rule) {
    return !trace.empty() && !usual_before(trace, evidence.until - 1) &&
           std::ranges::max(trace, {}, &Point::value).value >= rule.rise;
  };
  answer.lacks_habit |= lacks_habit(evidence.busy, kCpuRule) || lacks_habit(evidence.iowait, kWaitRule) ||
                        lacks_habit(evidence.steal, kWaitRule);
  return findings;
}

/// Adds what takes further reads, which are made only for the findings that are left after ranking.
void complete(std::vector<Finding>& findings, Lookups& lookups, const Evidence& asked) {
  for (Finding& finding : findings) {
    const Episode& episode = finding.episode;
    if (finding.kind == Kind::oom) {
      // By the poll that tells of a kill, the victim's memory is free again.
      const std::string victim = finding.subject;
      const auto growth = lookups.growth_until(episode.since - asked.interval_seconds - 1);
      if (victim.empty() || (growth && (growth->who.command == victim || growth->share >= 0.1)))
        blame(finding, growth);
    } else if (finding.kind == Kind::memory || finding.kind == Kind::swap) {
      blame(finding,
            lookups.growth_until(asked.is_moment ? std::min(asked.until, episode.until) : episode.peak_time));
    }
  }
  rank(findings);
  for (Finding& finding : findings) {
    const bool may_recur = finding.kind == Kind::cpu || finding.kind == Kind::io ||
                           finding.kind == Kind::steal || finding.kind == Kind::throttled;
    if (may_recur && !finding.is_saturation && !finding.episode.is_routine)
      finding.recurrence = lookups.recurrence_of(finding);
  }
  std::erase_if(findings, is_daily_cycle);
}

}  // namespace

std::span<const storage::StoredEvent> Inquiry::events_of(const query::FleetHost& host, const Evidence& asked,
                                                         bool was_down) {
  // An outage is known by its start and its end, which may both be far from what was asked about.
  const std::int64_t reach = was_down ? 400 * kDay : kDay;
  if (!events_window_ || events_window_->since > asked.since - reach / 2 ||
      events_window_->until < asked.until + reach / 2) {
    const storage::Window before = events_window_.value_or(storage::Window{asked.since, asked.until});
    events_window_ = {std::min(before.since, asked.since - reach),
                      std::max(before.until, asked.until + reach)};
    events_.clear();
    for (auto& [owner, event] : fleet_.events(hosts_, *events_window_))
      events_[owner].push_back(std::move(event));
  }
  return events_[&host];
}

Answer Inquiry::about(const query::FleetHost& host) {
  const storage::Host& state = host.state();
  Evidence asked;
  asked.is_moment = !question_.window;
  asked.interval_seconds = std::max<std::int64_t>(state.label.interval_ms / 1000, 1);
  Answer answer{.setting = {state.cpus, asked.interval_seconds}};
  Lookups lookups(fleet_, host);
  bool was_down = false;
  const auto look_at = [&](const Evidence& part, const Slice& slice) {
    if (slice.empty()) return;
    answer.time = slice.last_poll;
    answer.has_details |= slice.detailed_cs.has_value();
    const bool has_answered = slice.poll ? answered(slice.poll->status) : slice.listed || slice.cpus;
    was_down |= !has_answered || (state.down_since && state.down_since <= slice.last_poll);
    answer.lacks_cpu |= has_answered && !slice.value(slice.usage_of(kHostTotal), kCpu);
    if (slice.cpus) answer.setting.cpus = slice.cpus;
    std::ranges::move(examine(lookups, part, slice, fleet_.labels(), answer),
                      std::back_inserter(answer.findings));
  };

  if (question_.window) {
    asked.since = question_.window->since;
    asked.until = std::min(question_.window->until, state.last_poll);
    // A day at a time, so that memory does not grow with the window.
    Evidence part = asked;
    for (part.since = std::max(asked.since, fleet_.first_poll().value_or(0)); part.since <= asked.until;
         part.since = part.until + 1) {
      part.until = std::min(floor_to(part.since, kDay) + kDay - 1, asked.until);
      // Rollups that fit into the window do not show that their polls have expired.
      if (const auto first = fleet_.moment(host, part.since, Subject::times))
        answer.resolution = std::max(answer.resolution, first->resolution);
      look_at(part, fleet_.sum(host, {part.since, part.until}, Subject::everything, {}, &answer.resolution));
    }
  } else {
    const Slice slice = slice_at(fleet_, host, question_.at, asked);
    answer.resolution = slice.resolution;
    look_at(asked, slice);
    // An expired hour may hold several incidents, and that of the very moment comes first.
    for (Finding& finding : answer.findings) {
      const bool is_elsewhere = question_.at < finding.episode.since ||
                                question_.at > finding.episode.until + asked.interval_seconds;
      if (question_.at && slice.resolution != Resolution::poll && is_elsewhere) finding.weight /= 100;
    }
  }
  if (!answer.time) return answer;
  if (asked.until - asked.since <= kDay) answer.setting.day = asked.until;
  std::ranges::move(findings_from_events(events_of(host, asked, was_down), asked, state.last_poll),
                    std::back_inserter(answer.findings));
  complete(answer.findings, lookups, asked);
  return answer;
}

std::string explain_alert(storage::Connection& db, const storage::Host& host) {
  constexpr std::size_t kMostFindings = 2;
  query::Fleet fleet(db, host);
  const std::array hosts{&fleet.hosts().front()};
  const Answer answer = Inquiry(fleet, hosts, {}).about(*hosts.front());
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < std::min(kMostFindings, answer.findings.size()); ++i)
    texts.push_back(describe(answer.findings[i], answer.setting));
  return texts.empty() ? "" : "; why: " + join(texts, " ");
}

}  // namespace hostwalk::why
