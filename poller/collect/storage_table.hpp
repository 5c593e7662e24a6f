#pragma once

#include "mibs/standard_oids.hpp"
#include "poller/snmp/client.hpp"

/// Reading hrStorageTable, which has rows for memory and for file systems.
namespace hostwalk::collect {

/// How a row of hrStorageTable is known again. Windows renumbers its rows whenever a drive comes or goes.
struct StorageRow {
  SubId index = 0;
  Oid type;
  std::string description;
};

struct SizedRow {
  StorageRow row;
  std::string text;  ///< its description in lower case
  OptionalInt unit_bytes, size, used;

  bool is(mib::StorageType type) const {
    return starts_with(row.type, mib::hrStorageTypes) && row.type.back() == static_cast<SubId>(type);
  }
};

snmp::Task<std::vector<SizedRow>> read_storage_table(snmp::Client& client);

/// An hrStorageDescr as StorageRow keeps it.
std::string_view storage_description(std::string_view sent);

/// An hrStorage amount in KiB.
OptionalInt storage_kib(OptionalInt amount, OptionalInt unit_bytes);

}  // namespace hostwalk::collect
