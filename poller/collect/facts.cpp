#include "poller/collect/facts.hpp"

#include <boost/asio/use_awaitable.hpp>
#include <set>

#include "common/text.hpp"
#include "mibs/standard_oids.hpp"

namespace hostwalk::collect {
namespace {

constexpr std::size_t kMostCpus = 16'384;

snmp::Task<OptionalInt> count_cpus(snmp::Client& client) {
  std::set<Oid> indexes;
  snmp::Walk walk{.most_rows = kMostCpus, .expected_rows = 4};
  walk.columns = {mib::hrProcessorFrwID, mib::hrProcessorLoad};
  walk.visit = [&](std::size_t, OidView index, const snmp::VarBind&) {
    indexes.emplace(index.begin(), index.end());
  };
  const snmp::WalkResult result = co_await client.walk(walk);
  co_return result.complete && !indexes.empty() ? OptionalInt(indexes.size()) : std::nullopt;
}

}  // namespace

snmp::Task<Facts> read_facts(snmp::Client& client, bool from_our_agent) {
  static const std::vector<Oid> scalars{child(mib::sysDescr, {0}), child(mib::sysObjectID, {0}),
                                        child(mib::hrMemorySize, {0}), child(mib::sysORID, {1}),
                                        child(mib::versionTag, {0})};
  const std::vector<snmp::Value> values = co_await client.get(scalars);
  const std::string description = values[0].text.value_or("");
  Facts facts;
  facts.description = trim(
      std::string_view(description).substr(0, std::min<std::size_t>(description.find_first_of("\r\n"), 255)));
  const std::string version = values[4].text.value_or("");
  facts.platform =
      from_our_agent ? &usage::linux_platform() : &usage::identify({description, values[1].oid, version});
  // Appliances replace its description and its sysObjectID, but not its list of modules, which starts with
  // SNMPv3's.
  facts.is_net_snmp = starts_with(values[3].oid, Oid{1, 3, 6, 1, 6, 3});
  if (from_our_agent) co_return facts;

  facts.cpus = co_await count_cpus(client);
  client.pass_over_broken_table();
  const std::vector<SizedRow> storage = co_await read_storage_table(client);
  facts.memory_rows = find_memory_rows(storage, values[2].number, *facts.platform);
  // Part of the table would pass for all of the file systems.
  if (!client.failed()) facts.disk_rows = find_disk_rows(storage);
  client.pass_over_broken_table();
  co_return facts;
}

}  // namespace hostwalk::collect
