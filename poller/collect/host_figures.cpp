#include "poller/collect/host_figures.hpp"

#include <boost/asio/use_awaitable.hpp>
#include <map>

#include "mibs/hostwalk_oids.hpp"
#include "mibs/standard_oids.hpp"

namespace hostwalk::collect {
namespace {

/// Gathers objects for one GET, each with the figure that it fills.
class Wanted {
 public:
  void add(Oid name, Figure& figure) {
    names_.push_back(std::move(name));
    figures_.push_back(&figure);
  }

  snmp::Task<> read(snmp::Client& client) {
    const std::vector<snmp::Value> values = co_await client.get_optional(names_);
    for (std::size_t i = 0; i < values.size(); ++i) *figures_[i] = values[i].number;
  }

 private:
  std::vector<Oid> names_;
  std::vector<Figure*> figures_;
};

Figure unless_saturated(Figure figure) { return figure == mib::kSaturated ? std::nullopt : figure; }

struct UcdValue {
  Figure narrow, wide;

  void want(Wanted& wanted, mib::UcdFigure object) {
    wanted.add(child(mib::ucdMemory, {object.narrow, 0}), narrow);
    wanted.add(child(mib::ucdMemory, {object.wide, 0}), wide);
  }
  Figure kib() const { return wide ? wide : unless_saturated(narrow); }
};

struct StorageValue {
  Figure units, size, used;

  void want(Wanted& wanted, std::optional<SubId> index) {
    if (!index) return;
    wanted.add(child(mib::hrStorageAllocationUnits, {*index}), units);
    wanted.add(child(mib::hrStorageSize, {*index}), size);
    wanted.add(child(mib::hrStorageUsed, {*index}), used);
  }
  Figure size_kib() const { return storage_kib(size, units); }
  Figure used_kib() const { return storage_kib(used, units); }
};

struct StandardValues {
  UcdValue total, free, buffers, cached, shared, swap_total, swap_free;
  Figure available, memory_size;
  StorageValue ram_row, buffers_row, cached_row, shared_row, available_row;
  std::vector<StorageValue> swap_rows;
  Figure user, nice, system, idle, wait, interrupt, soft_irq, steal;
};

Figure first_known(Figure preferred, Figure otherwise) { return preferred ? preferred : otherwise; }

Memory memory_from(const StandardValues& values, System system) {
  const Figure row_total = values.ram_row.size_kib();
  const Figure row_used = values.ram_row.used_kib() <= row_total ? values.ram_row.used_kib() : std::nullopt;
  // A 32-bit total that is far below the RAM row has wrapped, and the other 32-bit figures may have too.
  const Figure ucd_total = values.total.kib();
  const bool use_ucd =
      ucd_total > 0 && (values.total.wide || !row_total || *row_total - *ucd_total <= INT32_MAX);
  const auto ucd = [&](const UcdValue& value) { return use_ucd ? value.kib() : std::nullopt; };

  Memory memory{.total_kib = first_known(ucd(values.total),
                                         first_known(row_total, unless_saturated(values.memory_size))),
                .free_kib = first_known(ucd(values.free), less(row_total, row_used)),
                .buffers_kib = first_known(ucd(values.buffers), values.buffers_row.used_kib()),
                .cached_kib = first_known(ucd(values.cached), values.cached_row.used_kib()),
                .shared_kib = first_known(ucd(values.shared), values.shared_row.used_kib()),
                .available_kib = first_known(values.available, values.available_row.size_kib())};
  // snmpd says 0 on a kernel without MemAvailable.
  if (memory.available_kib == 0 && memory.free_kib > memory.total_kib.value_or(0) / 10)
    memory.available_kib.reset();

  memory.swap_total_kib = values.swap_total.kib();
  if (values.swap_free.kib() <= memory.swap_total_kib)
    memory.swap_used_kib = less(memory.swap_total_kib, values.swap_free.kib());
  if (!memory.swap_total_kib) {
    for (const StorageValue& row : values.swap_rows) {
      add_known(memory.swap_total_kib, row.size_kib());
      add_known(memory.swap_used_kib, row.used_kib());
    }
  }
  return settle(memory,
                {.shared_hides_in_cached = system == System::gnu_linux, .ram_row_used_kib = row_used});
}

std::optional<usage::HostTicks> host_ticks_from(const StandardValues& values, System system) {
  if (!values.user || !values.system || !values.idle) return std::nullopt;
  std::int64_t busy = *values.user + *values.system + values.nice.value_or(0);
  // On the BSDs, snmpd counts interrupts in the system time already.
  if (system != System::freebsd) busy += values.interrupt.value_or(0) + values.soft_irq.value_or(0);
  const std::int64_t total = busy + *values.idle + values.wait.value_or(0) + values.steal.value_or(0);
  // snmpd serves zeros for its first seconds.
  if (total == 0) return std::nullopt;
  return usage::HostTicks{static_cast<std::uint32_t>(busy), static_cast<std::uint32_t>(total)};
}

void want_standard(Wanted& wanted, StandardValues& values, const MemoryRows& rows) {
  values.total.want(wanted, mib::memTotalReal);
  values.free.want(wanted, mib::memAvailReal);
  values.buffers.want(wanted, mib::memBuffer);
  values.cached.want(wanted, mib::memCached);
  values.shared.want(wanted, mib::memShared);
  values.swap_total.want(wanted, mib::memTotalSwap);
  values.swap_free.want(wanted, mib::memAvailSwap);
  wanted.add(child(mib::memSysAvail, {0}), values.available);

  if (!rows.ram) wanted.add(child(mib::hrMemorySize, {0}), values.memory_size);
  values.ram_row.want(wanted, rows.ram);
  values.buffers_row.want(wanted, rows.buffers);
  values.cached_row.want(wanted, rows.cached);
  values.shared_row.want(wanted, rows.shared);
  values.available_row.want(wanted, rows.available);
  values.swap_rows.resize(rows.swap.size());
  for (std::size_t i = 0; i < rows.swap.size(); ++i) values.swap_rows[i].want(wanted, rows.swap[i]);

  for (const auto& [id, figure] : {std::pair(mib::ssCpuRawUser, &values.user),
                                   {mib::ssCpuRawNice, &values.nice},
                                   {mib::ssCpuRawSystem, &values.system},
                                   {mib::ssCpuRawIdle, &values.idle},
                                   {mib::ssCpuRawWait, &values.wait},
                                   {mib::ssCpuRawInterrupt, &values.interrupt},
                                   {mib::ssCpuRawSoftIRQ, &values.soft_irq},
                                   {mib::ssCpuRawSteal, &values.steal}}) {
    wanted.add(child(mib::systemStats, {id, 0}), *figure);
  }
}

void want_hostwalk(Wanted& wanted, Memory& memory, MemoryDetail& detail) {
  for (const auto& field : kMemoryFields)
    wanted.add(child(mib::hwMemory, {field.id, 0}), memory.*field.member);
  for (const auto& field : kActivityFields) {
    if (field.id != 0) wanted.add(child(mib::hwActivity, {field.id, 0}), detail.activity.*field.member);
  }
  for (std::size_t i = 0; i < detail.pools.size(); ++i)
    wanted.add(child(mib::hwPoolSize, {i + 1}), detail.pools[i]);
}

snmp::Task<std::vector<NumaNode>> read_nodes(snmp::Client& client) {
  constexpr std::size_t kMostNodes = 1024;
  std::map<SubId, NumaNode> nodes;
  snmp::Walk walk{.most_rows = kMostNodes, .expected_rows = 1};
  walk.columns = {mib::hwNodeTotal, mib::hwNodeFree};
  walk.visit = [&](std::size_t column, OidView index, const snmp::VarBind& value) {
    NumaNode& node = nodes[index[0]];
    node.node = static_cast<std::int64_t>(index[0]) - 1;
    (column == 0 ? node.total_kib : node.free_kib) = value.figure();
  };
  co_await client.walk(walk);
  std::vector<NumaNode> list;
  list.reserve(nodes.size());
  for (const auto& [index, node] : nodes) list.push_back(node);
  co_return list;
}

}  // namespace

snmp::Task<HostFigures> read_standard_figures(snmp::Client& client, const Facts& facts) {
  StandardValues values;
  Wanted wanted;
  want_standard(wanted, values, facts.memory_rows);
  co_await wanted.read(client);
  // Half of an answer would pick a worse rule, and show as a jump.
  if (client.failed()) co_return HostFigures{};
  co_return HostFigures{.memory = memory_from(values, facts.system),
                        .host_ticks = host_ticks_from(values, facts.system)};
}

snmp::Task<HostFigures> read_hostwalk_figures(snmp::Client& client) {
  Memory memory;
  MemoryDetail detail;
  Wanted wanted;
  want_hostwalk(wanted, memory, detail);
  co_await wanted.read(client);
  if (client.failed()) co_return HostFigures{};
  detail.nodes = co_await read_nodes(client);
  co_return HostFigures{settle(memory, {.shared_hides_in_cached = true}), std::move(detail)};
}

}  // namespace hostwalk::collect
