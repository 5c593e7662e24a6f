#include "agent/snmp/catalog.hpp"
#include "model/command.hpp"

namespace hostwalk::agent {
namespace {

Value unless_empty(const std::string& text) { return text.empty() ? Value() : Value(text); }

template <std::size_t Of>
const AccountRow& account_at(View& view, std::size_t row) {
  return view.processes().rows[Of][row];
}

template <std::size_t Of>
const Rows kAccountRows{[](View& view) { return view.processes().rows[Of].size(); },
                        [](View& view, std::size_t row, Oid& name) {
                          const AccountRow& account = account_at<Of>(view, row);
                          if (Of == kByCommand) {
                            name.push_back(account.number);
                          } else {
                            append_string_index(name, account.label);
                          }
                        }};

void add_figures(Dimension dimension, const Table<const AccountRow&>& table) {
  table.objects.push_back(
      scalar(*kDimensions[dimension].mib_row_count, SnmpType::gauge32, [dimension](View& view) {
        return view.processes().time_cs ? Value(std::ssize(view.processes().rows[dimension])) : Value();
      }));
  if (dimension != kByCommand)
    table.column(mib::kTextColumn, SnmpType::octets, [](const AccountRow& row) { return row.label; });
  table.column(4, SnmpType::gauge32, [](const AccountRow& row) { return saturated(row.threads); });
  table.column(6, SnmpType::gauge32,
               [](const AccountRow& row) { return saturated(row.cpu_percent_hundredths); });
  for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
    const Metric& metric = kProcessMetrics[i];
    if (metric.applies_to(dimension))
      table.column(metric.mib_column, metric.mib_type, [i](const AccountRow& row) { return row.figures[i]; });
  }
  table.objects.push_back({child(table.entry, {mib::kPssColumn}), SnmpType::counter64, table.rows,
                           [at = table.row_at](View& view, std::size_t row) {
                             return view.agent().settings().pss ? Value(at(view, row).pss_kib) : Value();
                           }});
}

template <Dimension Of>
void add_accounts(std::vector<Object>& objects) {
  add_figures(Of, {objects, *kDimensions[Of].mib_entry, &kAccountRows<Of>, account_at<Of>});
}

const Attribution& command_at(View& view, std::size_t row) { return view.processes().commands[row]; }

Value line_of_command(View& view, std::size_t row) {
  const std::shared_ptr<const Identity>& identity = account_at<kByCommand>(view, row).busiest.identity;
  if (!identity || !identity->words) return command_at(view, row).command;
  CommandLine line = command_line_from_words(identity->own_name, *identity->words);
  line.is_cut_short = identity->words->size() >= Identity::kLongestCommand;
  return command_with_arguments(line);
}

void add_command_texts(std::vector<Object>& objects) {
  const Table<const Attribution&> table{objects, mib::hwCommandEntry, &kAccountRows<kByCommand>, command_at};
  for (const auto& [column, member] : {std::pair(mib::kTextColumn, &Attribution::command),
                                       {mib::hwCommandName, &Attribution::name},
                                       {mib::hwCommandUser, &Attribution::user},
                                       {mib::hwCommandService, &Attribution::service},
                                       {mib::hwCommandParents, &Attribution::parents}})
    table.column(column, SnmpType::octets,
                 [text = member](const Attribution& row) { return unless_empty(row.*text); });
  objects.push_back(
      {child(mib::hwCommandEntry, {mib::hwCommandLine}), SnmpType::octets, table.rows, line_of_command});
}

const Victim& victim_at(View& view, std::size_t row) { return view.processes().victims[row]; }

void add_victims(std::vector<Object>& objects) {
  static const Rows rows{
      [](View& view) { return view.processes().victims.size(); },
      [](View& view, std::size_t row, Oid& name) { name.push_back(victim_at(view, row).number); }};
  const Table<const Victim&> table{objects, mib::hwVictimEntry, &rows, victim_at};
  table.column(mib::hwVictimPid, SnmpType::integer, [](const Victim& victim) { return victim.pid; });
  table.column(mib::hwVictimCommand, SnmpType::octets,
               [](const Victim& victim) { return victim.owner->command; });
  table.column(mib::hwVictimUser, SnmpType::octets,
               [](const Victim& victim) { return unless_empty(victim.owner->user); });
  table.column(mib::hwVictimService, SnmpType::octets,
               [](const Victim& victim) { return unless_empty(victim.owner->service); });
  table.column(mib::hwVictimRss, SnmpType::counter64, [](const Victim& victim) { return victim.rss_kib; });
}

}  // namespace

void add_usage_tables(std::vector<Object>& objects) {
  for (const auto add : {add_accounts<kByName>, add_accounts<kByUser>, add_accounts<kByService>,
                         add_accounts<kByCommand>, add_command_texts, add_victims})
    add(objects);
}

}  // namespace hostwalk::agent
