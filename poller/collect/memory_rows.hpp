#pragma once

#include "poller/snmp/client.hpp"
#include "poller/usage/platform.hpp"

/// Finding the rows of hrStorageTable that are about memory. Every agent numbers and names them differently.
namespace hostwalk::collect {

/// How a row of hrStorageTable is known again. Windows renumbers its rows whenever a drive comes or goes.
struct StorageRow {
  SubId index = 0;
  Oid type;
  std::string description;
};

struct MemoryRows {
  std::vector<StorageRow> ram;  ///< one, unless the platform's rows add up
  std::optional<StorageRow> buffers, cached, shared, available;
  std::vector<StorageRow> swap;
  bool row_11_is_swap = false;  ///< see Platform::Entry11
};

/// Walks the table. `memory_size_kib` is hrMemorySize.
snmp::Task<MemoryRows> find_memory_rows(snmp::Client& client, OptionalInt memory_size_kib,
                                        const usage::Platform& platform);

/// An hrStorageDescr as StorageRow keeps it.
std::string_view storage_description(std::string_view sent);

/// An hrStorage amount in KiB.
OptionalInt storage_kib(OptionalInt amount, OptionalInt unit_bytes);

/// The true unit of a RAM row. Some agents count kB, or bytes, and state another unit beside the count. That
/// shows when the count agrees with `total_kib` only without the stated unit.
OptionalInt unit_of_ram_row(OptionalInt size, OptionalInt stated_unit_bytes, OptionalInt total_kib);

}  // namespace hostwalk::collect
