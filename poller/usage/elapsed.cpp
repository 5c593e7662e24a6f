#include "poller/usage/elapsed.hpp"

#include <cstdlib>

#include "mibs/standard_oids.hpp"

namespace hostwalk::usage {
namespace {

constexpr std::int64_t kWrap = std::int64_t{1} << 32;

Ticks host_uptime(const Clocks& clocks) {
  return clocks.host_uptime == mib::kSaturated ? std::nullopt : clocks.host_uptime;
}

Figure growth(Ticks before, Ticks now) {
  return before && now ? Figure(static_cast<std::uint32_t>(*now - *before)) : std::nullopt;
}

std::int64_t tolerance(std::int64_t own_cs) { return std::max<std::int64_t>(100, own_cs / 10); }

}  // namespace

std::int64_t own_elapsed_cs(const Moment& before, const Moment& now) {
  const bool steady = before.boot == now.boot && now.steady_ms >= before.steady_ms;
  return ((steady ? now.steady_ms - before.steady_ms : now.wall_ms - before.wall_ms) + 5) / 10;
}

Passage time_passed(const Clocks& before, const Clocks& now, bool uptime_in_ms) {
  const std::int64_t own_cs = own_elapsed_cs(before.own, now.own);
  // The steady clock stands still while a virtual machine is paused, so the wall clock has a say too.
  const std::int64_t wall_cs = (now.own.wall_ms - before.own.wall_ms) / 10;
  const auto agrees = [&](Figure cs) {
    return cs > 0 &&
           (std::abs(*cs - own_cs) <= tolerance(own_cs) || std::abs(*cs - wall_cs) <= tolerance(wall_cs));
  };
  const auto started_anew = [&](Ticks then, Ticks later, std::int64_t ticks_per_cs) {
    return then && later && later != then &&
           (later < then || *later / ticks_per_cs < own_cs - tolerance(own_cs));
  };

  Passage passage{.uptime_in_ms = uptime_in_ms};
  const Figure host_growth = growth(host_uptime(before), host_uptime(now));
  // The known unit goes first: over a fraction of a second, both would agree.
  for (const bool in_ms : {uptime_in_ms, !uptime_in_ms}) {
    const Figure cs = host_growth && in_ms ? (*host_growth + 5) / 10 : host_growth;
    if (passage.elapsed_cs || !agrees(cs)) continue;
    passage = {
        .elapsed_cs = cs, .uptime_in_ms = in_ms, .uptime_wrapped = now.host_uptime < before.host_uptime};
  }
  passage.rebooted =
      !passage.elapsed_cs && started_anew(host_uptime(before), host_uptime(now), uptime_in_ms ? 10 : 1);

  const Figure agent_growth = growth(before.agent_uptime, now.agent_uptime);
  passage.agent_restarted = !agrees(agent_growth) && started_anew(before.agent_uptime, now.agent_uptime, 1);
  passage.may_have_rebooted = passage.agent_restarted && !host_growth;

  if (!passage.elapsed_cs && !passage.rebooted) {
    passage.elapsed_cs = agrees(agent_growth) ? agent_growth : own_cs > 0 ? Figure(own_cs) : std::nullopt;
  }
  return passage;
}

Figure uptime_seconds(const Clocks& clocks, bool uptime_in_ms, std::int64_t wraps) {
  const Ticks ticks = host_uptime(clocks);
  if (!ticks) return clocks.agent_uptime ? Figure(*clocks.agent_uptime / 100) : std::nullopt;
  if (!uptime_in_ms) return (*ticks + wraps * kWrap) / 100;
  // Milliseconds wrap every 49.7 days, and the host has been up at least as long as its agent.
  constexpr std::int64_t kSlackMs = 86'400'000;
  const std::int64_t agent_ms = std::int64_t{clocks.agent_uptime.value_or(0)} * 10;
  while (*ticks + wraps * kWrap + kSlackMs < agent_ms) ++wraps;
  return (*ticks + wraps * kWrap) / 1000;
}

}  // namespace hostwalk::usage
