#pragma once

#include "model/memory.hpp"
#include "poller/collect/facts.hpp"
#include "poller/usage/cpu_shares.hpp"

namespace hostwalk::collect {

/// The name of the `extend` line through which a stock snmpd gives the ZFS ARC.
inline constexpr std::string_view kArcExtension = "hostwalk-arc";

/// The figures of the host as a whole.
struct HostReading {
  Memory memory;
  std::optional<MemoryDetail> detail;
  std::optional<usage::HostTicks> host_ticks;
  usage::CpuCounters cpu;
  Load load;  ///< without the shares of CPU time
};

/// From UCD-SNMP-MIB and hrStorage, whichever the agent has. It brings `facts` up to date if the memory rows
/// have moved.
snmp::Task<HostReading> read_standard_figures(snmp::Client& client, Facts& facts);

/// From HOSTWALK-MIB.
snmp::Task<HostReading> read_hostwalk_figures(snmp::Client& client);

/// Only `cpu` and `load`, from UCD-SNMP-MIB. It is for the first release of our agent, which lacks them.
snmp::Task<> read_standard_load(snmp::Client& client, const usage::Platform& platform, HostReading& reading);

}  // namespace hostwalk::collect
