#include "agent/snapshot/names.hpp"

#include "common/log.hpp"
#include "mibs/process_name.hpp"

namespace hostwalk::agent {

NameAccounts::Account& NameAccounts::account(const std::string& name) {
  if (const auto found = accounts_.find(name); found != accounts_.end()) return found->second;
  if (accounts_.size() + 1 < most_names_) return accounts_[name];
  log::warn_once("names",
                 fmt::format("there are over {} process names (max_names); the rest are added up as {}",
                             most_names_, kOverflowName));
  return accounts_[std::string(kOverflowName)];
}

void NameAccounts::credit(const std::string& name, std::int64_t cpu_ns) {
  if (cpu_ns <= 0) return;
  Account& found = account(name);
  found.cpu_ns += cpu_ns;
  found.active = true;
}

void NameAccounts::expire() {
  std::vector<std::pair<std::int64_t, std::string>> dead;
  for (const auto& [name, each] : accounts_) {
    if (!each.active && each.totals.count == 0) dead.emplace_back(each.active_at_cs, name);
  }
  std::ranges::sort(dead);
  for (const auto& [active_at_cs, name] : dead) {
    const bool is_crowded = accounts_.size() > most_names_ * 3 / 4;
    if (is_crowded || last_time_cs_ - active_at_cs >= expiry_cs_) accounts_.erase(name);
  }
}

std::vector<NameTotals> NameAccounts::totals(const Processes& processes, std::int64_t time_cs) {
  for (auto& [name, each] : accounts_) each.totals = {};
  for (const Process& process : processes) {
    if (process.stat.is_dead()) continue;
    NameTotals& totals = account(process.identity->name).totals;
    ++totals.count;
    totals.threads += process.stat.threads;
    totals.rss_kib += process.stat.rss_kib;
    totals.pss_kib = sum(totals.pss_kib, process.pss_kib);
  }

  constexpr std::int64_t kMarkEveryCs = 3000;
  const bool is_first = !marks_cs_;
  const bool moves_marks = is_first || time_cs - (*marks_cs_)[1] >= kMarkEveryCs;
  if (moves_marks) marks_cs_ = {is_first ? time_cs : (*marks_cs_)[1], time_cs};
  const std::int64_t span_cs = time_cs - (*marks_cs_)[0];
  last_time_cs_ = time_cs;

  std::vector<NameTotals> rows;
  rows.reserve(accounts_.size());
  for (auto& [name, each] : accounts_) {
    if (moves_marks) each.cpu_ns_at_marks = {is_first ? each.cpu_ns : each.cpu_ns_at_marks[1], each.cpu_ns};
    if (std::exchange(each.active, false) || each.totals.count > 0) each.active_at_cs = time_cs;
    NameTotals& row = rows.emplace_back(each.totals);
    row.name = name;
    row.cpu_cs = each.cpu_ns / kNsPerCs;
    if (span_cs > 0)
      row.cpu_percent_hundredths = (each.cpu_ns - each.cpu_ns_at_marks[0]) / (kNsPerCs / 10'000) / span_cs;
  }
  std::ranges::sort(
      rows, {}, [](const NameTotals& row) { return std::pair(row.name.size(), std::string_view(row.name)); });
  return rows;
}

}  // namespace hostwalk::agent
