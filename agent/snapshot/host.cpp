#include "agent/snapshot/host.hpp"

#include <cmath>

#include "common/text.hpp"

namespace hostwalk::agent {

void HostSampler::sample_cpus() {
  last_minute_.push_back(read_cpu_times(proc_));
  if (std::ssize(last_minute_) > std::chrono::minutes(1) / kSampleEvery + 1) last_minute_.pop_front();
}

HostSnapshot HostSampler::make() {
  HostSnapshot host{.uptime_cs = read_uptime_cs(proc_),
                    .users = count_users(proc_.guard()),
                    .memory = read_host_memory(proc_, sys_),
                    .load = read_load(proc_)};
  if (const auto parameters = proc_.read_expected("cmdline", "the boot parameters"))
    host.boot_parameters = trim(*parameters);

  const CpuTimes times = read_cpu_times(proc_);
  host.cpu_time = times.all;
  for (const auto& [number, now] : times.each) {
    // In the agent's first moments, the average since boot.
    constexpr std::int64_t kShortestSpanCs = 50;
    CpuTime then;
    if (!last_minute_.empty()) {
      const auto earlier = last_minute_.front().each.find(number);
      if (earlier != last_minute_.front().each.end() &&
          now.total_cs - earlier->second.total_cs >= kShortestSpanCs)
        then = earlier->second;
    }
    const auto load = percent(now.busy_cs - then.busy_cs, now.total_cs - then.total_cs);
    host.processors.push_back(
        {number, load ? OptionalInt(std::llround(std::clamp(*load, 0.0, 100.0))) : std::nullopt});
  }
  return host;
}

}  // namespace hostwalk::agent
