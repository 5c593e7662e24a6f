#pragma once

#include "model/poll_record.hpp"
#include "poller/collect/file_systems.hpp"
#include "poller/collect/memory_rows.hpp"

namespace hostwalk::collect {

/// What rarely changes: read once, and again after a restart and now and then.
struct Facts {
  std::string description;  ///< the first line of sysDescr, as it was sent
  const usage::Platform* platform = &usage::unknown_platform();
  bool is_net_snmp = false;  ///< so its process table comes from a cache, unless a subagent serves it
  OptionalInt cpus;
  MemoryRows memory_rows;
  std::optional<DiskRows> disk_rows;  ///< unknown until hrStorageTable has been read
  std::optional<std::vector<ProcessLimit>> limits;

  // As of the latest poll.
  OptionalInt ram_kib;  ///< the size of the RAM rows
  bool shows_ucd_memory = false;
  bool has_arc_extension = false;
};

/// With our agent, only the description is needed.
snmp::Task<Facts> read_facts(snmp::Client& client, bool from_our_agent);

}  // namespace hostwalk::collect
