#pragma once

#include <string_view>
#include <vector>

#include "mibs/oid.hpp"

namespace hostwalk::usage {

/// What a host says about itself.
struct Identity {
  std::string_view description;       ///< sysDescr
  OidView object_id;                  ///< sysObjectID
  std::string_view net_snmp_version;  ///< such as "5.9.3"; empty if the agent does not tell
};

/// An operating system with one kind of SNMP agent, and how its figures depart from the MIBs' definitions.
/// Each is one entry of the table in platform.cpp. The defaults describe an agent that follows the MIBs.
struct Platform {
  std::string_view name;

  // How to recognise it. Text is in lower case, and OIDs start after 1.3.6.1.4.1.
  std::vector<std::string_view> description_starts;
  std::vector<Oid> object_ids;
  std::vector<std::string_view> description_has;
  /// For a platform that the fields above cannot describe. It goes before all others.
  bool (*is_surely)(const Identity&) = nullptr;

  // Processes.
  std::uint32_t cpu_unit_cs = 1;  ///< the centiseconds in one count of hrSWRunPerfCPU
  /// The agent has been seen to count in other units, so one impossible counter discredits all of them.
  bool cpu_unit_is_doubtful = false;
  std::string_view cpu_is_unusable;  ///< why hrSWRunPerfCPU cannot be used at all, if that is so
  bool counts_children = false;      ///< when a process ends, all of its CPU time is added to its parent's
  std::vector<std::string_view> idle_names;  ///< a final '#' stands for a number
  bool idle_is_complete = true;              ///< those processes have all of the host's idle time
  bool name_is_in_path = false;              ///< hrSWRunName is something else
  bool cuts_names = false;                   ///< at 15 bytes
  bool has_kernel_threads = true;            ///< so a process without memory may be one of a family
  std::string_view process_memory = "rss";   ///< what hrSWRunPerfMem is: "rss", or "vsz" for virtual size

  // The host's clock and CPU counters.
  bool uptime_in_ms = false;  ///< the likely unit of hrSystemUptime, until it is measured
  bool system_time_has_interrupts = false;
  bool system_time_has_wait = false;
  /// Net-SNMP serves these counters everywhere, as zero where the system has no such thing.
  bool counts_wait = false, counts_steal = false;
  bool ticks_are_averaged = false;  ///< over the CPUs, where others add them up

  // Memory.
  /// Net-SNMP serves its memory entry 11 as memSysAvail. Only on Linux is that entry the available memory.
  enum class Entry11 { available, swap_device, either };
  Entry11 entry_11 = Entry11::swap_device;
  enum class RamRows { one_is_the_ram, add_up, unusable };
  RamRows ram_rows = RamRows::one_is_the_ram;
  bool buffers_are_usable = true;
  bool shared_hides_in_cached = false;
  bool swap_rows_are_devices = false;  ///< named "/dev/...", without the word "swap"

  // What `probe` and the reasons for a status advise. Empty where there is nothing to be done.
  std::string_view mend_for_processes = "in snmpd.conf: view systemonly included .1.3.6.1.2.1.25";
  std::string_view mend_for_memory = "in snmpd.conf: view systemonly included .1.3.6.1.4.1.2021";
  std::string_view arc_command;  ///< prints the ZFS ARC's figures, for a line `extend hostwalk-arc`

  bool is_idle_loop(std::string_view process_name) const;
};

const Platform& identify(const Identity& identity);

/// For a host that does not say what it runs. Most of those are appliances on Linux.
const Platform& unknown_platform();
const Platform& linux_platform();

}  // namespace hostwalk::usage
