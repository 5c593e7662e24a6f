#include "poller/collect/storage_table.hpp"

#include <boost/asio/use_awaitable.hpp>
#include <map>

#include "common/text.hpp"

namespace hostwalk::collect {

snmp::Task<std::vector<SizedRow>> read_storage_table(snmp::Client& client) {
  constexpr std::size_t kMostStorageRows = 5000;
  std::map<SubId, SizedRow> by_index;
  snmp::Walk walk{.most_rows = kMostStorageRows, .expected_rows = 8};
  walk.columns = {mib::hrStorageType, mib::hrStorageDescr, mib::hrStorageAllocationUnits, mib::hrStorageSize,
                  mib::hrStorageUsed};
  walk.visit = [&](std::size_t column, OidView index, const snmp::VarBind& value) {
    if (index.size() != 1) return;
    SizedRow& found = by_index[index[0]];
    found.row.index = index[0];
    if (column == 0) found.row.type.assign(value.oid.begin(), value.oid.end());
    if (column == 1) found.text = lower(found.row.description = storage_description(value.text));
    if (column == 2) found.unit_bytes = value.optional_int();
    if (column == 3) found.size = value.optional_int();
    if (column == 4) found.used = value.optional_int();
  };
  co_await client.walk(walk);
  std::vector<SizedRow> rows;
  rows.reserve(by_index.size());
  for (auto& [index, row] : by_index) rows.push_back(std::move(row));
  co_return rows;
}

std::string_view storage_description(std::string_view sent) { return trim(sent.substr(0, 255)); }

OptionalInt storage_kib(OptionalInt amount, OptionalInt unit_bytes) {
  if (!amount || unit_bytes <= 0 || amount > UINT32_MAX || unit_bytes > INT32_MAX) return std::nullopt;
  const std::int64_t kib = *amount * *unit_bytes / 1024;
  return kib >> 44 == 0 ? OptionalInt(kib) : std::nullopt;
}

}  // namespace hostwalk::collect
