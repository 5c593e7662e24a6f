#pragma once

#include <chrono>
#include <utility>

#include "poller/usage/credit.hpp"
#include "poller/usage/elapsed.hpp"

namespace hostwalk::usage {

/// Follows one host from poll to poll: its clocks, its counters, and its agent's cache.
class Tracker {
 public:
  explicit Tracker(TrackerState state = {}) : state_(std::move(state)) {}

  /// Call first, at every poll that the host answers. It may be called again with later clocks.
  ElapsedTime observe(const Clocks& clocks);

  /// Whether a reboot has come to light since this was last asked.
  bool take_reboot() { return std::exchange(rebooted_, false); }

  OptionalInt uptime_seconds() const;

  /// Stock snmpd serves its process table from a 30 s cache. While this holds, reading it gains nothing.
  bool table_is_cached() const;

  /// How long to wait before a walk, so that it cannot straddle a reload of that cache.
  std::chrono::milliseconds wait_for_cache() const;

  /// Whether a table shows only what an unprivileged or confined agent can see, and not a mass of exits.
  bool is_restricted(const ProcessTable& table) const;

  /// Takes a reading, which becomes the baseline unless it was only the cached table again.
  UsageByName read(const ProcessTable& table, OptionalInt cpus);
  UsageByName read(const NameTable& table, OptionalInt cpus);
  /// For a table that was read at an unknown time before `walked_at`, as the poller was paused. It gives
  /// memory and counts. The baseline stays, so the next reading covers this interval's CPU too.
  UsageByName read_untimed(const ProcessTable& table, const Moment& walked_at);

  TrackerState& state() { return state_; }
  const TrackerState& state() const { return state_; }

 private:
  enum class Age {
    fresh,
    same_as_before,
    perhaps_as_before,  ///< part of a table, in which nothing moved
    after_an_old_one,   ///< the table before may have been in the cache for up to 30 s when we read it
  };

  Age judge_age(const LastReading& now, bool from_net_snmp);
  std::int64_t age_of_reading_cs() const;
  void note_reboot();
  /// The last reading, if `now` can be measured from it, and the time between.
  std::pair<const LastReading*, Interval> measure_from(const LastReading& now, OptionalInt cpus) const;

  TrackerState state_;
  bool rebooted_ = false;
  bool may_have_rebooted_ = false;
};

}  // namespace hostwalk::usage
