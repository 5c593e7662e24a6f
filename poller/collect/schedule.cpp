#include "poller/collect/schedule.hpp"

#include <algorithm>

#include "common/text.hpp"

namespace hostwalk::collect {

Millis next_beat(Millis anchor, Millis interval, Millis now) {
  return now < anchor ? anchor : anchor + ((now - anchor) / interval + 1) * interval;
}

Millis time_between_batches(std::size_t hosts, Millis interval) {
  // Batches are 4 s apart, or a fifteenth of a short interval. That gap is halved until the mean batch is
  // small enough for the scheduler to start at once (kUsualRecentlyStarted).
  constexpr std::size_t kMostMeanBatch = 80;
  Millis gap = std::clamp<Millis>(interval / 15, Millis(1), Millis(4000));
  while (gap > Millis(1) && hosts / (interval / gap) > kMostMeanBatch) gap /= 2;
  return gap;
}

Start plan_start(std::string_view name, std::size_t hosts, Millis interval, Millis wall_clock) {
  constexpr Millis kPerHost(20);
  const Millis between_batches = time_between_batches(hosts, interval);
  const Millis phase = Millis(stable_hash(name) % interval.count()) / between_batches * between_batches;
  const Millis wait = (phase - wall_clock % interval + interval) % interval;
  const Millis spread = std::min<Millis>(interval, kPerHost * hosts);
  const Millis first = wait * spread.count() / interval.count();
  return {first, next_beat(wait, interval, first + interval / 2)};
}

}  // namespace hostwalk::collect
