#pragma once

#include "poller/collect/storage_table.hpp"
#include "poller/usage/platform.hpp"

/// Finding the rows of hrStorageTable that are about memory. Every agent numbers and names them differently.
namespace hostwalk::collect {

struct MemoryRows {
  std::vector<StorageRow> ram;  ///< one, unless the platform's rows add up
  std::optional<StorageRow> buffers, cached, shared, available;
  std::vector<StorageRow> swap;
  bool row_11_is_swap = false;  ///< see Platform::Entry11
};

/// `total_kib` is hrMemorySize.
MemoryRows find_memory_rows(std::span<const SizedRow> rows, OptionalInt total_kib,
                            const usage::Platform& platform);

/// The true unit of a RAM row. Some agents count kB, or bytes, and state another unit beside the count. That
/// shows when the count agrees with `total_kib` only without the stated unit.
OptionalInt unit_of_ram_row(OptionalInt size, OptionalInt stated_unit_bytes, OptionalInt total_kib);

}  // namespace hostwalk::collect
