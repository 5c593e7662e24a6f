#include "poller/usage/elapsed.hpp"

#include <cstdlib>

#include "mibs/standard_oids.hpp"

namespace hostwalk::usage {
namespace {

constexpr std::int64_t kWrap = std::int64_t{1} << 32;

Ticks host_uptime(const Clocks& clocks) {
  return clocks.host_uptime == mib::kSaturated ? std::nullopt : clocks.host_uptime;
}

OptionalInt growth(Ticks before, Ticks now) {
  return before && now ? OptionalInt(static_cast<std::uint32_t>(*now - *before)) : std::nullopt;
}

std::int64_t tolerance(std::int64_t own_cs) { return std::max<std::int64_t>(100, own_cs / 10); }

bool is_within(OptionalInt value, std::int64_t expected, std::int64_t percent) {
  return value && std::abs(*value - expected) * 100 <= expected * percent;
}

/// Whether hrSystemUptime counts milliseconds, or nothing if this interval cannot tell. Over a short time a
/// delayed reply can make our own clock support either unit, so then sysUpTime must confirm it.
std::optional<bool> counts_milliseconds(OptionalInt host_growth, OptionalInt agent_growth,
                                        std::int64_t own_cs) {
  constexpr std::int64_t kShortestWithWitnessCs = 80;
  constexpr std::int64_t kShortestAloneCs = 1000;
  for (const std::int64_t ticks_per_cs : {1, 10}) {
    const bool witnessed = agent_growth >= kShortestWithWitnessCs && is_within(agent_growth, own_cs, 20) &&
                           is_within(host_growth, *agent_growth * ticks_per_cs, 10);
    if (witnessed || (own_cs >= kShortestAloneCs && is_within(host_growth, own_cs * ticks_per_cs, 2)))
      return ticks_per_cs == 10;
  }
  return std::nullopt;
}

}  // namespace

std::int64_t own_elapsed_cs(const Moment& before, const Moment& now) {
  const bool steady = before.boot == now.boot && now.steady_ms >= before.steady_ms;
  return ((steady ? now.steady_ms - before.steady_ms : now.wall_ms - before.wall_ms) + 5) / 10;
}

ElapsedTime time_passed(const Clocks& before, const Clocks& now, bool uptime_in_ms) {
  const std::int64_t own_cs = own_elapsed_cs(before.own, now.own);
  // The steady clock stands still while a virtual machine is paused, so the wall clock has a say too.
  const std::int64_t wall_cs = (now.own.wall_ms - before.own.wall_ms) / 10;
  const auto agrees = [&](OptionalInt cs) {
    return cs > 0 &&
           (std::abs(*cs - own_cs) <= tolerance(own_cs) || std::abs(*cs - wall_cs) <= tolerance(wall_cs));
  };
  const auto started_anew = [&](Ticks then, Ticks later, std::int64_t ticks_per_cs) {
    return then && later && later != then &&
           (later < then || *later / ticks_per_cs < own_cs - tolerance(own_cs));
  };

  const OptionalInt host_growth = growth(host_uptime(before), host_uptime(now));
  const OptionalInt agent_growth = growth(before.agent_uptime, now.agent_uptime);
  ElapsedTime elapsed{.uptime_in_ms =
                          counts_milliseconds(host_growth, agent_growth, own_cs).value_or(uptime_in_ms)};
  const OptionalInt host_cs = host_growth && elapsed.uptime_in_ms ? (*host_growth + 5) / 10 : host_growth;

  // Over a second or less, a count in the wrong unit is within the tolerance too. It is far from every other
  // clock, though.
  const auto is_near = [&](OptionalInt other_cs) {
    return other_cs && *host_cs <= 3 * *other_cs && *other_cs <= 3 * *host_cs;
  };
  const bool host_agrees = agrees(host_cs) && (is_near(own_cs) || is_near(wall_cs) || is_near(agent_growth));
  // Both of the host's clocks have run on by the same time, and further than ours. So ours stood still, as
  // they can in a paused virtual machine.
  const bool we_stood_still =
      host_cs > own_cs && now.host_uptime > before.host_uptime && agent_growth &&
      std::abs(*host_cs - *agent_growth) <= std::min<std::int64_t>(100, *host_cs / 10);
  if (host_agrees || we_stood_still) {
    elapsed.elapsed_cs = host_cs;
    elapsed.uptime_wrapped = now.host_uptime < before.host_uptime;
  }
  elapsed.rebooted = !elapsed.elapsed_cs &&
                     started_anew(host_uptime(before), host_uptime(now), elapsed.uptime_in_ms ? 10 : 1);

  elapsed.agent_restarted = !agrees(agent_growth) && started_anew(before.agent_uptime, now.agent_uptime, 1);
  elapsed.may_have_rebooted = elapsed.agent_restarted && !host_growth;

  if (!elapsed.elapsed_cs && !elapsed.rebooted) {
    elapsed.elapsed_cs = agrees(agent_growth) ? agent_growth
                         : own_cs > 0         ? OptionalInt(own_cs)
                                              : std::nullopt;
  }
  return elapsed;
}

OptionalInt uptime_seconds(const Clocks& clocks, bool uptime_in_ms, std::int64_t wraps) {
  const Ticks ticks = host_uptime(clocks);
  if (!ticks) return clocks.agent_uptime ? OptionalInt(*clocks.agent_uptime / 100) : std::nullopt;
  if (!uptime_in_ms) return (*ticks + wraps * kWrap) / 100;
  // Milliseconds wrap every 49.7 days, and the host has been up at least as long as its agent.
  constexpr std::int64_t kSlackMs = 86'400'000;
  const std::int64_t agent_ms = std::int64_t{clocks.agent_uptime.value_or(0)} * 10;
  while (*ticks + wraps * kWrap + kSlackMs < agent_ms) ++wraps;
  return (*ticks + wraps * kWrap) / 1000;
}

}  // namespace hostwalk::usage
