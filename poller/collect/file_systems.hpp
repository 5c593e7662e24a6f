#pragma once

#include "poller/collect/storage_table.hpp"
#include "poller/usage/disk_trend.hpp"

/// Reading a host's file systems.
namespace hostwalk::collect {

/// Of a host that has more, the fullest are kept.
inline constexpr std::size_t kMostFileSystems = 200;

using DiskRows = std::vector<StorageRow>;

/// The rows of real file systems, each once.
DiskRows find_disk_rows(std::span<const SizedRow> table);

/// From hrStorageTable. It brings `rows` up to date if they have moved. `encoding` is the host's code page.
snmp::Task<std::vector<usage::DiskReading>> read_standard_disks(snmp::Client& client,
                                                                std::optional<DiskRows>& rows,
                                                                const std::string& encoding);

/// From HOSTWALK-MIB.
snmp::Task<std::vector<usage::DiskReading>> read_hostwalk_disks(snmp::Client& client,
                                                                std::size_t expected_rows,
                                                                const std::string& encoding);

}  // namespace hostwalk::collect
