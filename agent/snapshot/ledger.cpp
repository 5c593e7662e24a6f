#include "agent/snapshot/ledger.hpp"

namespace hostwalk::agent {

void Ledger::take_exit(const ExitRecord& record, const Processes& latest) {
  // A thread's time is in its process's clock, so only the sum at the end matters.
  const auto [entry, is_new] = threads_.try_emplace(record.pid, Threads{record});
  if (!is_new) {
    ExitRecord& sum = entry->second.sum;
    const std::int64_t cpu_ns = sum.cpu_ns + record.cpu_ns;
    if (record.is_first_thread) sum = record;
    sum.cpu_ns = cpu_ns;
  }
  if (!record.is_last_thread) return;
  const ExitRecord sum = std::move(threads_.extract(entry).mapped().sum);

  const auto departed = departed_.extract(sum.pid);
  const Process* seen = departed ? &departed.mapped() : find_process(latest, sum.pid);
  // With an exception, the PID has been used again, or the scans have credited nothing.
  if (!departed && exceptions_.contains(sum.pid)) seen = nullptr;
  const bool same_program = seen != nullptr && (!sum.is_first_thread || seen->stat.is_kernel_thread ||
                                                seen->identity->kernel_name == sum.name);
  const std::string name =
      same_program ? seen->identity->name : name_of_exit_(sum, find_process(latest, sum.parent));
  const ProcessStat so_far = seen != nullptr ? seen->stat : ProcessStat{};
  const std::int64_t total_ns = std::max(sum.cpu_ns, so_far.cpu_ns);
  credit_(name, total_ns - so_far.cpu_ns);
  note_end(record, name, total_ns + so_far.children_ns);
  if (seen != nullptr && !departed) exceptions_[sum.pid] = {total_ns};
}

void Ledger::note_end(const ExitRecord& record, const std::string& name, std::int64_t credited_ns) {
  constexpr std::size_t kMostNames = 100;
  auto own = ended_.extract(record.pid);
  Ended subtree = own ? std::move(own.mapped()) : Ended{};
  ++subtree.count_by_name[name];
  Ended& siblings = ended_[record.parent];
  siblings.credited_ns += credited_ns + subtree.credited_ns;
  for (const auto& [each, count] : subtree.count_by_name) {
    if (siblings.count_by_name.size() < kMostNames || siblings.count_by_name.contains(each))
      siblings.count_by_name[each] += count;
  }
}

void Ledger::credit_last_moments(const Processes& before, const Processes& now) {
  // A tick at the lowest rate. The bound keeps a lost record from being credited to another name.
  constexpr std::int64_t kLongestMomentNs = 10'000'000;
  for (auto entry = ended_.begin(); entry != ended_.end();) {
    Ended& ended = entry->second;
    const Process* const parent = find_process(now, entry->first);
    const std::int64_t grown_ns = parent != nullptr ? growth_of_children(*parent, before) : 0;
    ended.credited_ns -= grown_ns;
    if (ended.credited_ns < 0) {
      std::int64_t exits = 0;
      for (const auto& [name, count] : ended.count_by_name) exits += count;
      for (const auto& [name, count] : ended.count_by_name)
        credit_(name,
                std::min(-ended.credited_ns / std::max<std::int64_t>(exits, 1), kLongestMomentNs) * count);
    }
    // What is left will show at the next scan, unless the parent does not wait for its children.
    ended.scans_without_growth = grown_ns > 0 ? 0 : ended.scans_without_growth + 1;
    entry = ended.credited_ns <= 0 || ended.scans_without_growth > 1 ? ended_.erase(entry) : std::next(entry);
  }
}

void Ledger::take_scan(const Processes& before, const Processes& now, std::int64_t time_cs) {
  if (name_of_exit_) forget_ended(before, now);
  for (const Process& process : now) credit_running(process, same_in(before, process), time_cs);
  if (!name_of_exit_ && has_scanned_) {
    for (const auto& [pid, cpu_ns] : debts_.uncredited(before, now))
      credit_(find_process(now, pid)->identity->name, cpu_ns);
  }
  has_scanned_ = true;
}

void Ledger::credit_running(const Process& process, const Process* before, std::int64_t time_cs) {
  std::int64_t credited_ns = before != nullptr ? before->stat.cpu_ns : 0;
  const bool is_headless_from_the_start = !has_scanned_ && process.stat.threads > 1;
  if (name_of_exit_ && before == nullptr && process.stat.is_exiting && !is_headless_from_the_start)
    exceptions_[process.pid] = {0, time_cs};
  if (const auto found = exceptions_.find(process.pid); found != exceptions_.end()) {
    const Exception exception = found->second;
    credited_ns = std::max(credited_ns, exception.credited_ns);
    if (exception.left_to_its_record_since) {
      // Still at work long after its first thread ended: it was not exiting after all.
      constexpr std::int64_t kLongestExitCs = 1000;
      const bool lives_on = process.stat.threads > 1 &&
                            time_cs - *exception.left_to_its_record_since > kLongestExitCs &&
                            process.stat.cpu_ns > credited_ns;
      if (!lives_on) return;
      exceptions_.erase(found);
      credited_ns = 0;
    }
  }
  if (process.stat.cpu_ns > credited_ns) credit_(process.identity->name, process.stat.cpu_ns - credited_ns);
}

void Ledger::forget_ended(const Processes& before, const Processes& now) {
  departed_.clear();
  for (const Process& process : before) {
    if (same_in(now, process) == nullptr && exceptions_.erase(process.pid) == 0)
      departed_[process.pid] = process;
  }
  // Where the last thread's record was lost.
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    const bool is_missing = find_process(now, entry->first) == nullptr;
    entry = std::exchange(entry->second.process_was_missing, is_missing) && is_missing ? threads_.erase(entry)
                                                                                       : std::next(entry);
  }
}

}  // namespace hostwalk::agent
