#include "agent/snapshot/ledger.hpp"

namespace hostwalk::agent {
namespace {

constexpr InheritedCounter kInheritedCpu{kCpu, [](const Process& process) { return process.stat.cpu_ns; },
                                         [](const Process& process) { return process.stat.children_ns; }};

// The kernel keeps one figure for a process's own I/O and its children's.
constexpr std::int64_t nothing_of_its_own(const Process& /*process*/) { return 0; }
constexpr InheritedCounter kInheritedReads{kRead, nothing_of_its_own,
                                           [](const Process& process) { return process.read_bytes; }};
constexpr InheritedCounter kInheritedWrites{kWrite, nothing_of_its_own,
                                            [](const Process& process) { return process.written_bytes; }};

}  // namespace

Ledger::Ledger(Credit add, OwnerOfExit owner_of_exit)
    : add_(std::move(add)),
      owner_of_exit_(std::move(owner_of_exit)),
      debts_{ParentDebts(kInheritedCpu), ParentDebts(kInheritedReads), ParentDebts(kInheritedWrites)} {}

void Ledger::credit(const Owner& owner, std::int64_t cpu_ns) {
  credited_in_interval_ns_ += cpu_ns;
  add_(owner, kCpu, cpu_ns);
}

void Ledger::end_interval(OptionalInt host_busy_cs) {
  double undated_ns = 0;
  for (const auto& [owner, cpu_ns] : undated_ns_) undated_ns += static_cast<double>(cpu_ns);
  double share = 1;
  if (host_busy_cs && undated_ns > 0) {
    const double unexplained_ns =
        static_cast<double>(*host_busy_cs) * kNsPerCs - static_cast<double>(credited_in_interval_ns_);
    share = std::clamp(unexplained_ns / undated_ns, 0.0, 1.0);
  }
  for (const auto& [owner, cpu_ns] : std::exchange(undated_ns_, {}))
    add_(owner, kCpu, std::llround(static_cast<double>(cpu_ns) * share));
  credited_in_interval_ns_ = 0;
}

Owner Ledger::take_exit(const ExitRecord& record, const Processes& latest, std::int64_t interval_ns) {
  // A thread's time is in its process's clock, so only the sum at the end matters.
  ExitedThreads& threads = exited_threads_[record.pid];
  const std::int64_t cpu_ns = threads.sum.cpu_ns + record.cpu_ns;
  // Threads can have names of their own, and the first thread's is the process's.
  if (record.is_first_thread || !threads.sum.is_first_thread || threads.count == 0) threads.sum = record;
  threads.sum.cpu_ns = cpu_ns;
  ++threads.count;
  if (!record.is_last_thread) return nullptr;
  const ExitedThreads all = std::move(exited_threads_.extract(record.pid).mapped());
  const ExitRecord& sum = all.sum;

  const auto departed = departed_.extract(sum.pid);
  const Process* seen = departed ? &departed.mapped() : find_process(latest, sum.pid);
  // The last scan's process with this PID is exiting. Either its record has come, and the PID now belongs to
  // another process, or the scans have credited it with nothing. In both cases, credit the whole record.
  const bool is_exiting = !departed && exiting_.contains(sum.pid);
  if (is_exiting) seen = nullptr;
  const bool same_program = seen != nullptr && (!sum.is_first_thread || seen->stat.is_kernel_thread ||
                                                seen->identity->kernel_name == sum.name);
  Owner owner = owner_of_exit_(sum, same_program ? seen : nullptr);
  const ProcessStat so_far = seen != nullptr ? seen->stat : ProcessStat{};
  const std::int64_t total_ns = std::max(sum.cpu_ns, so_far.cpu_ns);
  // It was running at the last scan, which did not see it.
  const bool was_hidden = seen == nullptr && !is_exiting && record.process_age_ns > interval_ns;
  if (was_hidden) {
    // No thread can have run for longer than the interval.
    undated_ns_[owner] += total_ns / all.count > interval_ns ? interval_ns * all.count : total_ns;
  } else {
    credit(owner, total_ns - so_far.cpu_ns);
  }
  note_end(record, owner, total_ns + so_far.children_ns);
  if (seen != nullptr && !departed) exiting_[sum.pid] = {total_ns};
  return owner;
}

void Ledger::note_end(const ExitRecord& record, const Owner& owner, std::int64_t credited_ns) {
  constexpr std::size_t kMostOwners = 100;
  auto own = ended_by_parent_.extract(record.pid);
  EndedChildren subtree = own ? std::move(own.mapped()) : EndedChildren{};
  ++subtree.count_by_owner[owner];
  EndedChildren& siblings = ended_by_parent_[record.parent];
  siblings.credited_ns += credited_ns + subtree.credited_ns;
  for (const auto& [each, count] : subtree.count_by_owner) {
    if (siblings.count_by_owner.size() < kMostOwners || siblings.count_by_owner.contains(each))
      siblings.count_by_owner[each] += count;
  }
}

void Ledger::credit_last_moments(const Processes& before, const Processes& now) {
  // A tick at the lowest rate. The bound keeps a lost record from being credited to another owner.
  constexpr std::int64_t kLongestMomentNs = 10'000'000;
  for (auto entry = ended_by_parent_.begin(); entry != ended_by_parent_.end();) {
    EndedChildren& ended = entry->second;
    const Process* const parent = find_process(now, entry->first);
    const std::int64_t grown_ns = parent != nullptr ? growth_of_children(*parent, before) : 0;
    ended.credited_ns -= grown_ns;
    if (ended.credited_ns < 0) {
      std::int64_t exits = 0;
      for (const auto& [owner, count] : ended.count_by_owner) exits += count;
      for (const auto& [owner, count] : ended.count_by_owner)
        credit(owner,
               std::min(-ended.credited_ns / std::max<std::int64_t>(exits, 1), kLongestMomentNs) * count);
    }
    // What is left will show at the next scan, unless the parent does not wait for its children.
    ended.scans_without_growth = grown_ns > 0 ? 0 : ended.scans_without_growth + 1;
    entry = ended.credited_ns <= 0 || ended.scans_without_growth > 1 ? ended_by_parent_.erase(entry)
                                                                     : std::next(entry);
  }
}

void Ledger::take_scan(const Processes& before, const Processes& now, std::int64_t time_cs,
                       bool some_are_hidden) {
  if (owner_of_exit_) forget_ended(before, now);
  for (const Process& process : now)
    credit_running(process, same_in(before, process), time_cs, some_are_hidden);
  if (!owner_of_exit_ && last_scan_cs_) credit_parents(before, now, some_are_hidden);
  last_scan_cs_ = time_cs;
}

void Ledger::credit_parents(const Processes& before, const Processes& now, bool some_are_hidden) {
  for (ParentDebts& debts : debts_) {
    for (const auto& [pid, amount] : debts.uncredited(before, now)) {
      const Owner& owner = find_process(now, pid)->identity->owner;
      if (debts.metric() != kCpu) {
        add_(owner, debts.metric(), amount);
      } else if (some_are_hidden) {
        // The child may have been hidden, such as one that ran under sudo, and older than this interval.
        undated_ns_[owner] += amount;
      } else {
        credit(owner, amount);
      }
    }
  }
}

void Ledger::credit_running(const Process& process, const Process* before, std::int64_t time_cs,
                            bool some_are_hidden) {
  std::int64_t credited_ns = before != nullptr ? before->stat.cpu_ns : 0;
  // A process whose first thread has ended looks as if it were exiting, although its other threads run on.
  const bool ran_on_before_the_agent = !last_scan_cs_ && process.stat.threads > 1;
  if (owner_of_exit_ && before == nullptr && process.stat.is_exiting && !ran_on_before_the_agent)
    exiting_[process.pid] = {0, time_cs};
  if (const auto found = exiting_.find(process.pid); found != exiting_.end()) {
    const ExitingProcess exiting = found->second;
    credited_ns = std::max(credited_ns, exiting.credited_by_record_ns);
    if (exiting.first_seen_exiting_at_cs) {
      // If it is still at work long after its first thread ended, it was not exiting after all.
      constexpr std::int64_t kLongestExitCs = 1000;
      const bool lives_on = process.stat.threads > 1 &&
                            time_cs - *exiting.first_seen_exiting_at_cs > kLongestExitCs &&
                            process.stat.cpu_ns > credited_ns;
      if (!lives_on) return;
      exiting_.erase(found);
      credited_ns = 0;
    }
  }
  const std::int64_t new_ns = process.stat.cpu_ns - credited_ns;
  if (new_ns <= 0) return;
  const bool was_hidden = some_are_hidden && before == nullptr && process.stat.start_cs < last_scan_cs_;
  if (was_hidden) {
    const std::int64_t most_cs = (time_cs - *last_scan_cs_) * process.stat.threads;
    undated_ns_[process.identity->owner] += new_ns / kNsPerCs >= most_cs ? most_cs * kNsPerCs : new_ns;
  } else {
    credit(process.identity->owner, new_ns);
  }
}

void Ledger::forget_ended(const Processes& before, const Processes& now) {
  departed_.clear();
  for (const Process& process : before) {
    if (same_in(now, process) == nullptr && exiting_.erase(process.pid) == 0)
      departed_[process.pid] = process;
  }
  // If a process has been missing for two scans, the record of its last thread was lost.
  for (auto entry = exited_threads_.begin(); entry != exited_threads_.end();) {
    const bool is_missing = find_process(now, entry->first) == nullptr;
    entry = std::exchange(entry->second.process_was_missing, is_missing) && is_missing
                ? exited_threads_.erase(entry)
                : std::next(entry);
  }
}

}  // namespace hostwalk::agent
