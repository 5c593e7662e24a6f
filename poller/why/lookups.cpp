#include "poller/why/lookups.hpp"

#include "common/time_text.hpp"
#include "poller/why/rules.hpp"

namespace hostwalk::why {
namespace {

using query::Subject;

/// The figure that a finding is about, in a sum of polls: its highest, or else its average.
std::optional<double> figure_in(const Slice& slice, const Finding& finding, bool wants_peak) {
  if (finding.kind == Kind::io || finding.kind == Kind::steal) {
    const std::size_t metric = finding.kind == Kind::steal ? kSteal
                               : finding.is_of_pressure    ? kIoPressure
                                                           : kIoWait;
    return wants_peak ? slice.host_peak(metric) : slice.host_average(metric);
  }
  const std::size_t metric = finding.kind == Kind::cpu ? kCpu : kThrottled;
  const Usage* const usage = slice.find(finding.label, finding.dimension);
  if (usage != nullptr) return wants_peak ? slice.peak(*usage, metric) : slice.value(*usage, metric);
  const bool would_be_there =
      is_detail_counter(finding.dimension, metric) ? slice.detailed_cs > 0 : slice.listed;
  return would_be_there && finding.label != kHostTotal ? std::optional(0.0) : std::nullopt;
}

}  // namespace

Evidence Lookups::follow(const Evidence& picked, std::int64_t before, std::int64_t after) {
  Evidence evidence = picked;
  const std::vector<LabelId> labels = picked.labels();
  std::vector<Poll> out_of_order;  // as those of several files may be
  const auto take_poll = [&](Poll& poll) {
    host_.parts.size() > 1 ? out_of_order.push_back(std::move(poll)) : evidence.add(poll);
  };
  fleet_.visit(host_,
               {.window = {picked.since - before, picked.until + after},
                .subject = Subject::everything,
                .may_join = [](UnixTime, UnixTime) { return false; },
                .take = [&](const Slice& expired) { evidence.add(expired); },
                .wants_label = [&](LabelId label) { return std::ranges::binary_search(labels, label); },
                .take_poll = take_poll});
  std::ranges::stable_sort(out_of_order, {}, &Poll::time);
  for (const Poll& poll : out_of_order) evidence.add(poll);
  return evidence;
}

OptionalInt Lookups::lookback_for_earlier_rise(const Evidence& evidence) {
  // Each is a would-be finding, whose `value` is the level that its figure has had from the start.
  std::vector<std::pair<Finding, Rule>> high;
  const auto add_if_high = [&](const Trace& trace, Rule rule, Finding finding) {
    if (std::ssize(trace) <= kPollsForHabit || trace.back().value < rule.rise / 2) return;
    finding.episode.value = usual_before(trace, trace[kPollsForHabit].until).value_or(0);
    finding.episode.value = std::max(finding.episode.value, usual_before(trace, evidence.since).value_or(0));
    if (finding.episode.value >= rule.rise) high.emplace_back(std::move(finding), rule);
  };
  for (const Suspect& suspect : evidence.suspects) {
    add_if_high(suspect.cpu, kCpuRule,
                {.kind = Kind::cpu, .dimension = suspect.dimension, .label = suspect.label});
    add_if_high(suspect.throttled, kWaitRule,
                {.kind = Kind::throttled, .dimension = kByService, .label = suspect.label});
  }
  add_if_high(evidence.iowait, kWaitRule, {.kind = Kind::io});
  add_if_high(evidence.io_pressure, kIoPressureRule, {.kind = Kind::io, .is_of_pressure = true});
  add_if_high(evidence.steal, kWaitRule, {.kind = Kind::steal});
  if (high.empty()) return std::nullopt;

  // A whole hour is one row, so a few of them are cheap to try.
  const std::vector<LabelId> labels = evidence.labels();
  const auto hour_from = [&](UnixTime time) {
    const UnixTime start = floor_to(time, kHour);
    return fleet_.sum(host_, {start, start + kHour - 1}, Subject::everything,
                      [&](LabelId label) { return std::ranges::binary_search(labels, label); });
  };
  OptionalInt hour_tried;
  for (const std::int64_t hours : {2, 5, 25}) {
    const UnixTime time = std::max(evidence.since - hours * kHour, fleet_.first_poll().value_or(0));
    if (std::exchange(hour_tried, floor_to(time, kHour)) == floor_to(time, kHour)) break;
    Slice then = hour_from(time);
    // The host may be newer than that.
    if (then.empty())
      then = hour_from(
          fleet_.sum(host_, {floor_to(time, kDay), floor_to(evidence.since, kDay) + kDay - 1}, Subject::times)
              .first_poll);
    for (const auto& [finding, rule] : high) {
      const double before =
          then.empty()
              ? HUGE_VAL
              : figure_in(then, finding, false).value_or(finding.kind == Kind::throttled ? 0 : HUGE_VAL);
      // The rise may lie within that hour, so half of it is enough.
      if (finding.episode.value >= std::max(before + rule.rise / 2, before * rule.factor))
        return (hours + 1) * kHour;
    }
  }
  return std::nullopt;
}

std::optional<Growth> Lookups::growth_until(UnixTime time) {
  constexpr double kPointsLower = 10;
  constexpr std::int64_t kFarthestBack = 16 * kDay;
  const auto later = fleet_.moment(host_, time, Subject::all_processes);
  if (!later) return std::nullopt;
  const auto used_in = [](const Slice& slice) { return used_percent(memory_of(slice.fullest)); };
  const double used = used_in(*later).value_or(0);
  std::optional<Slice> lowest;
  // The steps grow by half, so a leak of a minute and one of a week both take a few reads.
  for (std::int64_t back = std::max<std::int64_t>(host_.state().label.interval_ms / 1000, 1);
       back <= kFarthestBack; back += (back + 1) / 2) {
    auto earlier = fleet_.moment(host_, later->first_poll - back, Subject::all_processes);
    if (!earlier || !earlier->listed || !used_in(*earlier)) continue;
    if (!lowest || used_in(*earlier) <= used_in(*lowest)) lowest = std::move(earlier);
    if (used_in(*lowest) <= used - kPointsLower) break;
  }
  return lowest ? find_growth(*lowest, *later, fleet_.labels()) : std::nullopt;
}

Recurrence Lookups::recurrence_of(const Finding& finding) {
  constexpr int kDaysBack = 7;
  constexpr std::int64_t kLeeway = kHour / 4;
  const Episode& episode = finding.episode;
  const bool is_short = episode.until - episode.since <= 2 * kHour;
  Recurrence recurrence;
  for (int days = 1; days <= kDaysBack && episode.until - episode.since < kDay; ++days) {
    // Jobs follow the local clock.
    const std::int64_t shift =
        days * kDay + utc_offset(episode.since - days * kDay) - utc_offset(episode.since);
    auto widened = Resolution::poll;
    const Slice then = fleet_.sum(
        host_, {episode.since - shift - kLeeway, episode.until - shift + kLeeway}, Subject::everything,
        [&](LabelId label) { return label == finding.label || label == kHostTotal; }, &widened);
    const auto figure =
        then.empty() || widened == Resolution::day ? std::nullopt : figure_in(then, finding, is_short);
    if (!figure) continue;
    ++recurrence.days_known;
    if (*figure >= episode.value - episode.excess() / 2) ++recurrence.days_with_it;
  }
  return recurrence;
}

}  // namespace hostwalk::why
