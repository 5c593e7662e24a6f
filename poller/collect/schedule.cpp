#include "poller/collect/schedule.hpp"

#include "common/text.hpp"

namespace hostwalk::collect {

Millis next_beat(Millis anchor, Millis interval, Millis now) {
  return now < anchor ? anchor : anchor + ((now - anchor) / interval + 1) * interval;
}

Start plan_start(std::string_view name, std::size_t hosts, Millis interval, Millis wall_clock) {
  constexpr Millis kPerHost(20);
  const Millis phase(stable_hash(name) % interval.count());
  const Millis wait = (phase - wall_clock % interval + interval) % interval;
  const Millis spread = std::min<Millis>(interval, kPerHost * hosts);
  const Millis first = wait * spread.count() / interval.count();
  return {first, next_beat(wait, interval, first + interval / 2)};
}

}  // namespace hostwalk::collect
