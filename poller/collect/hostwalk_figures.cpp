// The host's memory and load from HOSTWALK-MIB.
#include <boost/asio/use_awaitable.hpp>
#include <map>

#include "mibs/hostwalk_oids.hpp"
#include "model/host_metrics.hpp"
#include "poller/collect/batched_get.hpp"
#include "poller/collect/host_figures.hpp"

namespace hostwalk::collect {
namespace {

snmp::Task<std::vector<NumaNode>> read_nodes(snmp::Client& client) {
  constexpr std::size_t kMostNodes = 1024;
  std::map<SubId, NumaNode> nodes;
  snmp::Walk walk{.most_rows = kMostNodes, .expected_rows = 1};
  walk.columns = {mib::hwNodeTotal, mib::hwNodeFree};
  walk.visit = [&](std::size_t column, OidView index, const snmp::VarBind& value) {
    NumaNode& node = nodes[index[0]];
    node.node = static_cast<std::int64_t>(index[0]) - 1;
    (column == 0 ? node.total_kib : node.free_kib) = value.optional_int();
  };
  co_await client.walk(walk);
  std::vector<NumaNode> list;
  list.reserve(nodes.size());
  for (const auto& [index, node] : nodes) list.push_back(node);
  co_return list;
}

}  // namespace

snmp::Task<HostReading> read_hostwalk_figures(snmp::Client& client) {
  HostFigures figures;
  BatchedGet get;
  for (std::size_t i = 0; i < figures.size(); ++i) {
    if (const Oid name = instance_of(kHostMetrics[i]); !name.empty()) get.add(name, {}, figures[i]);
  }
  usage::CpuCounters cpu;
  Load load;
  for (const auto& [name, figure] : {std::pair(&mib::hwLoadAverage, &load.load1),
                                     {&mib::hwPressureCpu, &load.pressure_cpu},
                                     {&mib::hwPressureIo, &load.pressure_io},
                                     {&mib::hwCpuUser, &cpu.user},
                                     {&mib::hwCpuSystem, &cpu.system},
                                     {&mib::hwCpuIdle, &cpu.idle},
                                     {&mib::hwCpuIoWait, &cpu.iowait},
                                     {&mib::hwCpuSteal, &cpu.steal}}) {
    get.add(*name, {0}, *figure);
  }
  co_await get.read(client);
  if (client.failed()) co_return HostReading{};
  MemoryDetail detail = detail_of(figures).value_or(MemoryDetail());
  detail.nodes = co_await read_nodes(client);
  co_return HostReading{
      settle(memory_of(figures), {.shared_hides_in_cached = true}), std::move(detail), {}, cpu, load};
}

}  // namespace hostwalk::collect
