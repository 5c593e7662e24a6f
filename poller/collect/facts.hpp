#pragma once

#include "poller/snmp/client.hpp"
#include "storage/records.hpp"

namespace hostwalk::collect {

enum class System { unknown, gnu_linux, windows, freebsd, aix };

/// A row of hrStorageTable, without its amounts.
struct StorageRow {
  SubId index = 0;
  SubId type = 0;  ///< the last part of its hrStorageType, or 0 if that is not a standard one
  std::string description;
  Figure size_kib;
};

/// The indexes of the hrStorage rows that are about memory.
struct MemoryRows {
  std::optional<SubId> ram, buffers, cached, shared, available;
  std::vector<SubId> swap;

  bool operator==(const MemoryRows&) const = default;
};

/// What rarely changes: read once, and again after a restart and now and then.
struct Facts {
  std::string description;  ///< the first line of sysDescr
  System system = System::unknown;
  bool uptime_in_ms = false;  ///< the likely unit of hrSystemUptime, until it is measured
  bool is_net_snmp = false;   ///< so its process table comes from a cache, unless a subagent serves it
  Figure cpus;
  MemoryRows memory_rows;
  std::optional<std::vector<storage::ProcessLimit>> limits;
};

/// With our agent, only the description is needed.
snmp::Task<Facts> read_facts(snmp::Client& client, bool from_our_agent);

System identify(std::string_view description, OidView object_id);

/// `memory_size_kib` is hrMemorySize.
MemoryRows find_memory_rows(std::span<const StorageRow> rows, Figure memory_size_kib, System system);

/// An hrStorage amount in KiB.
Figure storage_kib(Figure amount, Figure unit_bytes);

}  // namespace hostwalk::collect
