#pragma once

#include "poller/usage/reading.hpp"

namespace hostwalk::usage {

/// What the clocks say about the time between two polls.
struct ElapsedTime {
  OptionalInt elapsed_cs;
  bool uptime_in_ms = false;  ///< hrSystemUptime counts milliseconds, as on Windows
  bool rebooted = false;
  bool agent_restarted = false;
  /// The agent restarted, and without hrSystemUptime the clocks cannot tell whether the host did too.
  bool may_have_rebooted = false;
  bool uptime_wrapped = false;
};

/// By the poller's own clock. Negative if the wall clock stepped back while its machine was restarted.
std::int64_t own_elapsed_cs(const Moment& before, const Moment& now);

ElapsedTime time_passed(const Clocks& before, const Clocks& now, bool uptime_in_ms);

/// The host's uptime. `wraps` is how often hrSystemUptime was seen to wrap.
OptionalInt uptime_seconds(const Clocks& clocks, bool uptime_in_ms, std::int64_t wraps);

}  // namespace hostwalk::usage
