#pragma once

#include <span>
#include <vector>

#include "common/optional_int.hpp"

/// Finding the times in which one figure was above its habit. No I/O and no clock. docs/why.md states the
/// rules for users.
namespace hostwalk::why {

/// A figure in the time after `since`, up to `until`.
struct Point {
  UnixTime since = 0, until = 0;
  double value = 0;
  int polls = 1;  ///< how many it counts for; a part of an expired hour counts for several
};

/// In the order of time. Where the figure is unknown, there is no point.
using Trace = std::vector<Point>;

/// How many polls it takes to know a habit.
inline constexpr int kPollsForHabit = 10;

/// How far above its habit a figure must be.
struct Rule {
  double rise = 0;
  double factor = 1;
};

struct Episode {
  UnixTime since = 0, until = 0;
  double value = 0;  ///< its average
  double peak = 0;
  UnixTime peak_time = 0;
  std::optional<double> usual;
  int polls = 0;
  bool is_routine = false;     ///< the like of it comes hour after hour
  bool began_earlier = false;  ///< it lasts from the start of the trace
  bool is_open = false;        ///< it lasts to the end of the trace

  double excess() const { return value - usual.value_or(0); }
  bool overlaps(const Episode& other) const { return since < other.until && other.since < until; }
};

/// Each stretch in which the figure was above what it usually was in the hour before. That hour leaves out
/// earlier episodes, so trouble does not become the habit by lasting.
std::vector<Episode> find_episodes(const Trace& trace, Rule rule);

/// Each stretch in which the figure was at `limit` or above, whatever its habit.
std::vector<Episode> find_stretches(const Trace& trace, double limit);

/// The median of the hour before `time`, or of the ten polls before if those are more.
std::optional<double> usual_before(const Trace& trace, UnixTime time);

/// The average during an episode of another figure.
std::optional<double> average_during(const Trace& trace, const Episode& episode);

/// How far that is above the figure's own habit.
std::optional<double> excess_during(const Trace& trace, const Episode& episode);

}  // namespace hostwalk::why
