#pragma once

#include <chrono>
#include <string_view>

/// When hosts are due, in milliseconds on any one clock.
namespace hostwalk::collect {

using Millis = std::chrono::milliseconds;

/// The first time after `now` that is a whole number of intervals from `anchor`. Missed times are skipped.
Millis next_beat(Millis anchor, Millis interval, Millis now);

/// A daemon starts its hosts in batches, because waking up for one poll costs as much CPU as the poll.
Millis time_between_batches(std::size_t hosts, Millis interval);

struct Start {
  Millis first;   ///< how long to wait for the first poll
  Millis anchor;  ///< how long for the second; the rest follow it by whole intervals
};

/// Spreads a daemon's hosts over the interval. A host is polled at the same point of the interval in every
/// run, give or take four seconds if the fleet has grown or shrunk. The first poll of a short list comes
/// sooner, so that nobody waits a minute for it.
Start plan_start(std::string_view name, std::size_t hosts, Millis interval, Millis wall_clock);

}  // namespace hostwalk::collect
