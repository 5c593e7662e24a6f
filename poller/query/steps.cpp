#include "poller/query/steps.hpp"

#include "common/time_text.hpp"

namespace hostwalk::query {
namespace {

constexpr std::size_t kMostSteps = 1'000'000;

void fill_gaps(const Fleet& fleet, std::map<UnixTime, Slice>& steps, std::int64_t step) {
  if (steps.empty()) return;
  const UnixTime last = steps.rbegin()->first;
  const auto count = static_cast<std::size_t>((last - steps.begin()->first) / step);
  fleet.allow_points(count);
  if (count > kMostSteps) throw UsageError("--step: that makes over {} rows; take a longer step", kMostSteps);
  // In halves, as a step across a change of the clocks is shorter or longer than the others.
  for (UnixTime time = steps.begin()->first; time < last; time += (step + 1) / 2)
    steps.try_emplace(step_start(time, step));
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

std::vector<Slice> read_timeline(Fleet& fleet, const FleetHost& host, storage::Window window,
                                 OptionalInt step_seconds, Subject subject,
                                 const std::function<bool(NameId)>& keep, Resolution& widened) {
  std::vector<Slice> rows;
  std::map<UnixTime, Slice> steps;
  std::size_t points = 0;
  const auto in_one_step = [&](UnixTime first, UnixTime last) {
    return step_seconds && step_start(first, *step_seconds) == step_start(last, *step_seconds);
  };
  const Resolution coarsest = fleet.visit(host, window, subject, in_one_step, [&](const Slice& slice) {
    Slice thin = slice;
    std::erase_if(thin.names, [&](const Usage& usage) { return !keep(usage.name); });
    thin.names.shrink_to_fit();
    if (step_seconds) {
      Slice& step = steps[step_start(slice.first_poll, *step_seconds)];
      points -= step.names.size();
      step.add(thin);
      points += step.names.size();
    } else {
      points += thin.names.size();
      rows.push_back(std::move(thin));
    }
    fleet.allow_points(std::max(points, rows.size() + steps.size()));
  });
  widened = std::max(widened, coarsest);
  if (!step_seconds) {
    std::ranges::stable_sort(rows, {}, &Slice::time);
    // One file may be a copy of another.
    if (host.parts.size() > 1)
      rows.erase(std::ranges::unique(rows, {}, [](const Slice& row) { return std::tie(row.time, row.names); })
                     .begin(),
                 rows.end());
    return rows;
  }
  // Where the slices are longer than the steps, a step without one is no gap.
  if (coarsest == Resolution::poll) fill_gaps(fleet, steps, *step_seconds);
  for (auto& [start, slice] : steps) {
    slice.time = start;
    rows.push_back(std::move(slice));
  }
  return rows;
}

std::vector<TimeSpan> spans_of(const storage::Host& host, std::span<const Slice> rows) {
  const std::int64_t interval = std::max<std::int64_t>(host.label.interval_ms / 1000, 1);
  std::vector<TimeSpan> spans;
  UnixTime last_poll = 0;
  UnixTime last_reading = 0;  // or failure
  for (const Slice& row : rows) {
    TimeSpan& span = spans.emplace_back();
    if (row.empty()) continue;
    if (row.first_poll - last_poll > host.longest_usual_gap())
      last_poll = last_reading = row.first_poll - interval;
    // The poll that measured from before a failure does not paint over it.
    const UnixTime measured_from = row.last_poll - row.measured_cs / 100;
    span = {measured_from < last_poll - 1 ? last_reading : last_poll, row.last_poll};
    last_poll = row.last_poll;
    if (row.measured_cs > 0 || !row.listed) last_reading = last_poll;
  }
  return spans;
}

}  // namespace hostwalk::query
