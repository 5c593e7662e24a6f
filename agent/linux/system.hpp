#pragma once

#include "agent/linux/files.hpp"
#include "model/load.hpp"

namespace hostwalk::agent {

/// Centiseconds since boot.
struct CpuTime {
  std::int64_t busy_cs = 0;  ///< not idle, waiting for I/O, or stolen by a hypervisor
  std::int64_t total_cs = 0;
  /// The parts of total_cs. User time includes niced processes, and system time includes interrupts.
  std::int64_t user_cs = 0, system_cs = 0, idle_cs = 0, iowait_cs = 0, steal_cs = 0;
};

struct CpuTimes {
  std::optional<CpuTime> all;
  std::map<int, CpuTime> each;  ///< of the CPUs that are online, by their number
};

CpuTimes read_cpu_times(const Root& proc);
OptionalInt read_uptime_cs(const Root& proc);

/// The load average and the pressures. The shares of CPU time are the poller's to work out.
Load read_load(const Root& proc);

/// The last minute's share for "some" or "full" in a file of /proc/pressure, in 1/100 percent.
OptionalInt parse_pressure(std::string_view text, std::string_view kind);

/// Login sessions, as snmpd counts them.
OptionalInt count_users(ReadGuard& guard);

/// The user's name, or else the number; nothing while the user database hangs.
std::optional<std::string> user_name(ReadGuard& guard, std::int64_t uid);

std::int64_t ticks_to_cs(std::int64_t ticks);

}  // namespace hostwalk::agent
