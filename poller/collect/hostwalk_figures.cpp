// The host's memory from HOSTWALK-MIB.
#include <boost/asio/use_awaitable.hpp>
#include <map>

#include "mibs/hostwalk_oids.hpp"
#include "poller/collect/batched_get.hpp"
#include "poller/collect/host_figures.hpp"

namespace hostwalk::collect {
namespace {

void ask_for_memory(BatchedGet& get, Memory& memory, MemoryDetail& detail) {
  for (const auto& field : kMemoryFields) get.add(child(mib::hwMemory, {field.id, 0}), memory.*field.member);
  for (const auto& field : kActivityFields) {
    if (field.id != 0) get.add(child(mib::hwActivity, {field.id, 0}), detail.activity.*field.member);
  }
  for (std::size_t i = 0; i < detail.pools.size(); ++i)
    get.add(child(mib::hwPoolSize, {i + 1}), detail.pools[i]);
}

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
  Memory memory;
  MemoryDetail detail;
  BatchedGet get;
  ask_for_memory(get, memory, detail);
  co_await get.read(client);
  if (client.failed()) co_return HostReading{};
  detail.nodes = co_await read_nodes(client);
  co_return HostReading{settle(memory, {.shared_hides_in_cached = true}), std::move(detail)};
}

}  // namespace hostwalk::collect
