#include "poller/collect/file_systems.hpp"

#include <boost/asio/use_awaitable.hpp>
#include <map>
#include <set>

#include "common/encoding.hpp"
#include "common/text.hpp"
#include "mibs/hostwalk_oids.hpp"
#include "poller/collect/batched_get.hpp"

namespace hostwalk::collect {
namespace {

using usage::DiskReading;

/// Windows says "C:\ Label:Data  Serial Number 1848504c", and BSDs "/dev/ad0s1a: root file system, mounted
/// on: /".
std::string_view mount_in(std::string_view description) {
  constexpr std::string_view kMountedOn = "mounted on: ";
  if (const std::size_t at = description.find(kMountedOn); at != std::string_view::npos)
    return description.substr(at + kMountedOn.size());
  const bool is_of_windows = description.size() > 2 && description.substr(1).starts_with(":\\");
  return is_of_windows ? trim(description.substr(0, description.find(" Label:"))) : description;
}

bool is_file_system(const SizedRow& row) {
  using enum mib::StorageType;
  const std::string_view mount = mount_in(row.row.description);
  return (row.is(fixed_disk) || row.is(flash_memory) || row.is(network_disk)) && row.size != 0 &&
         !mount.empty() && !is_pseudo_or_removable(mount);
}

OptionalInt hundredths_used(OptionalInt used, OptionalInt total) {
  const auto share = percent(used, total);
  return share ? OptionalInt(std::llround(std::min(*share, 100.0) * 100)) : std::nullopt;
}

DiskReading disk_from(const SizedRow& row, const std::string& encoding) {
  DiskReading disk{{.mount = to_utf8(from_code_page(mount_in(row.row.description), encoding))}};
  // A size below the space in use has gone round at 32 bits, and that may have too.
  if (row.size <= 0 || row.size == mib::kSaturated || row.used > row.size) return disk;
  disk.use.total_kib = storage_kib(row.size, row.unit_bytes);
  disk.use.used_kib = storage_kib(row.used, row.unit_bytes);
  disk.use.used_percent = hundredths_used(row.used, row.size);
  disk.room_kib = subtract_if_known(disk.use.total_kib, disk.use.used_kib);
  return disk;
}

/// Leaves one for each mount point, and no more than kMostFileSystems.
std::vector<DiskReading> within_limits(std::vector<DiskReading> disks) {
  const auto mount = [](const DiskReading& disk) -> const std::string& { return disk.use.mount; };
  const auto fullness = [](const DiskReading& disk) { return disk.use.used_percent; };
  std::ranges::stable_sort(disks, std::greater(), fullness);
  std::ranges::stable_sort(disks, {}, mount);
  disks.erase(std::ranges::unique(disks, {}, mount).begin(), disks.end());
  if (disks.size() > kMostFileSystems) {
    std::ranges::stable_sort(disks, std::greater(), fullness);
    disks.resize(kMostFileSystems);
    std::ranges::stable_sort(disks, {}, mount);
  }
  return disks;
}

/// Nothing if one of them is no longer at its index.
snmp::Task<std::optional<std::vector<SizedRow>>> read_again(snmp::Client& client, const DiskRows& rows) {
  std::vector<SizedRow> found(rows.size());
  std::vector<snmp::Value> descriptions(rows.size());
  BatchedGet get;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    found[i].row = rows[i];
    get.add(mib::hrStorageDescr, {rows[i].index}, descriptions[i]);
    get.add(mib::hrStorageAllocationUnits, {rows[i].index}, found[i].unit_bytes);
    get.add(mib::hrStorageSize, {rows[i].index}, found[i].size);
    get.add(mib::hrStorageUsed, {rows[i].index}, found[i].used);
  }
  co_await get.read(client);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (storage_description(descriptions[i].text.value_or("")) != rows[i].description) co_return std::nullopt;
  }
  co_return found;
}

}  // namespace

DiskRows find_disk_rows(std::span<const SizedRow> table) {
  std::vector<const SizedRow*> real;
  for (const SizedRow& row : table) {
    if (is_file_system(row)) real.push_back(&row);
  }
  // The table does not name devices, so a second mount of one is known by having the same size and use, give
  // or take what is written while the table is read. The shorter name is kept. A drive letter is never such a
  // repeat.
  std::ranges::stable_sort(real, {},
                           [](const SizedRow* row) { return mount_in(row->row.description).size(); });
  constexpr std::int64_t kPartsOfUse = 10'000;
  std::set<std::array<OptionalInt, 3>> seen;
  std::erase_if(real, [&](const SizedRow* row) {
    if (row->used <= 0 || !row->size || !mount_in(row->row.description).starts_with('/')) return false;
    const std::int64_t leeway = *row->used / kPartsOfUse;
    const auto nearest = seen.lower_bound({row->unit_bytes, row->size, *row->used - leeway});
    if (nearest != seen.end() &&
        *nearest <= std::array<OptionalInt, 3>{row->unit_bytes, row->size, *row->used + leeway})
      return true;
    seen.insert({row->unit_bytes, row->size, row->used});
    return false;
  });
  std::ranges::stable_sort(real, std::greater(),
                           [](const SizedRow* row) { return percent(row->used, row->size); });
  DiskRows rows;
  for (std::size_t i = 0; i < std::min(real.size(), kMostFileSystems); ++i) rows.push_back(real[i]->row);
  return rows;
}

snmp::Task<std::vector<DiskReading>> read_standard_disks(snmp::Client& client, std::optional<DiskRows>& rows,
                                                         const std::string& encoding) {
  std::optional<std::vector<SizedRow>> found;
  if (rows) found = co_await read_again(client, *rows);
  if (!found && !client.failed()) {
    client.relearn();
    found = co_await read_storage_table(client);
    if (!client.failed()) rows = find_disk_rows(*found);
  }
  std::vector<DiskReading> disks;
  if (client.failed()) co_return disks;
  for (const SizedRow& row : *found) {
    if (std::ranges::count(*rows, row.row.index, &StorageRow::index) > 0)
      disks.push_back(disk_from(row, encoding));
  }
  co_return within_limits(std::move(disks));
}

snmp::Task<std::vector<DiskReading>> read_hostwalk_disks(snmp::Client& client, std::size_t expected_rows,
                                                         const std::string& encoding) {
  constexpr std::size_t kMostRows = 20'000;
  struct Row {
    DiskReading disk;
    OptionalInt inodes, inodes_used;
  };
  std::vector<Oid> columns;
  for (SubId id = mib::hwFileSystemMount; id <= mib::hwFileSystemUsedPercent; ++id)
    columns.push_back(child(mib::hwFileSystemEntry, {id}));
  std::map<SubId, Row> rows;
  snmp::Walk walk{.most_rows = kMostRows, .expected_rows = expected_rows};
  walk.columns.assign(columns.begin(), columns.end());
  walk.visit = [&](std::size_t column, OidView index, const snmp::VarBind& value) {
    Row& row = rows[index[0]];
    FileSystemUse& use = row.disk.use;
    switch (columns[column].back()) {
      case mib::hwFileSystemMount: use.mount = to_utf8(from_code_page(value.text, encoding)); break;
      case mib::hwFileSystemSize: use.total_kib = value.optional_int(); break;
      case mib::hwFileSystemUsed: use.used_kib = value.optional_int(); break;
      case mib::hwFileSystemAvailable: row.disk.room_kib = value.optional_int(); break;
      case mib::hwFileSystemInodes: row.inodes = value.optional_int(); break;
      case mib::hwFileSystemInodesUsed: row.inodes_used = value.optional_int(); break;
      default: use.used_percent = value.optional_int();
    }
  };
  co_await client.walk(walk);
  std::vector<DiskReading> disks;
  if (client.failed()) co_return disks;
  for (auto& [index, row] : rows) {
    row.disk.use.inodes_used_percent = hundredths_used(row.inodes_used, row.inodes);
    if (!row.disk.use.mount.empty()) disks.push_back(std::move(row.disk));
  }
  co_return within_limits(std::move(disks));
}

}  // namespace hostwalk::collect
