#pragma once

#include <functional>
#include <unordered_map>

#include "agent/linux/exit_records.hpp"
#include "agent/snapshot/parent_debts.hpp"

namespace hostwalk::agent {

/// Credits each nanosecond of CPU to one name, once, also for processes that exit between two scans. It does
/// no I/O. An interval is the time from one scan to the next.
class Ledger {
 public:
  using AddCpu = std::function<void(const std::string& name, std::int64_t cpu_ns)>;
  /// Names a process that has exited. `as_scanned` is null unless a scan saw it running its last program, and
  /// `parent` is null unless a scan saw that.
  using NameOfExit =
      std::function<std::string(const ExitRecord& record, const Process* as_scanned, const Process* parent)>;

  /// With `name_of_exit`, exits come from take_exit(). Without, a parent's name gets the growth of its
  /// children's time, less what those children were credited with while they ran.
  Ledger(AddCpu add_cpu, NameOfExit name_of_exit)
      : add_cpu_(std::move(add_cpu)), name_of_exit_(std::move(name_of_exit)) {}

  /// Call for all records that have come, before each scan and after it. `latest` is the last scan taken, and
  /// `interval_ns` is how long the present interval has lasted.
  void take_exit(const ExitRecord& record, const Processes& latest, std::int64_t interval_ns);

  /// For a process that is older than the agent: the CPU of its threads that left no record.
  void take_earlier_threads(int pid, std::int64_t cpu_ns) {
    exited_threads_[pid].sum = {.pid = pid, .is_first_thread = false, .cpu_ns = cpu_ns};
  }

  /// `time_cs` is the time of `now`. The first scan credits each process with its whole life.
  /// `some_are_hidden` says that this scan or the one before could not see every process.
  void take_scan(const Processes& before, const Processes& now, std::int64_t time_cs, bool some_are_hidden);

  /// With exit records, call after a scan and the records that followed it. A record lacks a process's last
  /// moments, but its parent's children's time has them: the difference goes to the names of those children.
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
    std::map<std::string, std::int64_t> count_by_name;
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

  void credit(const std::string& name, std::int64_t cpu_ns);
  void note_end(const ExitRecord& record, const std::string& name, std::int64_t credited_ns);
  void credit_running(const Process& process, const Process* before, std::int64_t time_cs,
                      bool some_are_hidden);
  void forget_ended(const Processes& before, const Processes& now);

  AddCpu add_cpu_;
  NameOfExit name_of_exit_;
  OptionalInt last_scan_cs_;

  std::unordered_map<int, ExitedThreads> exited_threads_;
  std::unordered_map<int, ExitingProcess> exiting_;
  std::unordered_map<int, EndedChildren> ended_by_parent_;
  /// The processes that the last scan no longer found. Their records may be yet to be read.
  std::unordered_map<int, Process> departed_;

  std::int64_t credited_in_interval_ns_ = 0;
  /// By name, the most that hidden processes can have used in this interval.
  std::map<std::string, std::int64_t> undated_ns_;

  ParentDebts debts_;
};

}  // namespace hostwalk::agent
