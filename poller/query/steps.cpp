#include "poller/query/steps.hpp"

#include <map>

#include "common/time_text.hpp"

namespace hostwalk::query {
namespace {

constexpr std::size_t kMostSteps = 1'000'000;

using TakeRow = std::function<void(Slice&)>;

/// Slices come nearly in order. They are held back until no earlier one can follow.
Resolution read_polls(Fleet& fleet, const FleetHost& host, const Timeline& timeline,
                      const TakeRow& take_row) {
  std::vector<Slice> waiting;
  const auto hand_over_before = [&](UnixTime time) {
    std::ranges::stable_sort(waiting, {}, &Slice::time);
    // One file may be a copy of another.
    if (host.parts.size() > 1) {
      const auto copies =
          std::ranges::unique(waiting, {}, [](const Slice& row) { return std::tie(row.time, row.series); });
      waiting.erase(copies.begin(), copies.end());
    }
    const auto end = std::ranges::find_if(waiting, [&](const Slice& row) { return row.first_poll >= time; });
    std::for_each(waiting.begin(), end, take_row);
    waiting.erase(waiting.begin(), end);
  };
  const Resolution widened = fleet.visit(host, {.window = timeline.window,
                                                .subject = timeline.subject,
                                                .may_join = [](UnixTime, UnixTime) { return false; },
                                                .take = [&](const Slice& slice) { waiting.push_back(slice); },
                                                .wants_label = timeline.wants_label,
                                                .reach = hand_over_before});
  hand_over_before(INT64_MAX);
  return widened;
}

Resolution read_steps(Fleet& fleet, const FleetHost& host, const Timeline& timeline,
                      const TakeRow& take_row) {
  const std::int64_t length = *timeline.step_seconds;
  const auto in_one_step = [&](UnixTime first, UnixTime last) {
    return step_start(first, length) == step_start(last, length);
  };

  // A first look, without the names, tells how many rows there will be.
  Coverage all;
  const Resolution widened = fleet.visit(
      host, {timeline.window, Subject::times, in_one_step, [&](const Slice& slice) { all.add(slice); }});
  // Where an expired hour stands for several steps, the steps that it leaves empty are no gap.
  const bool shows_gaps = widened == Resolution::poll;
  if (const auto count = static_cast<std::size_t>((all.last_poll - all.first_poll) / length); shows_gaps) {
    fleet.allow_points(count);
    if (count > kMostSteps)
      throw UsageError("--step: that makes over {} rows; take a longer step", kMostSteps);
  }

  OptionalInt last_start;
  const auto hand_over = [&](UnixTime start, Slice& row) {
    // In half steps, because a step across a change of the clocks is shorter or longer than the others.
    for (UnixTime time = last_start.value_or(start); shows_gaps && time < start; time += (length + 1) / 2) {
      Slice gap;
      gap.time = step_start(time, length);
      if (gap.time <= last_start) continue;
      last_start = gap.time;
      take_row(gap);
    }
    last_start = row.time = start;
    take_row(row);
  };
  std::map<UnixTime, Slice> waiting;
  const auto hand_over_before = [&](UnixTime start) {
    for (; !waiting.empty() && waiting.begin()->first < start; waiting.erase(waiting.begin()))
      hand_over(waiting.begin()->first, waiting.begin()->second);
  };
  fleet.visit(host,
              {.window = timeline.window,
               .subject = timeline.subject,
               .may_join = in_one_step,
               .take = [&](const Slice& slice) { waiting[step_start(slice.first_poll, length)].add(slice); },
               .wants_label = timeline.wants_label,
               .reach = [&](UnixTime time) { hand_over_before(step_start(time, length)); }});
  hand_over_before(INT64_MAX);
  return widened;
}

}  // namespace

UnixTime step_start(UnixTime time, std::int64_t step_seconds) {
  const std::int64_t offset = utc_offset(time);
  const std::int64_t wall = floor_to(time + offset, step_seconds);
  if (step_seconds <= kHour) return wall - offset;
  // The clocks may have changed since the step began.
  const UnixTime start = wall - utc_offset(wall - offset);
  return start <= time ? start : wall - offset;
}

storage::Window timeline_window(Fleet& fleet, const FleetHost& host, const Query& query, Subject subject) {
  storage::Window window = query.window(kHour);
  if (!query.spans || window.until >= host.state().last_poll) return window;
  // To be drawn up to its end, a window takes the poll that covers that end, too.
  if (const auto last = fleet.moment(host, window.until, subject); last && last->poll)
    window.until = std::max(window.until, last->last_poll);
  return window;
}

Resolution read_timeline(Fleet& fleet, const FleetHost& host, const Timeline& timeline,
                         const TakeRow& take_row) {
  return (timeline.step_seconds ? read_steps : read_polls)(fleet, host, timeline, take_row);
}

TimeSpan SpanMaker::next(const Slice& row) {
  if (row.empty()) return {};
  // After a time in which nobody polled, the row stands for one interval.
  if (row.first_poll - last_poll_ > host_.longest_usual_gap())
    last_poll_ = last_drawn_ = row.first_poll - std::max<std::int64_t>(host_.label.interval_ms / 1000, 1);
  // A row's CPU can cover more than the time since the poll before: polls that found the agent's table cached
  // measured nothing, and neither did failed ones. The span reaches back over the first kind, so that the
  // chart has no holes, but not over the second, so that an outage stays visible.
  const UnixTime measured_from = row.last_poll - row.measured_cs / 100;
  const TimeSpan span{measured_from < last_poll_ - 1 ? last_drawn_ : last_poll_, row.last_poll};
  last_poll_ = row.last_poll;
  if (row.measured_cs > 0 || !row.listed) last_drawn_ = last_poll_;
  return span;
}

}  // namespace hostwalk::query
