#include "poller/why/episodes.hpp"

#include <set>

#include "model/slice.hpp"

namespace hostwalk::why {
namespace {

/// A job may pause for this many polls and still be one episode.
constexpr int kMostPollsInDip = 2;
/// A figure that is noisy must stand out from its noise: by this many times the distance from its median to
/// its upper quartile. For normal noise, that is four standard deviations.
constexpr double kSpreadsToStandOut = 6;

struct Habit {
  double median = 0;
  double spread = 0;
};

/// The last hour of `points`, which all lie before `time`. It is empty if there are too few for a habit.
std::span<const Point> points_of_habit(std::span<const Point> points, UnixTime time) {
  // At an interval of a second, the hour would be thousands of points at every step.
  constexpr std::size_t kMostPoints = 360;
  std::size_t count = 0;
  int polls = 0;
  for (auto point = points.rbegin(); point != points.rend() && count < kMostPoints; ++point, ++count) {
    if (polls >= kPollsForHabit && point->until <= time - kHour) break;
    polls += point->polls;
  }
  return points.last(polls < kPollsForHabit ? 0 : count);
}

/// Nothing if its median is above `highest_median`, which is much quicker to tell than the median itself.
std::optional<Habit> habit_of(std::span<const Point> earlier, UnixTime time,
                              double highest_median = HUGE_VAL) {
  const std::span<const Point> points = points_of_habit(earlier, time);
  const auto low_enough =
      std::ranges::count_if(points, [&](const Point& point) { return point.value <= highest_median; });
  if (points.empty() || low_enough <= (std::ssize(points) - 1) / 2) return std::nullopt;
  std::vector<double> values(points.size());
  std::ranges::transform(points, values.begin(), &Point::value);
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  const auto upper = values.begin() + (std::ssize(values) - 1) * 3 / 4;
  std::ranges::nth_element(values, upper);
  std::nth_element(values.begin(), middle, upper);
  return Habit{*middle, *upper - *middle};
}

/// The end of the run that starts at `first`, in which all points but short dips reach `least`.
std::size_t end_of_run(const Trace& trace, std::size_t first, double least) {
  std::size_t end = first + 1;
  int polls_in_dip = 0;
  for (std::size_t i = end; i < trace.size() && polls_in_dip <= kMostPollsInDip; ++i) {
    if (trace[i].since - trace[i - 1].until > kHour) break;  // nothing is known of the time between
    polls_in_dip = trace[i].value >= least ? 0 : polls_in_dip + trace[i].polls;
    if (polls_in_dip == 0) end = i + 1;
  }
  return end;
}

Episode episode_of(const Trace& trace, std::size_t first, std::size_t end) {
  Episode episode{.since = trace[first].since,
                  .until = trace[end - 1].until,
                  .peak = -1,
                  .began_earlier = first == 0,
                  .is_open = end == trace.size()};
  for (const Point& point : std::span(trace).subspan(first, end - first)) {
    episode.polls += point.polls;
    if (point.value <= episode.peak) continue;
    episode.peak = point.value;
    episode.peak_time = point.until;
  }
  episode.value = average_during(trace, episode).value_or(episode.peak);
  return episode;
}

/// As the episodes of a job that cron starts every hour, or more often.
bool is_routine(const Episode& episode, std::span<const Episode> all) {
  constexpr std::size_t kOtherHours = 3;
  constexpr std::int64_t kHoursAround = 4;
  std::set<std::int64_t> hours;
  const auto near =
      std::ranges::lower_bound(all, episode.since - (kHoursAround + 1) * kHour, {}, &Episode::since);
  for (const Episode& other : std::span(near, all.end())) {
    const std::int64_t hours_away = std::llround(static_cast<double>(other.since - episode.since) / kHour);
    if (hours_away > kHoursAround || hours.size() >= kOtherHours) break;
    const bool is_alike = other.peak >= episode.peak / 2 && other.polls * 3 >= episode.polls;
    if (is_alike && hours_away != 0 && std::abs(hours_away) <= kHoursAround) hours.insert(hours_away);
  }
  return hours.size() >= kOtherHours;
}

}  // namespace

std::vector<Episode> find_episodes(const Trace& trace, Rule rule) {
  std::vector<Episode> episodes;
  if (std::ranges::none_of(trace, [&](const Point& point) { return point.value >= rule.rise; }))
    return episodes;
  Trace calm;
  calm.reserve(trace.size());
  double lowest = HUGE_VAL;  // no habit is below it, which saves working most of them out
  const auto threshold_for = [&](const Habit& habit) {
    return std::max({habit.median + rule.rise, habit.median * rule.factor,
                     habit.median + kSpreadsToStandOut * habit.spread});
  };
  for (std::size_t i = 0; i < trace.size();) {
    const Point& point = trace[i];
    constexpr double kRounding = 1e-6;
    const double highest_median = std::min(point.value - rule.rise, point.value / rule.factor) + kRounding;
    const auto habit = lowest <= highest_median ? habit_of(calm, point.since, highest_median) : std::nullopt;
    if (!habit || point.value < threshold_for(*habit)) {
      lowest = std::min(lowest, point.value);
      calm.push_back(point);
      ++i;
      continue;
    }
    // It goes on while it keeps half of the rise that it took to begin.
    const std::size_t end = end_of_run(trace, i, (habit->median + threshold_for(*habit)) / 2);
    episodes.emplace_back(episode_of(trace, i, end)).usual = habit->median;
    i = end;
  }
  for (Episode& episode : episodes) episode.is_routine = is_routine(episode, episodes);
  return episodes;
}

std::vector<Episode> find_stretches(const Trace& trace, double limit) {
  std::vector<Episode> stretches;
  for (std::size_t i = 0; i < trace.size();) {
    if (trace[i].value < limit) {
      ++i;
      continue;
    }
    const std::size_t end = end_of_run(trace, i, limit);
    stretches.emplace_back(episode_of(trace, i, end)).usual = usual_before(trace, trace[i].since);
    i = end;
  }
  return stretches;
}

std::optional<double> usual_before(const Trace& trace, UnixTime time) {
  const auto end = std::ranges::upper_bound(trace, time, {}, &Point::until);
  const auto habit = habit_of({trace.begin(), end}, time);
  return habit ? std::optional(habit->median) : std::nullopt;
}

std::optional<double> average_during(const Trace& trace, const Episode& episode) {
  double sum = 0;
  std::int64_t seconds = 0;
  for (auto point = std::ranges::upper_bound(trace, episode.since, {}, &Point::until);
       point != trace.end() && point->since < episode.until; ++point) {
    const std::int64_t shared = std::min(point->until, episode.until) - std::max(point->since, episode.since);
    sum += point->value * static_cast<double>(shared);
    seconds += shared;
  }
  return divide_if_known(sum, seconds);
}

std::optional<double> excess_during(const Trace& trace, const Episode& episode) {
  const auto during = average_during(trace, episode);
  return during ? std::optional(*during - usual_before(trace, episode.since).value_or(0)) : std::nullopt;
}

}  // namespace hostwalk::why
