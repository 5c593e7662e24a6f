#include "agent/snapshot/thread_ledger.hpp"

#include "common/error.hpp"

namespace hostwalk::agent {

ThreadLedger::ThreadLedger(const Root& proc, ExitRecords* taskstats)
    // A kernel that does not count I/O lacks the file, and has zeros in its records.
    : proc_(proc), taskstats_(taskstats), has_io_(taskstats != nullptr && proc.exists("self/io")) {}

ThreadLedger::Thread& ThreadLedger::Threads::find_or_add(int id) {
  const auto place = std::ranges::lower_bound(list, id, {}, &Thread::id);
  return place != list.end() && place->id == id ? *place : *list.insert(place, {id});
}

void ThreadLedger::Threads::advance(Thread& thread, const ThreadCounters& now) {
  const auto growth = [](std::int64_t& last, std::int64_t value) {
    return value > last ? value - std::exchange(last, value) : 0;
  };
  DiskIo& io = thread.counters.io;
  read += growth(io.read, now.io.read);
  written += growth(io.written, now.io.written) - growth(io.cancelled, now.io.cancelled);
  wait_ns += growth(thread.counters.wait_ns, now.wait_ns);
}

void ThreadLedger::Threads::pay(const Owner& owner, const Credit& credit) {
  // A process that deletes what another has written cancels more than it wrote. That cannot be taken back.
  for (const auto& [metric, amount] : {std::pair(kRead, &read), {kWrite, &written}, {kWait, &wait_ns}}) {
    if (const std::int64_t owed = std::exchange(*amount, 0); owed > 0) credit(owner, metric, owed);
  }
}

std::optional<ThreadCounters> ThreadLedger::read_thread(const Process& process, int id) {
  if (taskstats_ != nullptr) return taskstats_->read_thread(id);
  const std::string file = id == process.pid ? fmt::format("{}/schedstat", id)
                                             : fmt::format("{}/task/{}/schedstat", process.pid, id);
  const OptionalInt wait_ns = parse_schedstat(proc_.read(file, 128).bytes).waiting_ns;
  return wait_ns >= 0 ? std::optional(ThreadCounters{.wait_ns = *wait_ns}) : std::nullopt;
}

void ThreadLedger::read_threads(Process& process) {
  std::vector<int> ids{process.pid};
  if (process.stat.threads > 1)
    ids = proc_.list_numbered(fmt::format("{}/task", process.pid), "").value_or(ids);
  Threads& threads = by_process_[process.pid];
  if (threads.start_cs.value_or(process.stat.start_cs) != process.stat.start_cs) threads = {};
  threads.start_cs = process.stat.start_cs;

  bool was_read = false;
  for (const int id : ids) {
    const bool has_record = (id == process.pid && process.stat.is_exiting) || ended_lately_.contains(id) ||
                            ended_before_.contains(id);
    const auto counters = taskstats_ != nullptr && has_record ? std::nullopt : read_thread(process, id);
    if (counters) threads.advance(threads.find_or_add(id), *counters);
    was_read |= counters.has_value();
  }
  // A thread that is gone stays for one more scan, as its record may be yet to be read.
  for (Thread& thread : threads.list) {
    const bool is_missing = !std::ranges::binary_search(ids, thread.id);
    if (std::exchange(thread.was_missing, is_missing) && is_missing) thread.id = 0;
  }
  std::erase_if(threads.list, [](const Thread& thread) { return thread.id == 0; });

  if (taskstats_ != nullptr) process.io_is_known = has_io_;
  process.wait_is_known = taskstats_ != nullptr ? taskstats_->has_waits()
                                                : was_read || !proc_.exists(std::to_string(process.pid));
}

void ThreadLedger::read(Processes& processes) {
  for (Process& process : processes) {
    if (process.has_run && !process.stat.is_dead()) read_threads(process);
  }
}

void ThreadLedger::take_exit(const ExitRecord& record, std::int64_t interval_ns) {
  ended_lately_.insert(record.thread);
  Threads& threads = by_process_[record.pid];
  // The last scan did not see this process although it was running, so it is not known when it did its I/O.
  if (!threads.start_cs && record.process_age_ns > interval_ns) return;
  Thread& thread = threads.find_or_add(record.thread);
  threads.advance(thread, record.counters);
  threads.list.erase(threads.list.begin() + (&thread - threads.list.data()));
}

void ThreadLedger::credit_running(const Processes& processes, const Credit& credit) {
  for (auto entry = by_process_.begin(); entry != by_process_.end();) {
    Threads& threads = entry->second;
    const Process* const process = find_process(processes, entry->first);
    if (process != nullptr) threads.pay(process->identity->owner, credit);
    const bool is_lost = std::exchange(threads.was_missing, process == nullptr) && process == nullptr;
    entry = is_lost ? by_process_.erase(entry) : std::next(entry);
  }
}

void ThreadLedger::credit_ended(int pid, const Owner& owner, const Credit& credit) {
  if (auto threads = by_process_.extract(pid)) threads.mapped().pay(owner, credit);
}

}  // namespace hostwalk::agent
