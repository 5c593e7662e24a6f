#include "poller/collect/memory_rows.hpp"

#include "common/text.hpp"

namespace hostwalk::collect {
namespace {

using mib::StorageType;
using usage::Platform;

constexpr std::size_t kMostSwapRows = 16;
constexpr std::size_t kMostRamRows = 64;  // IBM i has up to that many pools

bool says_any(const SizedRow& row, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return contains(row.text, word); });
}

OptionalInt ram_kib(const SizedRow& row, OptionalInt total_kib) {
  return storage_kib(row.size, unit_of_ram_row(row.size, row.unit_bytes, total_kib));
}

/// Within a tenth, which firmware and the kernel may keep back.
bool is_about(OptionalInt kib, OptionalInt total_kib) {
  return kib && total_kib && std::abs(*kib - *total_kib) <= *total_kib / 10;
}

bool is_part_of_ram(const SizedRow& row) { return says_any(row, {"buffer", "cache", "avail"}); }

/// The RAM row that is nearest to the total, or without a total the largest. Further ones repeat it, or are
/// parts of it.
const SizedRow* find_ram_by_type(std::span<const SizedRow> rows, OptionalInt total_kib) {
  const auto merit = [&](const SizedRow& row) {
    const std::int64_t kib = *ram_kib(row, total_kib);
    return total_kib ? -std::abs(kib - *total_kib) : kib;
  };
  const SizedRow* best = nullptr;
  for (const SizedRow& row : rows) {
    if (!row.is(StorageType::ram) || is_part_of_ram(row)) continue;
    if (ram_kib(row, total_kib) < std::max<std::int64_t>(total_kib.value_or(0) / 2, 1)) continue;
    if (best == nullptr || merit(row) > merit(*best)) best = &row;
  }
  return best;
}

/// Some agents give the RAM row another type. It is the one of the right size that is nothing else, as a swap
/// device or a tmpfs can have that size too.
const SizedRow* find_ram_by_size(std::span<const SizedRow> rows, OptionalInt total_kib) {
  const auto found = std::ranges::find_if(rows, [&](const SizedRow& row) {
    if (!is_about(ram_kib(row, total_kib), total_kib) || is_part_of_ram(row) ||
        says_any(row, {"/", "\\", "swap", "virtual", "shared", "disk", "flash", "tmp", "free"}))
      return false;
    const bool type_says_nothing =
        row.is(StorageType::other) || !starts_with(row.row.type, mib::hrStorageTypes);
    return says_any(row, {"mem", "ram"}) || (type_says_nothing && ram_kib(row, total_kib) == total_kib);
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

}  // namespace

MemoryRows find_memory_rows(std::span<const SizedRow> rows, OptionalInt total_kib, const Platform& platform) {
  if (total_kib == 0 || total_kib == mib::kSaturated) total_kib.reset();
  MemoryRows found{.ram = find_ram(rows, total_kib, platform)};
  for (const SizedRow& each : rows) {
    const auto& [row, text, unit_bytes, size, used] = each;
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

OptionalInt unit_of_ram_row(OptionalInt size, OptionalInt stated_unit_bytes, OptionalInt total_kib) {
  for (const OptionalInt unit_bytes : {stated_unit_bytes, OptionalInt(1024), OptionalInt(1)}) {
    if (is_about(storage_kib(size, unit_bytes), total_kib)) return unit_bytes;
  }
  return stated_unit_bytes;
}

}  // namespace hostwalk::collect
