#include "agent/snapshot/usage_tables.hpp"

namespace hostwalk::agent {

UsageTables::UsageTables(const Settings& settings) {
  for (const Dimension dimension : kProcessDimensions)
    accounts_[dimension].emplace(dimension, dimension == kByCommand ? kMostCommands : settings.max_names,
                                 settings.name_expiry);
}

const std::string& UsageTables::label_of(const Owner& owner, Dimension dimension) {
  constexpr std::size_t kMostLabels = 2000;
  static const std::string unknown(kUnknownLabel);
  if (dimension != kByCommand) {
    const std::string& label = dimension == kByName   ? owner->name
                               : dimension == kByUser ? owner->user
                                                      : owner->service;
    return label.empty() ? unknown : label;
  }
  if (const auto found = command_labels_.find(owner); found != command_labels_.end()) return found->second;
  if (command_labels_.size() >= kMostLabels) command_labels_.clear();
  return command_labels_[owner] = to_label(*owner);
}

void UsageTables::credit(const Owner& owner, std::size_t metric, std::int64_t amount) {
  for (const Dimension dimension : kProcessDimensions)
    accounts_[dimension]->credit(label_of(owner, dimension), metric, amount);
}

void UsageTables::offer_busiest(const Owner& owner, const Busiest& process) {
  accounts_[kByCommand]->offer_busiest(label_of(owner, kByCommand), process);
}

void UsageTables::expire() {
  for (const Dimension dimension : kProcessDimensions) accounts_[dimension]->expire();
}

ByDimension<std::vector<AccountRow>> UsageTables::end_interval(
    const Processes& before, const Processes& now, std::int64_t time_cs,
    const std::map<std::string, ServiceLimit>& limits, const Running& of_ended) {
  for (const auto& [service, limit] : limits)
    accounts_[kByService]->credit(service, kThrottled, limit.throttled_ns.value_or(0));

  // By owner first, as thousands of processes may have only a few.
  std::unordered_map<Owner, std::pair<Running, Busiest>> by_owner;
  for (const Process& process : now) {
    if (process.stat.is_dead()) continue;
    auto& [running, busiest] = by_owner[process.identity->owner];
    running.add(Running(process));
    Busiest candidate{.pid = process.pid, .rss_kib = process.stat.rss_kib};
    if (process.has_run) {
      const Process* const earlier = same_in(before, process);
      candidate.cpu_ns = process.stat.cpu_ns - (earlier != nullptr ? earlier->stat.cpu_ns : 0);
    }
    if (busiest.pid != 0 && !candidate.is_busier_than(busiest)) continue;
    busiest = candidate;
    busiest.identity = process.identity;
  }
  for (const auto& [owner, sums] : by_owner) {
    for (const Dimension dimension : kProcessDimensions)
      accounts_[dimension]->add_running(label_of(owner, dimension), sums.first);
    offer_busiest(owner, sums.second);
  }
  for (const auto& [service, limit] : limits) {
    if (limit.throttled_ns) accounts_[kByService]->set_figure(service, kThrottled, 0);
    accounts_[kByService]->set_figure(service, kMemLimit, limit.mem_limit_kib);
  }

  ByDimension<std::vector<AccountRow>> rows;
  for (const Dimension dimension : kProcessDimensions)
    rows[dimension] = accounts_[dimension]->end_interval(time_cs, of_ended);
  return rows;
}

}  // namespace hostwalk::agent
