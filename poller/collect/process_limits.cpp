#include "poller/collect/process_limits.hpp"

#include <boost/asio/use_awaitable.hpp>

#include "common/text.hpp"
#include "mibs/standard_oids.hpp"

namespace hostwalk::collect {
namespace {

void ask_for_row(std::vector<Oid>& names, SubId index) {
  for (const SubId column : {mib::prMin, mib::prMax, mib::prCount, mib::prErrorFlag})
    names.push_back(child(mib::prEntry, {column, index}));
}

}  // namespace

snmp::Task<std::vector<ProcessLimit>> read_process_limits(snmp::Client& client) {
  std::vector<ProcessLimit> limits;
  std::vector<Oid> names;
  snmp::Walk walk{.most_rows = 200, .expected_rows = 1};
  walk.columns = {mib::prNames};
  walk.visit = [&](std::size_t, OidView index, const snmp::VarBind& value) {
    if (trim(value.text).empty()) return;
    limits.push_back({to_utf8(trim(value.text.substr(0, mib::kLongestRunText)))});
    ask_for_row(names, index[0]);
  };
  co_await client.walk(walk);
  const std::vector<snmp::Value> values = co_await client.get(names);
  for (std::size_t row = 0; row < limits.size(); ++row) {
    const auto cells = std::span(values).subspan(4 * row, 4);
    ProcessLimit& limit = limits[row];
    limit.least = cells[0].number.value_or(0);
    if (cells[1].number > 0) limit.most = std::max(*cells[1].number, limit.least);
    if (limit.least > 0 || limit.most) continue;
    // 0 and 0 mean "at least one" to an older snmpd, and "none" to a newer. Its own verdict tells which this
    // is.
    if ((cells[2].number > 0) == (cells[3].number > 0) && cells[3].number) {
      limit.most = 0;
    } else {
      limit.least = 1;
    }
  }
  co_return limits;
}

}  // namespace hostwalk::collect
