#include "poller/collect/name_table.hpp"

#include <boost/asio/use_awaitable.hpp>
#include <map>

#include "common/error.hpp"
#include "common/text.hpp"
#include "mibs/hostwalk_oids.hpp"
#include "model/attribution.hpp"
#include "model/process_name.hpp"

namespace hostwalk::collect {
namespace {

/// A column to read: a figure of one of the tables, or one of a command's texts.
struct WantedColumn {
  Oid oid;
  Dimension dimension = kByName;
  std::size_t metric = 0;
  std::string Attribution::* text = nullptr;
};

/// The three that every release of the agent has come first.
std::vector<WantedColumn> wanted_columns(AgentOffer offer, bool keep_arguments) {
  std::vector<WantedColumn> columns;
  for (const Dimension dimension : kProcessDimensions) {
    for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
      const Metric& metric = kProcessMetrics[i];
      if (!metric.applies_to(dimension) ||
          (!offer.has_details && (dimension != kByName || metric.needs_our_agent)))
        continue;
      const SubId column = i == kMem && offer.pss ? mib::kPssColumn : metric.mib_column;
      columns.push_back({child(*kDimensions[dimension].mib_entry, {column}), dimension, i});
    }
  }
  if (!offer.has_details) return columns;
  for (const auto& [column, text] :
       {std::pair(keep_arguments ? mib::hwCommandLine : mib::kTextColumn, &Attribution::command),
        {mib::hwCommandName, &Attribution::name},
        {mib::hwCommandUser, &Attribution::user},
        {mib::hwCommandService, &Attribution::service},
        {mib::hwCommandParents, &Attribution::parents}})
    columns.push_back({child(mib::hwCommandEntry, {column}), kByCommand, 0, text});
  return columns;
}

/// The cells of all four tables. A command's key is its number, as text.
struct Cells {
  ByDimension<std::map<std::string, Figures>> figures;
  std::map<std::string, Attribution> commands;

  void add(const WantedColumn& column, OidView index, const snmp::VarBind& value) {
    constexpr std::size_t kLongestText = 512;
    std::string key = column.dimension == kByCommand ? dotted(index) : string_from_index(index);
    if (column.text != nullptr) {
      commands[std::move(key)].*column.text = value.text.substr(0, kLongestText);
    } else {
      figures[column.dimension][std::move(key)][column.metric] = value.optional_int();
    }
  }
};

bool has_sound_count(const Figures& row) { return row[kCount] && row[kCount] <= INT32_MAX; }

/// The agent has added the processes up already, so only rules on the name alone can apply here.
std::string grouped_name(std::string_view raw_name, const config::Groups& groups, NameReading& reading) {
  std::string name(tidy_name(raw_name));
  const GroupRule* const group = groups.for_name(name);
  if ((group == nullptr || group->needs_command()) && groups.need_command_line(name))
    reading.beyond_rules = name;
  return to_utf8(group != nullptr ? group->name_for(name) : name);
}

/// Nothing unless the tables have as many rows as the agent says. `row_counts` are in the order of
/// kProcessDimensions.
ByDimension<std::vector<usage::NameRow>> details_from(Cells& cells, std::span<const snmp::Value> row_counts,
                                                      const config::Groups& groups, NameReading& reading) {
  ByDimension<std::vector<usage::NameRow>> details;
  for (std::size_t i = 1; i < kProcessDimensions.size(); ++i) {
    const Dimension dimension = kProcessDimensions[i];
    if (row_counts[i].number != std::ssize(cells.figures[dimension])) return {};
    for (const auto& [key, figures] : cells.figures[dimension]) {
      if (!has_sound_count(figures)) return {};
      std::string label = to_utf8(tidy_name(key));
      if (dimension == kByCommand) {
        Attribution& command = cells.commands[key];
        command.name = grouped_name(command.name, groups, reading);
        label = to_label(command);
      }
      // No name has a NUL, so this key is no name's.
      const std::uint64_t counters_key =
          stable_hash(fmt::format("{}{}{}", kDimensions[dimension].name, '\0', key));
      details[dimension].emplace_back(usage::NameRow{std::move(label), counters_key}).sample.figures =
          figures;
    }
  }
  return details;
}

snmp::Task<NameReading> walk_name_table(snmp::Client& client, AgentOffer offer,
                                        const config::PollSettings& settings, std::size_t expected_rows) {
  Cells cells;
  snmp::Walk walk{.most_rows = settings.max_processes,
                  .expected_rows = expected_rows,
                  .title = "hostwalk-agent's table of names",
                  .mend_for_limit = "raise max_processes in [poll]",
                  .first_optional_column = kCount + 1};
  const std::vector<WantedColumn> columns = wanted_columns(offer, settings.keep_arguments);
  for (const WantedColumn& column : columns) walk.columns.emplace_back(column.oid);
  // In one request with the first rows, these are of the same snapshot.
  walk.scalars = {mib::hwSnapshotTime, mib::hwDiscontinuity, mib::hwHostBusyTime,
                  mib::hwCpuCount,     mib::hwVisibility,    mib::hwMemoryMeasure};
  const std::size_t first_row_count = walk.scalars.size();
  for (const Dimension dimension : kProcessDimensions) {
    if (offer.has_details || dimension == kByName)
      walk.scalars.emplace_back(*kDimensions[dimension].mib_row_count);
  }
  walk.visit = [&](std::size_t column, OidView index, const snmp::VarBind& value) {
    cells.add(columns[column], index, value);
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
  reading.pss =
      scalars[5].number ? scalars[5].number == static_cast<int>(mib::MemoryMeasure::pss) : offer.pss;
  for (const auto& [raw_name, row] : cells.figures[kByName]) {
    if (!has_sound_count(row) || (!result.complete && precedes(result.reached, string_index(raw_name))))
      continue;
    usage::NameRow named{grouped_name(raw_name, settings.groups, reading), stable_hash(raw_name)};
    named.sample.figures = row;
    if (reading.pss != offer.pss) named.sample.figures[kMem].reset();
    reading.table.rows.push_back(std::move(named));
  }
  // If the agent goes in mid-walk, snmpd shows an early end of the table and no error.
  reading.table.complete = result.complete && !reading.restricted &&
                           scalars[first_row_count].number == std::ssize(reading.table.rows);
  if (reading.table.complete && offer.has_details && reading.pss == offer.pss)
    reading.table.details =
        details_from(cells, std::span(scalars).subspan(first_row_count), settings.groups, reading);
  co_return reading;
}

}  // namespace

void AgentOffer::learn_from(const usage::NameTable& table) {
  names_without = {};
  for (const usage::NameRow& row : table.rows) {
    for (std::size_t i = 0; i < kMostMetrics; ++i)
      names_without[i] += row.sample.count() > 0 && !row.sample.figures[i] ? 1 : 0;
  }
  shows_throttling = std::ranges::any_of(table.details[kByService], [](const usage::NameRow& row) {
    return row.sample.figures[kThrottled].has_value();
  });
}

snmp::Task<> read_agent_offer(snmp::Client& client, AgentOffer& offer) {
  static const std::vector<Oid> names{child(mib::hwMemoryMeasure, {0}), child(mib::hwExitAccounting, {0}),
                                      child(mib::hwExecEvents, {0})};
  const std::vector<snmp::Value> values = co_await client.get(names);
  if (!values[0].number) co_return;
  offer = {.pss = values[0].number == static_cast<int>(mib::MemoryMeasure::pss),
           .has_details = values[2].number.has_value(),
           .has_exit_records = values[1].number == static_cast<int>(mib::ExitAccounting::taskstats),
           .has_exec_events = values[2].number == static_cast<int>(mib::ExecEvents::received)};
}

snmp::Task<NameReading> read_name_table(snmp::Client& client, AgentOffer offer,
                                        const config::PollSettings& settings, std::size_t expected_rows) {
  constexpr int kMostWalks = 3;
  for (int walks = 1;; ++walks) {
    const auto away_before = client.time_away();
    NameReading reading = co_await walk_name_table(client, offer, settings, expected_rows);
    // The agent lets go of a walk's snapshot while the poller is paused, so the later rows are of a newer
    // one.
    const bool was_away = client.time_away() != away_before;
    if ((was_away || reading.pss != offer.pss) && walks < kMostWalks && !client.failed()) {
      offer.pss = reading.pss;
      continue;
    }
    if (was_away) {
      for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
        if (kProcessMetrics[i].kind != MetricKind::counter) continue;
        for (usage::NameRow& row : reading.table.rows) row.sample.figures[i].reset();
      }
      reading.table.host_busy_cs.reset();
      reading.table.details = {};
    }
    co_return reading;
  }
}

}  // namespace hostwalk::collect
