#include "poller/collect/memory_rows.hpp"

#include <boost/asio/use_awaitable.hpp>
#include <map>

#include "common/text.hpp"
#include "mibs/standard_oids.hpp"

namespace hostwalk::collect {
namespace {

using mib::StorageType;
using usage::Platform;

constexpr std::size_t kMostStorageRows = 5000;
constexpr std::size_t kMostSwapRows = 16;
constexpr std::size_t kMostRamRows = 64;  // IBM i has up to that many pools

struct SizedRow {
  StorageRow row;
  std::string text;  ///< its description in lower case
  OptionalInt unit_bytes, size;

  bool is(StorageType type) const {
    return starts_with(row.type, mib::hrStorageTypes) && row.type.back() == static_cast<SubId>(type);
  }
  bool says_any(std::initializer_list<std::string_view> words) const {
    return std::ranges::any_of(words, [&](std::string_view word) { return contains(text, word); });
  }
  OptionalInt ram_kib(OptionalInt total_kib) const {
    return storage_kib(size, unit_of_ram_row(size, unit_bytes, total_kib));
  }
};

/// Within a tenth, which firmware and the kernel may keep back.
bool is_about(OptionalInt kib, OptionalInt total_kib) {
  return kib && total_kib && std::abs(*kib - *total_kib) <= *total_kib / 10;
}

bool is_part_of_ram(const SizedRow& row) { return row.says_any({"buffer", "cache", "avail"}); }

/// The RAM row that is nearest to the total, or without a total the largest. Further ones repeat it, or are
/// parts of it.
const SizedRow* find_ram_by_type(std::span<const SizedRow> rows, OptionalInt total_kib) {
  const auto merit = [&](const SizedRow& row) {
    const std::int64_t kib = *row.ram_kib(total_kib);
    return total_kib ? -std::abs(kib - *total_kib) : kib;
  };
  const SizedRow* best = nullptr;
  for (const SizedRow& row : rows) {
    if (!row.is(StorageType::ram) || is_part_of_ram(row)) continue;
    if (row.ram_kib(total_kib) < std::max<std::int64_t>(total_kib.value_or(0) / 2, 1)) continue;
    if (best == nullptr || merit(row) > merit(*best)) best = &row;
  }
  return best;
}

/// Some agents give the RAM row another type. It is the one of the right size that is nothing else, as a swap
/// device or a tmpfs can have that size too.
const SizedRow* find_ram_by_size(std::span<const SizedRow> rows, OptionalInt total_kib) {
  const auto found = std::ranges::find_if(rows, [&](const SizedRow& row) {
    if (!is_about(row.ram_kib(total_kib), total_kib) || is_part_of_ram(row) ||
        row.says_any({"/", "\\", "swap", "virtual", "shared", "disk", "flash", "tmp", "free"}))
      return false;
    const bool type_says_nothing =
        row.is(StorageType::other) || !starts_with(row.row.type, mib::hrStorageTypes);
    return row.says_any({"mem", "ram"}) || (type_says_nothing && row.ram_kib(total_kib) == total_kib);
  });
  return found == rows.end() ? nullptr : &*found;
}

std::vector<StorageRow> find_ram(std::span<const SizedRow> rows, OptionalInt total_kib,
                                 const Platform& platform) {
  std::vector<StorageRow> found;
  if (platform.ram_rows == Platform::RamRows::add_up) {
    for (const SizedRow& row : rows) {
      if (row.is(StorageType::ram) && found.size() < kMostRamRows) found.push_back(row.row);
    }
  } else if (platform.ram_rows == Platform::RamRows::one_is_the_ram) {
    const SizedRow* ram = find_ram_by_type(rows, total_kib);
    if (ram == nullptr) ram = find_ram_by_size(rows, total_kib);
    if (ram != nullptr) found.push_back(ram->row);
  }
  return found;
}

MemoryRows choose_memory_rows(std::span<const SizedRow> rows, OptionalInt total_kib,
                              const Platform& platform) {
  MemoryRows found{.ram = find_ram(rows, total_kib, platform)};
  for (const SizedRow& each : rows) {
    const auto& [row, text, unit_bytes, size] = each;
    found.row_11_is_swap |= row.index == 11 && text.starts_with("swap");
    if (each.is(StorageType::virtual_memory)) {
      // Others of this type are RAM plus swap, tmpfs or procfs.
      const bool is_swap = contains(text, "swap")
                               ? !text.starts_with('/')
                               : platform.swap_rows_are_devices && text.starts_with("/dev/");
      if (is_swap && found.swap.size() < kMostSwapRows) found.swap.push_back(row);
    } else if (each.is(StorageType::other) || each.is(StorageType::ram)) {
      if (text.starts_with("memory buffer") || text == "ram (buffers)") found.buffers = row;
      if (text == "cached memory" || text == "ram (cache)") found.cached = row;
      if (text == "shared memory") found.shared = row;
      if (text == "available memory") found.available = row;
    }
  }
  return found;
}

}  // namespace

snmp::Task<MemoryRows> find_memory_rows(snmp::Client& client, OptionalInt memory_size_kib,
                                        const Platform& platform) {
  std::map<SubId, SizedRow> by_index;
  snmp::Walk walk{.most_rows = kMostStorageRows, .expected_rows = 8};
  walk.columns = {mib::hrStorageType, mib::hrStorageDescr, mib::hrStorageAllocationUnits, mib::hrStorageSize};
  walk.visit = [&](std::size_t column, OidView index, const snmp::VarBind& value) {
    if (index.size() != 1) return;
    SizedRow& found = by_index[index[0]];
    found.row.index = index[0];
    if (column == 0) found.row.type.assign(value.oid.begin(), value.oid.end());
    if (column == 1) found.text = lower(found.row.description = storage_description(value.text));
    if (column == 2) found.unit_bytes = value.optional_int();
    if (column == 3) found.size = value.optional_int();
  };
  co_await client.walk(walk);
  std::vector<SizedRow> rows;
  rows.reserve(by_index.size());
  for (auto& [index, row] : by_index) rows.push_back(std::move(row));
  if (memory_size_kib == 0 || memory_size_kib == mib::kSaturated) memory_size_kib.reset();
  co_return choose_memory_rows(rows, memory_size_kib, platform);
}

std::string_view storage_description(std::string_view sent) { return trim(sent.substr(0, 255)); }

OptionalInt storage_kib(OptionalInt amount, OptionalInt unit_bytes) {
  if (!amount || unit_bytes <= 0 || amount > UINT32_MAX || unit_bytes > INT32_MAX) return std::nullopt;
  const std::int64_t kib = *amount * *unit_bytes / 1024;
  return kib >> 44 == 0 ? OptionalInt(kib) : std::nullopt;
}

OptionalInt unit_of_ram_row(OptionalInt size, OptionalInt stated_unit_bytes, OptionalInt total_kib) {
  for (const OptionalInt unit_bytes : {stated_unit_bytes, OptionalInt(1024), OptionalInt(1)}) {
    if (is_about(storage_kib(size, unit_bytes), total_kib)) return unit_bytes;
  }
  return stated_unit_bytes;
}

}  // namespace hostwalk::collect
