#include "poller/query/steps.hpp"

#include "common/time_text.hpp"

namespace hostwalk::query {
namespace {

constexpr std::size_t kMostSteps = 1'000'000;

void fill_gaps(std::map<UnixTime, Slice>& steps, std::int64_t step) {
  if (steps.empty()) return;
  const UnixTime last = steps.rbegin()->first;
  if (std::cmp_greater((last - steps.begin()->first) / step, kMostSteps))
    throw UsageError("--step: that makes over {} rows; take a longer step", kMostSteps);
  // In halves, as a step across a change of the clocks is shorter or longer than the others.
  for (UnixTime time = steps.begin()->first; time < last; time += (step + 1) / 2)
    steps.try_emplace(step_start(time, step));
}

}  // namespace

UnixTime step_start(UnixTime time, std::int64_t step_seconds) {
  const std::int64_t offset = utc_offset(time);
  const std::int64_t wall = storage::floor_to(time + offset, step_seconds);
  if (step_seconds <= storage::kHour) return wall - offset;
  // The clocks may have changed since the step began.
  const UnixTime start = wall - utc_offset(wall - offset);
  return start <= time ? start : wall - offset;
}

std::vector<Slice> read_timeline(Fleet& fleet, const FleetHost& host, storage::Window window,
                                 Figure step_seconds, Subject subject,
                                 const std::function<bool(storage::NameId)>& keep,
                                 storage::Resolution& widened) {
  std::vector<Slice> rows;
  std::map<UnixTime, Slice> steps;
  const auto in_one_step = [&](UnixTime first, UnixTime last) {
    return step_seconds && step_start(first, *step_seconds) == step_start(last, *step_seconds);
  };
  const storage::Resolution coarsest =
      fleet.visit(host, window, subject, in_one_step, [&](const Slice& slice) {
        Slice thin = slice;
        std::erase_if(thin.names, [&](const storage::Usage& usage) { return !keep(usage.name); });
        if (step_seconds) {
          steps[step_start(slice.first_poll, *step_seconds)].add(thin);
        } else {
          thin.names.shrink_to_fit();
          rows.push_back(std::move(thin));
        }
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
  if (coarsest == storage::Resolution::poll) fill_gaps(steps, *step_seconds);
  for (auto& [start, slice] : steps) {
    slice.time = start;
    rows.push_back(std::move(slice));
  }
  return rows;
}

}  // namespace hostwalk::query
