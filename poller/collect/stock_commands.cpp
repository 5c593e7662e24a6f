#include "poller/collect/stock_commands.hpp"

#include <boost/asio/use_awaitable.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "common/encoding.hpp"
#include "common/text.hpp"
#include "mibs/standard_oids.hpp"
#include "model/attribution.hpp"
#include "model/command.hpp"
#include "model/leaders.hpp"
#include "model/process_name.hpp"

namespace hostwalk::collect {
namespace {

using usage::Process;

constexpr std::size_t kMostReadInPoll = 3 * kProcessesInRequest;
/// A name keeps its PID for so long, as one that comes and goes takes more room in the history.
constexpr int kPollsToKeepPid = 60;

std::string_view own_name_of(const Process& process) {
  return process.own_name().empty() ? process.name : process.own_name();
}

}  // namespace

std::string stock_command(std::string_view own_name, std::string_view path, std::string_view arguments,
                          bool keep_arguments) {
  const CommandLine line = command_line_from_text(own_name, path, arguments);
  return keep_arguments ? command_with_arguments(line) : command_of(line);
}

void StockCommands::forget_ended(const usage::ProcessTable& table) {
  for (auto entry = known_.begin(); entry != known_.end();) {
    const auto row = std::ranges::lower_bound(table.rows, entry->first, {}, &Process::index);
    const bool is_listed = row != table.rows.end() && row->index == entry->first;
    const bool is_same = is_listed
                             ? own_name_of(*row) == entry->second.name && row->cpu_cs >= entry->second.cpu_cs
                             : !table.complete;
    if (is_same && is_listed) entry->second.cpu_cs = row->cpu_cs;
    entry = is_same ? std::next(entry) : known_.erase(entry);
  }
}

std::vector<StockCommands::Name> StockCommands::choose_names(usage::UsageByName& usage,
                                                             const usage::ProcessTable& table) {
  for (auto entry = plain_names_.begin(); entry != plain_names_.end();)
    entry = ++entry->second > kPollsToKeepPid ? plain_names_.erase(entry) : std::next(entry);

  const std::vector<bool> leads = find_leaders(usage.names, usage.elapsed_cs);
  std::vector<Name> names;
  names.reserve(plain_names_.size() + std::ranges::count(leads, true));
  using Places = boost::unordered_flat_map<std::string_view, std::size_t, std::hash<std::string_view>>;
  Places places(2 * plain_names_.size());    // in `names`
  Places plain_places(plain_names_.size());  // in plain_names_, which is slower to search
  for (const auto& [name, polls] : plain_names_) plain_places.emplace(name, plain_places.size());
  for (std::size_t i = 0; i < usage.names.size(); ++i) {
    Sample& sample = usage.names[i];
    const auto plain = plain_places.find(sample.label);
    if (plain != plain_places.end() && leads[i]) plain_names_.nth(plain->second)->second = 0;
    if (!leads[i] && plain == plain_places.end()) continue;
    places[sample.label] = names.size();
    names.push_back({&sample, leads[i]});
  }
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const Process& row = table.rows[i];
    if (const auto place = places.find(row.name); place != places.end() && row.kind == Process::Kind::running)
      names[place->second].processes.emplace_back(
          &row, usage.cpu_cs_of_rows.empty() ? std::nullopt : usage.cpu_cs_of_rows[i]);
  }
  std::erase_if(names, [](const Name& name) { return name.processes.empty(); });
  for (Name& name : names) {
    if (name.processes.size() == 1) continue;
    std::ranges::stable_sort(name.processes, std::greater(),
                             [](const auto& each) { return std::pair(each.second, each.first->mem_kib); });
  }
  return names;
}

std::vector<const Process*> StockCommands::choose_to_read(std::span<const Name> names, bool keep_arguments) {
  std::vector<std::pair<std::pair<OptionalInt, OptionalInt>, const Process*>> wanted;
  for (const Name& name : names) {
    if (!name.leads || plain_names_.contains(name.sample->label)) continue;
    // For a name such as nginx, one process tells whether it is a script that goes by its own name.
    const Process* const busiest = name.processes.front().first;
    const bool may_differ = keep_arguments || !busiest->own_name().empty() || runs_scripts(busiest->name) ||
                            known_.contains(busiest->index);
    for (const auto& [process, cpu_cs] :
         std::span(name.processes.data(), may_differ ? name.processes.size() : 1)) {
      if (known_.contains(process->index)) continue;
      if (!process->command().empty()) {
        known_[process->index] = {std::string(own_name_of(*process)), process->cpu_cs,
                                  std::string(process->command())};
      } else {
        wanted.emplace_back(std::pair(cpu_cs, process->mem_kib), process);
      }
    }
  }
  std::ranges::stable_sort(wanted, std::greater(), [](const auto& each) { return each.first; });
  std::vector<const Process*> chosen;
  for (const auto& each : std::span(wanted).first(std::min(wanted.size(), kMostReadInPoll)))
    chosen.push_back(each.second);
  return chosen;
}

bool StockCommands::is_plain(const Name& name, bool keep_arguments) {
  const std::string& label = name.sample->label;
  if (plain_names_.contains(label)) return true;
  const Process& busiest = *name.processes.front().first;
  const auto known = known_.find(busiest.index);
  if (known == known_.end() || known->second.command != label) return false;
  // Other processes of this name may have other commands, now or later.
  if (keep_arguments || runs_scripts(label) || !busiest.own_name().empty()) return name.processes.size() == 1;
  plain_names_[label] = 0;
  known_.erase(known);
  return true;
}

snmp::Task<> StockCommands::add_to(usage::UsageByName& usage, const usage::ProcessTable& table,
                                   snmp::Client& client, const std::string& encoding, bool keep_arguments) {
  forget_ended(table);
  const std::vector<Name> names = choose_names(usage, table);
  const std::vector<const Process*> unread = choose_to_read(names, keep_arguments);
  for (std::size_t first = 0; first < unread.size(); first += kProcessesInRequest) {
    const auto batch = std::span(unread).subspan(first, std::min(kProcessesInRequest, unread.size() - first));
    std::vector<Oid> cells;
    for (const Process* const process : batch) {
      cells.push_back(child(mib::hrSWRunPath, {process->index}));
      cells.push_back(child(mib::hrSWRunParameters, {process->index}));
    }
    const std::vector<snmp::Value> values = co_await client.get(cells);
    // The figures are whole without the commands, which are asked for again at the next poll.
    if (client.take_failure()) break;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::string_view name = own_name_of(*batch[i]);
      known_[batch[i]->index] = {
          std::string(name), batch[i]->cpu_cs,
          stock_command(name, from_code_page(values[2 * i].text.value_or(""), encoding),
                        from_code_page(values[2 * i + 1].text.value_or(""), encoding), keep_arguments)};
    }
  }

  std::vector<Sample> commands;
  for (const Name& name : names) {
    if (is_plain(name, keep_arguments)) {
      name.sample->figures[kPid] = name.processes.front().first->index;
      continue;
    }
    if (std::ranges::none_of(name.processes,
                             [&](const auto& each) { return known_.contains(each.first->index); }))
      continue;
    std::map<std::string_view, Sample> by_command;
    for (const auto& [process, cpu_cs] : name.processes) {
      const auto known = known_.find(process->index);
      // Those that are not read yet go by their name, so that a large pool is not shown as a small one.
      Figures& sums = by_command[known == known_.end() ? name.sample->label : known->second.command].figures;
      if (!sums[kPid]) sums[kPid] = process->index;
      add_known(sums,
                Sample({}, cpu_cs, name.sample->mem_kib() ? process->mem_kib : std::nullopt, 1).figures);
    }
    for (auto& [command, sample] : by_command) {
      sample.label = to_label({name.sample->label, std::string(command)});
      sample.figures[kCpu] = std::min(sample.cpu_cs(), name.sample->cpu_cs());
      commands.push_back(std::move(sample));
    }
  }
  usage.details[kByCommand] = keep_leaders(std::move(commands), usage.elapsed_cs);
}

}  // namespace hostwalk::collect
