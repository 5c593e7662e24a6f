#include "poller/collect/name_table.hpp"

#include <boost/asio/use_awaitable.hpp>
#include <map>

#include "common/text.hpp"
#include "mibs/hostwalk_oids.hpp"
#include "model/process_name.hpp"

namespace hostwalk::collect {
namespace {

snmp::Task<NameReading> walk_name_table(snmp::Client& client, bool pss, std::span<const GroupRule> groups,
                                        std::size_t most_rows, std::size_t expected_rows) {
  std::map<std::string, Figures> cells;
  snmp::Walk walk{.most_rows = most_rows,
                  .expected_rows = expected_rows,
                  .title = "hostwalk-agent's table of names",
                  .mend_for_limit = "raise max_processes in [poll]",
                  .first_optional_column = kCount + 1};
  std::vector<Oid> columns;
  std::ranges::transform(kProcessMetrics, std::back_inserter(columns), &Metric::column);
  if (pss) columns[kMem] = mib::hwNamePss;
  walk.columns.assign(columns.begin(), columns.end());
  // In one request with the first rows, these are of the same snapshot.
  walk.scalars = {mib::hwSnapshotTime, mib::hwDiscontinuity, mib::hwHostBusyTime, mib::hwCpuCount,
                  mib::hwVisibility,   mib::hwMemoryMeasure, mib::hwNames};
  walk.visit = [&](std::size_t column, OidView index, const snmp::VarBind& value) {
    cells[string_from_index(index)][column] = value.optional_int();
  };
  const snmp::WalkResult result = co_await client.walk(walk);
  const std::vector<snmp::Value>& scalars = result.scalars;

  NameReading reading;
  reading.has_snapshot = scalars[0].number && scalars[1].number;
  reading.table.snapshot_time = scalars[0].ticks().value_or(0);
  reading.table.discontinuity = scalars[1].ticks().value_or(0);
  reading.table.host_busy_cs = scalars[2].number;
  if (scalars[3].number > 0 && scalars[3].number <= UINT16_MAX) reading.cpus = scalars[3].number;
  reading.restricted = scalars[4].number == static_cast<int>(mib::Visibility::restricted);
  reading.pss = scalars[5].number ? scalars[5].number == static_cast<int>(mib::MemoryMeasure::pss) : pss;
  for (const auto& [raw_name, row] : cells) {
    if (!row[kCount] || row[kCount] > INT32_MAX ||
        (!result.complete && precedes(result.reached, string_index(raw_name))))
      continue;
    std::string name(tidy_name(raw_name));
    if (const GroupRule* const group = find_group(groups, {.process = name})) {
      name = group->name;
    } else if (needs_command_line(groups, name)) {
      reading.beyond_rules = name;
    }
    Sample& sample =
        reading.table.rows.emplace_back(usage::NameRow{to_utf8(name), stable_hash(raw_name)}).sample;
    sample.figures = row;
    if (reading.pss != pss) sample.figures[kMem].reset();
  }
  // If the agent goes in mid-walk, snmpd shows an early end of the table and no error.
  reading.table.complete =
      result.complete && !reading.restricted && scalars[6].number == std::ssize(reading.table.rows);
  co_return reading;
}

}  // namespace

snmp::Task<NameReading> read_name_table(snmp::Client& client, bool pss, std::span<const GroupRule> groups,
                                        std::size_t most_rows, std::size_t expected_rows) {
  constexpr int kMostWalks = 3;
  for (int walks = 1;; ++walks) {
    const auto away_before = client.time_away();
    NameReading reading = co_await walk_name_table(client, pss, groups, most_rows, expected_rows);
    // The agent lets go of a walk's snapshot while the poller is paused, so the later rows are of a newer
    // one.
    const bool was_away = client.time_away() != away_before;
    if ((was_away || reading.pss != pss) && walks < kMostWalks && !client.failed()) {
      pss = reading.pss;
      continue;
    }
    if (was_away) {
      for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
        if (kProcessMetrics[i].kind != MetricKind::counter) continue;
        for (usage::NameRow& row : reading.table.rows) row.sample.figures[i].reset();
      }
      reading.table.host_busy_cs.reset();
    }
    co_return reading;
  }
}

}  // namespace hostwalk::collect
