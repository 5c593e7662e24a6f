#pragma once

#include <optional>
#include <string>

#include "poller/collect/schedule.hpp"

namespace hostwalk::collect {

/// What keeps a poll that is due from starting.
enum class Bottleneck { cpu, storing, slow_hosts };

/// Tells when a daemon starts its polls so late that it is falling behind. Times are on one steady clock.
class LagWatch {
 public:
  /// A poll is on time if it starts within a tenth of the interval, and a second.
  static bool is_late(Millis lateness, Millis interval) { return lateness > interval / 10 + Millis(1000); }

  /// `time_away` is the length of all pauses of the poller so far. A poll that fell due while the poller was
  /// stopped or suspended is late, but more CPU or another disk would not help.
  void note_pauses(Millis now, Millis time_away, Millis interval);
  void note_bottleneck(Bottleneck bottleneck) { bottleneck_ = bottleneck; }

  /// For the poll that has waited longest. Returns what to tell the operator, at most once an interval.
  std::optional<std::string> note_waiting(Millis due, Millis now, Millis interval);

 private:
  Bottleneck bottleneck_ = Bottleneck::cpu;
  Millis time_away_{};
  Millis excused_{};  ///< the longest recent pause
  Millis excused_until_{};
  Millis silent_until_{};
};

}  // namespace hostwalk::collect
