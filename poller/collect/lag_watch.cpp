#include "poller/collect/lag_watch.hpp"

#include <fmt/format.h>

#include <utility>

#include "common/duration.hpp"

namespace hostwalk::collect {
namespace {

std::string_view cause_and_mend(Bottleneck bottleneck) {
  switch (bottleneck) {
    case Bottleneck::storing: return "storing them takes too long; use a faster disk";
    case Bottleneck::slow_hosts: return "too many hosts are slow or down; lower timeout or retries";
    case Bottleneck::cpu: break;
  }
  return "it is short of CPU; give it more";
}

}  // namespace

void LagWatch::note_pauses(Millis now, Millis time_away, Millis interval) {
  const Millis pause = time_away - std::exchange(time_away_, time_away);
  // Catching up with the polls that were missed takes up to an interval.
  if (now > excused_until_) excused_ = {};
  if (pause <= excused_) return;
  excused_ = pause;
  excused_until_ = now + interval;
}

std::optional<std::string> LagWatch::note_waiting(Millis due, Millis now, Millis interval) {
  if (!is_late(now - due - excused_, interval) || now < silent_until_) return std::nullopt;
  silent_until_ = now + interval;
  return fmt::format(
      "The poller is falling behind: polls start {} late, as {}, raise --interval, or split the hosts among "
      "pollers "
      "with --shard.",
      format_duration(std::chrono::ceil<std::chrono::seconds>(now - due)), cause_and_mend(bottleneck_));
}

}  // namespace hostwalk::collect
