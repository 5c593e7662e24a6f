#include "poller/collect/facts.hpp"

#include <boost/asio/use_awaitable.hpp>
#include <map>

#include "common/text.hpp"
#include "mibs/standard_oids.hpp"

namespace hostwalk::collect {
namespace {

using mib::StorageType;

constexpr std::size_t kMostCpus = 16'384;
constexpr std::size_t kMostStorageRows = 5000;
constexpr std::size_t kMostSwapRows = 16;

bool is(const StorageRow& row, StorageType type) { return row.type == static_cast<SubId>(type); }

bool says_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return contains(text, word); });
}

/// One RAM row, never a sum: further ones repeat it or are parts of it.
const StorageRow* find_ram(std::span<const StorageRow> rows, Figure memory_size_kib) {
  const StorageRow* best = nullptr;
  for (const StorageRow& row : rows) {
    if (!is(row, StorageType::ram) || row.size_kib <= 0 ||
        says_any(lower(row.description), {"buffer", "cache", "avail"}))
      continue;
    // Firmware and the kernel keep some of the RAM back, but not half of it.
    if (memory_size_kib && *row.size_kib < *memory_size_kib / 2) continue;
    const auto merit = [&](const StorageRow& candidate) {
      return memory_size_kib ? -std::abs(*candidate.size_kib - *memory_size_kib) : *candidate.size_kib;
    };
    if (best == nullptr || merit(row) > merit(*best)) best = &row;
  }
  return best;
}

snmp::Task<Figure> count_cpus(snmp::Client& client) {
  std::set<Oid> indexes;
  snmp::Walk walk{.most_rows = kMostCpus, .expected_rows = 4};
  walk.columns = {mib::hrProcessorFrwID, mib::hrProcessorLoad};
  walk.visit = [&](std::size_t, OidView index, const snmp::VarBind&) {
    indexes.emplace(index.begin(), index.end());
  };
  const snmp::WalkResult result = co_await client.walk(walk);
  co_return result.complete && !indexes.empty() ? Figure(indexes.size()) : std::nullopt;
}

snmp::Task<std::vector<StorageRow>> read_storage_rows(snmp::Client& client) {
  std::map<SubId, StorageRow> rows;
  std::map<SubId, std::array<Figure, 2>> amounts;
  snmp::Walk walk{.most_rows = kMostStorageRows, .expected_rows = 8};
  walk.columns = {mib::hrStorageType, mib::hrStorageDescr, mib::hrStorageAllocationUnits, mib::hrStorageSize};
  walk.visit = [&](std::size_t column, OidView index, const snmp::VarBind& value) {
    if (index.size() != 1) return;
    StorageRow& row = rows[index[0]];
    if (column == 0 && starts_with(value.oid, mib::hrStorageTypes)) row.type = value.oid.back();
    if (column == 1) row.description = trim(value.text.substr(0, 255));
    if (column >= 2) amounts[index[0]][column - 2] = value.figure();
  };
  co_await client.walk(walk);
  std::vector<StorageRow> list;
  for (auto& [index, row] : rows) {
    row.index = index;
    row.size_kib = storage_kib(amounts[index][1], amounts[index][0]);
    list.push_back(std::move(row));
  }
  co_return list;
}

}  // namespace

Figure storage_kib(Figure amount, Figure unit_bytes) {
  if (!amount || unit_bytes <= 0 || amount > UINT32_MAX || unit_bytes > INT32_MAX) return std::nullopt;
  const std::int64_t kib = *amount * *unit_bytes / 1024;
  return kib >> 44 == 0 ? Figure(kib) : std::nullopt;
}

System identify(std::string_view description, OidView object_id) {
  const std::string text = lower(description);
  const auto under = [&](std::initializer_list<SubId> arc) {
    return starts_with(object_id, child({{1, 3, 6, 1, 4, 1}}, arc));
  };
  // The description has the host's name in it, so its start counts for more than the rest.
  if (text.starts_with("linux")) return System::gnu_linux;
  if (text.starts_with("freebsd") || under({8072, 3, 2, 8}) || under({12325})) return System::freebsd;
  if (text.starts_with("aix") || under({2, 3, 1, 2, 1, 1}) || says_any(text, {"runtime aix", "aix version"}))
    return System::aix;
  if (contains(text, "windows") || under({311})) return System::windows;
  if (says_any(text, {"freebsd", "onefs", "junos", "pfsense", "opnsense"})) return System::freebsd;
  return contains(text, "linux") || under({8072, 3, 2, 10}) ? System::gnu_linux : System::unknown;
}

MemoryRows find_memory_rows(std::span<const StorageRow> rows, Figure memory_size_kib, System system) {
  if (memory_size_kib == 0 || memory_size_kib == mib::kSaturated) memory_size_kib.reset();
  MemoryRows found;
  if (const StorageRow* const ram = find_ram(rows, memory_size_kib)) found.ram = ram->index;
  for (const StorageRow& row : rows) {
    const std::string text = lower(row.description);
    if (is(row, StorageType::virtual_memory)) {
      // Others of this type are RAM plus swap, tmpfs or procfs. AIX lists each paging device.
      const bool is_swap = contains(text, "swap") ? !text.starts_with('/')
                                                  : system == System::aix && text.starts_with("/dev/");
      if (is_swap && found.swap.size() < kMostSwapRows) found.swap.push_back(row.index);
    } else if (is(row, StorageType::other) || is(row, StorageType::ram)) {
      if (text.starts_with("memory buffer") || text == "ram (buffers)") found.buffers = row.index;
      if (text == "cached memory" || text == "ram (cache)") found.cached = row.index;
      if (text == "shared memory") found.shared = row.index;
      if (text == "available memory") found.available = row.index;
    }
  }
  return found;
}

snmp::Task<Facts> read_facts(snmp::Client& client, bool from_our_agent) {
  static const std::vector<Oid> scalars{child(mib::sysDescr, {0}), child(mib::sysObjectID, {0}),
                                        child(mib::hrMemorySize, {0}), child(mib::sysORID, {1})};
  const std::vector<snmp::Value> values = co_await client.get(scalars);
  const std::string description = values[0].text.value_or("");
  Facts facts;
  facts.description =
      to_utf8(trim(std::string_view(description)
                       .substr(0, std::min<std::size_t>(description.find_first_of("\r\n"), 255))));
  facts.system = from_our_agent ? System::gnu_linux : identify(description, values[1].oid);
  // Microsoft's own agent; Net-SNMP on Windows counts centiseconds.
  facts.uptime_in_ms = facts.system == System::windows && !description.starts_with("Windows");
  // Appliances replace its description and its sysObjectID, but not its list of modules, which starts with
  // SNMPv3's.
  facts.is_net_snmp = starts_with(values[3].oid, Oid{1, 3, 6, 1, 6, 3});
  if (from_our_agent) co_return facts;

  facts.cpus = co_await count_cpus(client);
  const std::vector<StorageRow> rows = co_await read_storage_rows(client);
  facts.memory_rows = find_memory_rows(rows, values[2].number, facts.system);
  co_return facts;
}

}  // namespace hostwalk::collect
