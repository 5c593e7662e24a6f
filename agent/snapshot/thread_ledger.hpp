#pragma once

#include <unordered_map>
#include <unordered_set>

#include "agent/linux/exit_records.hpp"
#include "agent/snapshot/process.hpp"

namespace hostwalk::agent {

/// Follows what the kernel counts only for each thread: the time waited for a CPU and, through taskstats,
/// disk I/O. What a thread has used since it was last read is kept with its process until that is credited.
class ThreadLedger {
 public:
  /// Without `taskstats`, waits come from /proc, and what a thread waited after the last scan is lost.
  ThreadLedger(const Root& proc, ExitRecords* taskstats);

  bool has_io() const { return has_io_; }
  /// Whether waits are known also for processes that have exited.
  bool has_waits_of_exits() const { return taskstats_ != nullptr && taskstats_->has_waits(); }

  /// Reads the threads of the processes that have run, and notes in each which of its counters are known.
  void read(Processes& processes);
  /// `interval_ns` is the time since the last scan.
  void take_exit(const ExitRecord& record, std::int64_t interval_ns);
  /// Call before each batch of exit records.
  void forget_old_exits() { ended_before_ = std::exchange(ended_lately_, {}); }

  void credit_running(const Processes& processes, const Credit& credit);
  void credit_ended(int pid, const Owner& owner, const Credit& credit);

 private:
  struct Thread {
    int id = 0;
    bool was_missing = false;
    ThreadCounters counters;
  };
  struct Threads {
    OptionalInt start_cs;  ///< of the process, once a scan has seen it
    bool was_missing = false;
    std::int64_t read = 0, written = 0, wait_ns = 0;  ///< yet to be credited
    std::vector<Thread> list;                         ///< in the order of their ids

    Thread& find_or_add(int id);
    void advance(Thread& thread, const ThreadCounters& now);
    void pay(const Owner& owner, const Credit& credit);
  };

  void read_threads(Process& process);
  std::optional<ThreadCounters> read_thread(const Process& process, int id);

  const Root& proc_;
  ExitRecords* taskstats_;
  bool has_io_;
  std::unordered_map<int, Threads> by_process_;
  /// A thread stays in /proc for a moment after its record is sent, and must not be taken for a new one.
  std::unordered_set<int> ended_lately_, ended_before_;
};

}  // namespace hostwalk::agent
