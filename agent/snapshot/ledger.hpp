#pragma once

#include <functional>
#include <unordered_map>

#include "agent/linux/exit_records.hpp"
#include "agent/snapshot/parent_debts.hpp"

namespace hostwalk::agent {

/// Credits each nanosecond of CPU to one owner, once, also for processes that exit between two scans. It does
/// no I/O. An interval is the time from one scan to the next.
class Ledger {
 public:
  /// Finds the owner of a process that has exited. `as_scanned` is null unless a scan saw it running its last
  /// program.
  using OwnerOfExit = std::function<Owner(const ExitRecord& record, const Process* as_scanned)>;

  /// With `owner_of_exit`, exits come from take_exit(). Without, a parent gets the growth of its children's
  /// time, less what those children were credited with while they ran. Disk I/O is then credited here too, in
  /// the same way.
  Ledger(Credit add, OwnerOfExit owner_of_exit);

  /// Call for all records that have come, before each scan and after it. `latest` is the last scan taken, and
  /// `interval_ns` is how long the present interval has lasted. For a process's last thread, it returns the
  /// owner.
  Owner take_exit(const ExitRecord& record, const Processes& latest, std::int64_t interval_ns);

  /// For a process that is older than the agent: the CPU of its threads that left no record.
  void take_earlier_threads(int pid, std::int64_t cpu_ns) {
    exited_threads_[pid].sum = {.pid = pid, .is_first_thread = false, .cpu_ns = cpu_ns};
  }

  /// `time_cs` is the time of `now`. The first scan credits each process with its whole life.
  /// `some_are_hidden` says that this scan or the one before could not see every process.
  void take_scan(const Processes& before, const Processes& now, std::int64_t time_cs, bool some_are_hidden);

  /// With exit records, call after a scan and the records that followed it. A record lacks a process's last
  /// moments, but its parent's children's time has them: the difference goes to the owners of those children.
  void credit_last_moments(const Processes& before, const Processes& now);

  /// Call last, with the time that the host's CPUs were busy in the interval.
  ///
  /// A process that was hidden from the scans shows only the CPU of its whole life, and not when it used it.
  /// Such processes are credited here, with no more than the host's busy time that nothing else explains.
  void end_interval(OptionalInt host_busy_cs);

 private:
  /// The children of one process that have ended since the last scan, with their own children.
  struct EndedChildren {
    std::int64_t credited_ns = 0;
    std::map<Owner, std::int64_t> count_by_owner;
    int scans_without_growth = 0;
  };
  /// The threads of one process that have exited so far.
  struct ExitedThreads {
    ExitRecord sum;
    std::int64_t count = 0;
    bool process_was_missing = false;
  };
  /// A process stays in /proc for a while after its exit record is sent, as a zombie. Its record accounts
  /// for its CPU, so the scans must not credit that again.
  struct ExitingProcess {
    std::int64_t credited_by_record_ns = 0;
    /// Set if it was exiting already when a scan first saw it. Its record may have come before that scan,
    /// so scans credit it with nothing.
    OptionalInt first_seen_exiting_at_cs;
  };

  void credit(const Owner& owner, std::int64_t cpu_ns);
  void note_end(const ExitRecord& record, const Owner& owner, std::int64_t credited_ns);
  void credit_running(const Process& process, const Process* before, std::int64_t time_cs,
                      bool some_are_hidden);
  void credit_parents(const Processes& before, const Processes& now, bool some_are_hidden);
  void forget_ended(const Processes& before, const Processes& now);

  Credit add_;
  OwnerOfExit owner_of_exit_;
  OptionalInt last_scan_cs_;

  std::unordered_map<int, ExitedThreads> exited_threads_;
  std::unordered_map<int, ExitingProcess> exiting_;
  std::unordered_map<int, EndedChildren> ended_by_parent_;
  /// The processes that the last scan no longer found. Their records may be yet to be read.
  std::unordered_map<int, Process> departed_;

  std::int64_t credited_in_interval_ns_ = 0;
  /// By owner, the most that hidden processes can have used in this interval.
  std::map<Owner, std::int64_t> undated_ns_;

  std::array<ParentDebts, 3> debts_;  ///< of CPU, reads and writes
};

}  // namespace hostwalk::agent
