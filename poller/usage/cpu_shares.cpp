#include "poller/usage/cpu_shares.hpp"

namespace hostwalk::usage {
namespace {

/// Negative if the counter went back.
OptionalInt ticks_between(OptionalInt before, OptionalInt now) {
  if (!before || !now) return std::nullopt;
  return static_cast<std::int32_t>(static_cast<std::uint32_t>(*now - *before));
}

}  // namespace

Load cpu_shares(const CpuCounters& before, const CpuCounters& now, OptionalInt elapsed_cs, OptionalInt cpus) {
  if (elapsed_cs <= 0 || *elapsed_cs * cpus.value_or(1) > INT32_MAX) return {};
  const OptionalInt user = ticks_between(before.user, now.user);
  const OptionalInt system = ticks_between(before.system, now.system);
  const OptionalInt idle = ticks_between(before.idle, now.idle);
  if (!user || !system || !idle || *user < 0 || *system < 0) return {};
  const OptionalInt iowait = ticks_between(before.iowait, now.iowait);
  const OptionalInt steal = ticks_between(before.steal, now.steal);
  // Linux moves time between idle and iowait afterwards, so one of the two can go back, but not their sum.
  const std::int64_t not_running = *idle + iowait.value_or(0);
  if (not_running < 0 || steal.value_or(0) < 0) return {};
  const std::int64_t total = *user + *system + not_running + steal.value_or(0);
  if (total == 0) return {};
  const auto share = [total](OptionalInt ticks) {
    return ticks ? OptionalInt((20'000 * *ticks + total) / (2 * total)) : std::nullopt;
  };
  return {
      .user = share(user),
      .system = share(system),
      .iowait = share(iowait ? OptionalInt(std::clamp<std::int64_t>(*iowait, 0, not_running)) : std::nullopt),
      .steal = share(steal)};
}

}  // namespace hostwalk::usage
