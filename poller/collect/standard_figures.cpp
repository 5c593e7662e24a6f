// The host's memory and CPU counters from UCD-SNMP-MIB and hrStorage, whichever a stock agent has.
#include <boost/asio/use_awaitable.hpp>

#include "mibs/standard_oids.hpp"
#include "model/zfs_arc.hpp"
#include "poller/collect/batched_get.hpp"
#include "poller/collect/host_figures.hpp"

namespace hostwalk::collect {
namespace {

using usage::Platform;

OptionalInt unless_saturated(OptionalInt figure) { return figure == mib::kSaturated ? std::nullopt : figure; }
OptionalInt first_known(OptionalInt preferred, OptionalInt otherwise) {
  return preferred ? preferred : otherwise;
}

/// A UCD memory figure, which newer agents serve in 32 and in 64 bits.
struct UcdValue {
  OptionalInt narrow, wide;

  void ask(BatchedGet& get, mib::UcdFigure object) {
    get.add(mib::ucdMemory, {object.narrow, 0}, narrow);
    get.add(mib::ucdMemory, {object.wide, 0}, wide);
  }
  OptionalInt kib() const { return wide ? wide : unless_saturated(narrow); }
};

/// What is now at the index of a remembered row of hrStorageTable.
struct RowValue {
  const StorageRow* remembered = nullptr;
  snmp::Value type, description;
  OptionalInt unit_bytes, size, used;

  void ask(BatchedGet& get, const StorageRow& row) {
    remembered = &row;
    get.add(mib::hrStorageType, {row.index}, type);
    get.add(mib::hrStorageDescr, {row.index}, description);
    get.add(mib::hrStorageAllocationUnits, {row.index}, unit_bytes);
    get.add(mib::hrStorageSize, {row.index}, size);
    get.add(mib::hrStorageUsed, {row.index}, used);
  }
  bool has_its_type() const { return remembered == nullptr || type.oid == remembered->type; }
  bool has_moved() const {
    return remembered != nullptr &&
           (!has_its_type() || storage_description(description.text.value_or("")) != remembered->description);
  }
  OptionalInt size_kib() const { return has_its_type() ? storage_kib(size, unit_bytes) : std::nullopt; }
  OptionalInt used_kib() const { return has_its_type() ? storage_kib(used, unit_bytes) : std::nullopt; }
};

/// The load average, and the counters of CPU time.
struct LoadValues {
  OptionalInt load1, user, nice, system, idle, wait, interrupt, soft_irq, steal;

  void ask(BatchedGet& get) {
    get.add(mib::laLoadInt, {1}, load1);
    for (const auto& [id, figure] : {std::pair(mib::ssCpuRawUser, &user),
                                     {mib::ssCpuRawNice, &nice},
                                     {mib::ssCpuRawSystem, &system},
                                     {mib::ssCpuRawIdle, &idle},
                                     {mib::ssCpuRawWait, &wait},
                                     {mib::ssCpuRawInterrupt, &interrupt},
                                     {mib::ssCpuRawSoftIRQ, &soft_irq},
                                     {mib::ssCpuRawSteal, &steal}}) {
      get.add(mib::systemStats, {id, 0}, *figure);
    }
  }
  Load load() const { return {.load1 = load1 < mib::kSaturated ? load1 : std::nullopt}; }
  usage::CpuCounters counters(const Platform& platform) const {
    // snmpd serves zeros for its first seconds.
    if (!user || !system || !idle || *user + *system + *idle == 0) return {};
    std::int64_t kernel = *system;
    if (platform.system_time_has_wait) kernel -= wait.value_or(0);
    if (!platform.system_time_has_interrupts) kernel += interrupt.value_or(0) + soft_irq.value_or(0);
    return {*user + nice.value_or(0), kernel, idle, platform.counts_wait || wait > 0 ? wait : std::nullopt,
            platform.counts_steal || steal > 0 ? steal : std::nullopt};
  }
};

struct StandardValues {
  UcdValue total, free, buffers, cached, shared, swap_total, swap_free;
  OptionalInt sys_avail, memory_size;
  std::vector<RowValue> ram_rows, swap_rows;
  RowValue buffers_row, cached_row, shared_row, available_row;
  LoadValues load;
  OptionalInt arc_lines;  ///< how many lines the command of `extend hostwalk-arc` printed

  bool rows_have_moved() const {
    return std::ranges::any_of(ram_rows, &RowValue::has_moved) ||
           std::ranges::any_of(swap_rows, &RowValue::has_moved) || buffers_row.has_moved() ||
           cached_row.has_moved() || shared_row.has_moved() || available_row.has_moved();
  }
};

const Oid& arc_index() {
  static const Oid index = string_index(kArcExtension);
  return index;
}

void ask_for_rows(BatchedGet& get, std::span<const StorageRow> rows, std::vector<RowValue>& values) {
  values.resize(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) values[i].ask(get, rows[i]);
}

snmp::Task<StandardValues> read_values(snmp::Client& client, const MemoryRows& rows) {
  StandardValues values;
  BatchedGet get;
  values.total.ask(get, mib::memTotalReal);
  values.free.ask(get, mib::memAvailReal);
  values.buffers.ask(get, mib::memBuffer);
  values.cached.ask(get, mib::memCached);
  values.shared.ask(get, mib::memShared);
  values.swap_total.ask(get, mib::memTotalSwap);
  values.swap_free.ask(get, mib::memAvailSwap);
  get.add(mib::memSysAvail, {0}, values.sys_avail);
  get.add(mib::hrMemorySize, {0}, values.memory_size);
  ask_for_rows(get, rows.ram, values.ram_rows);
  if (rows.buffers) values.buffers_row.ask(get, *rows.buffers);
  if (rows.cached) values.cached_row.ask(get, *rows.cached);
  if (rows.shared) values.shared_row.ask(get, *rows.shared);
  if (rows.available) values.available_row.ask(get, *rows.available);
  ask_for_rows(get, rows.swap, values.swap_rows);
  values.load.ask(get);
  get.add(child(mib::nsExtendOutNumLines, arc_index()), {}, values.arc_lines);
  co_await get.read(client);
  co_return values;
}

/// Asks for each line by its number. A walk would go on into the next `extend` line, and run that command.
snmp::Task<ArcStats> read_arcstats(snmp::Client& client, std::int64_t lines) {
  constexpr std::int64_t kMostLines = 500;  // all of Linux's file is about 150
  std::vector<Oid> names;
  for (SubId line = 1; std::cmp_less_equal(line, std::min(lines, kMostLines)); ++line)
    names.push_back(child(child(mib::nsExtendOutLine, arc_index()), {line}));
  const std::vector<snmp::Value> values = co_await client.get(names);
  std::string text;
  for (const snmp::Value& value : values) text += value.text.value_or("") + "\n";
  co_return parse_arcstats(text);
}

/// Where the RAM row's stated unit is wrong, so is that of the memory rows that state the same.
void correct_units(StandardValues& values) {
  if (values.ram_rows.size() != 1) return;
  RowValue& ram = values.ram_rows.front();
  const OptionalInt stated = ram.unit_bytes;
  const OptionalInt total_kib =
      values.total.kib() > 0 ? values.total.kib() : unless_saturated(values.memory_size);
  const OptionalInt corrected = unit_of_ram_row(ram.size, stated, total_kib);
  for (RowValue* row :
       {&ram, &values.buffers_row, &values.cached_row, &values.shared_row, &values.available_row}) {
    if (row->unit_bytes == stated) row->unit_bytes = corrected;
  }
}

/// Unknown if there is no row, or if one of them lacks the amount.
OptionalInt sum_of_rows(std::span<const RowValue> rows, OptionalInt (RowValue::*amount_kib)() const) {
  OptionalInt total_kib = rows.empty() ? OptionalInt() : 0;
  for (const RowValue& row : rows) total_kib = add_if_known(total_kib, (row.*amount_kib)());
  return total_kib;
}

OptionalInt available_kib(const StandardValues& values, const Memory& memory, const Facts& facts) {
  const Platform::Entry11 entry = facts.platform->entry_11;
  // On a host that does not say what it runs, a single swap device gives itself away by its size.
  const bool is_swap = entry == Platform::Entry11::swap_device ||
                       (entry == Platform::Entry11::either &&
                        (facts.memory_rows.row_11_is_swap || values.sys_avail == memory.swap_total_kib));
  const OptionalInt kib =
      first_known(is_swap ? std::nullopt : values.sys_avail, values.available_row.size_kib());
  // snmpd says 0 on a kernel without MemAvailable.
  return kib == 0 && memory.free_kib > memory.total_kib.value_or(0) / 10 ? std::nullopt : kib;
}

Memory memory_from(const StandardValues& values, const ArcStats& arc, const Facts& facts) {
  const Platform& platform = *facts.platform;
  const OptionalInt row_total = sum_of_rows(values.ram_rows, &RowValue::size_kib);
  OptionalInt row_used = sum_of_rows(values.ram_rows, &RowValue::used_kib);
  if (row_used > row_total) row_used.reset();
  // A 32-bit total that is far below the RAM row has wrapped, and the other 32-bit figures may have too.
  const OptionalInt ucd_total = values.total.kib();
  const bool use_ucd =
      ucd_total > 0 && (values.total.wide || !row_total || *row_total - *ucd_total <= INT32_MAX);
  const auto ucd = [&](const UcdValue& value) { return use_ucd ? value.kib() : std::nullopt; };

  Memory memory{.total_kib = first_known(ucd(values.total),
                                         first_known(row_total, unless_saturated(values.memory_size))),
                .free_kib = first_known(ucd(values.free), subtract_if_known(row_total, row_used)),
                .buffers_kib = first_known(ucd(values.buffers), values.buffers_row.used_kib()),
                .cached_kib = first_known(ucd(values.cached), values.cached_row.used_kib()),
                .shared_kib = first_known(ucd(values.shared), values.shared_row.used_kib()),
                .swap_total_kib = values.swap_total.kib()};
  if (!platform.buffers_are_usable) memory.buffers_kib.reset();
  if (!memory.swap_total_kib) {
    memory.swap_total_kib = sum_of_rows(values.swap_rows, &RowValue::size_kib);
    memory.swap_used_kib = sum_of_rows(values.swap_rows, &RowValue::used_kib);
  } else if (values.swap_free.kib() <= memory.swap_total_kib) {
    memory.swap_used_kib = subtract_if_known(memory.swap_total_kib, values.swap_free.kib());
  }
  memory.available_kib = available_kib(values, memory, facts);
  memory.arc_reclaimable_kib = arc_reclaimable_kib(arc, memory.total_kib);
  return settle(memory,
                {.shared_hides_in_cached = platform.shared_hides_in_cached, .ram_row_used_kib = row_used});
}

std::optional<usage::HostTicks> host_ticks_from(const usage::CpuCounters& cpu, const Facts& facts) {
  if (!cpu.user) return std::nullopt;
  const std::int64_t busy = *cpu.user + *cpu.system;
  const std::int64_t total = busy + *cpu.idle + cpu.iowait.value_or(0) + cpu.steal.value_or(0);
  const std::int64_t factor = facts.platform->ticks_are_averaged ? facts.cpus.value_or(1) : 1;
  return usage::HostTicks{static_cast<std::uint32_t>(busy * factor),
                          static_cast<std::uint32_t>(total * factor)};
}

}  // namespace

snmp::Task<HostReading> read_standard_figures(snmp::Client& client, Facts& facts) {
  StandardValues values = co_await read_values(client, facts.memory_rows);
  // Where the RAM is a sum of rows, a new row leaves the others in place, and only takes some of their size.
  const OptionalInt ram_kib = sum_of_rows(values.ram_rows, &RowValue::size_kib);
  const bool may_have_new_row =
      facts.platform->ram_rows == Platform::RamRows::add_up && facts.ram_kib && facts.ram_kib != ram_kib;
  if (!client.failed() && (values.rows_have_moved() || may_have_new_row)) {
    client.relearn();
    const std::vector<SizedRow> storage = co_await read_storage_table(client);
    if (client.failed()) co_return HostReading{};
    facts.memory_rows = find_memory_rows(storage, values.memory_size, *facts.platform);
    facts.disk_rows = find_disk_rows(storage);
    values = co_await read_values(client, facts.memory_rows);
  }
  ArcStats arc;
  if (values.arc_lines > 0) arc = co_await read_arcstats(client, *values.arc_lines);
  // Half of an answer would pick a worse rule, and show as a jump.
  if (client.failed()) co_return HostReading{};
  facts.ram_kib = sum_of_rows(values.ram_rows, &RowValue::size_kib);
  correct_units(values);
  facts.shows_ucd_memory = values.total.kib().has_value();
  facts.has_arc_extension = values.arc_lines.has_value();
  const usage::CpuCounters cpu = values.load.counters(*facts.platform);
  co_return HostReading{.memory = memory_from(values, arc, facts),
                        .host_ticks = host_ticks_from(cpu, facts),
                        .cpu = cpu,
                        .load = values.load.load()};
}

snmp::Task<> read_standard_load(snmp::Client& client, const Platform& platform, HostReading& reading) {
  LoadValues values;
  BatchedGet get;
  values.ask(get);
  co_await get.read(client);
  reading.cpu = values.counters(platform);
  reading.load = values.load();
}

}  // namespace hostwalk::collect
