#include "poller/why/lookups.hpp"

#include "common/time_text.hpp"
#include "poller/why/rules.hpp"

namespace hostwalk::why {
namespace {

using query::Subject;

constexpr std::size_t kIoWaitPercent = host_metric_index("iowait_percent");
constexpr std::size_t kStealPercent = host_metric_index("steal_percent");

/// The figure that a finding is about, in a sum of polls: its highest, or else its average.
std::optional<double> figure_in(const Slice& slice, const Finding& finding, bool wants_peak) {
  if (finding.kind == Kind::io || finding.kind == Kind::steal) {
    const std::size_t metric = finding.kind == Kind::steal ? kStealPercent
                               : finding.is_of_pressure    ? host_metric_index("pressure_io_percent")
                                                           : kIoWaitPercent;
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
  fleet_.visit(host_,
               {.window = {picked.since - before, picked.until + after},
                .subject = Subject::everything,
                .may_join = [](UnixTime, UnixTime) { return false; },
                .take = [&](const Slice& slice) { evidence.add(slice); },
                .wants_label = [&](LabelId label) { return std::ranges::binary_search(labels, label); }});
  return evidence;
}

bool Lookups::may_have_begun_earlier(const Evidence& evidence) {
  const std::vector<LabelId> labels = evidence.labels();
  std::optional<Slice> day_before;
  const auto is_higher = [&](const Trace& trace, Rule rule, const auto& average_in) {
    // The first polls of a trace cannot be judged, so it is their level that counts.
    if (std::ssize(trace) <= kPollsForHabit) return false;
    const double level =
        std::min(trace[kPollsForHabit].value, usual_before(trace, evidence.since).value_or(0));
    if (level < rule.rise) return false;
    // Whole days are one row each. A host that is new has only today.
    for (UnixTime day = floor_to(evidence.since, kDay) - kDay;
         (!day_before || day_before->empty()) && day <= evidence.since; day += kDay)
      day_before = fleet_.sum(host_, {day, day + kDay - 1}, Subject::overview,
                              [&](LabelId label) { return std::ranges::binary_search(labels, label); });
    const std::optional<double> average = average_in(*day_before);
    return average && level >= std::max(*average + rule.rise, *average * rule.factor);
  };
  const auto is_name_higher = [&](const Suspect& suspect) {
    return suspect.dimension == kByName && is_higher(suspect.cpu, kCpuRule, [&](const Slice& day) {
             return day.value(day.usage_of(suspect.label), kCpu);
           });
  };
  const auto is_held_back = [&](const Suspect& suspect) {
    return usual_before(suspect.throttled, evidence.since) >= kWaitRule.rise;
  };
  return std::ranges::any_of(evidence.suspects, is_name_higher) ||
         std::ranges::any_of(evidence.suspects, is_held_back) ||
         is_higher(evidence.iowait, kWaitRule,
                   [](const Slice& day) { return day.host_average(kIoWaitPercent); }) ||
         is_higher(evidence.steal, kWaitRule,
                   [](const Slice& day) { return day.host_average(kStealPercent); });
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
