#pragma once

#include <functional>
#include <unordered_map>

#include "agent/linux/exit_records.hpp"
#include "agent/snapshot/parent_debts.hpp"

namespace hostwalk::agent {

/// Credits each nanosecond of CPU to one name, once, also of processes that exit between two scans. No I/O.
class Ledger {
 public:
  using Credit = std::function<void(const std::string& name, std::int64_t cpu_ns)>;
  /// The name for a process that no scan has seen running that program. The parent may be null.
  using NameOfExit = std::function<std::string(const ExitRecord& record, const Process* parent)>;

  /// With `name_of_exit`, exits come from take_exit(). Without, a parent's name gets the growth of its
  /// children's time, less what those children were credited with while they ran.
  Ledger(Credit credit, NameOfExit name_of_exit)
      : credit_(std::move(credit)), name_of_exit_(std::move(name_of_exit)) {}

  /// Call for all records that have come, before each scan and after it. `latest` is the last scan taken.
  void take_exit(const ExitRecord& record, const Processes& latest);

  /// For a process that is older than the agent: the CPU of its threads that left no record.
  void take_earlier_threads(int pid, std::int64_t cpu_ns) {
    threads_[pid].sum = {.pid = pid, .is_first_thread = false, .cpu_ns = cpu_ns};
  }

  /// `time_cs` is the time of `now`. The first scan credits each process with its whole life.
  void take_scan(const Processes& before, const Processes& now, std::int64_t time_cs);

  /// With exit records, call after a scan and the records that followed it. A record lacks a process's last
  /// moments, but its parent's children's time has them: the difference goes to the names of those children.
  void credit_last_moments(const Processes& before, const Processes& now);

 private:
  /// The children of one process that have ended since the last scan, with their own children.
  struct Ended {
    std::int64_t credited_ns = 0;
    std::map<std::string, std::int64_t> count_by_name;
    int scans_without_growth = 0;
  };
  /// The threads of one process that have exited so far.
  struct Threads {
    ExitRecord sum;
    bool process_was_missing = false;
  };
  /// A process in the scans whose CPU they must not credit in full.
  struct Exception {
    std::int64_t credited_ns = 0;
    /// If it was exiting when first seen, then: its record may have been credited already.
    Figure left_to_its_record_since;
  };

  void note_end(const ExitRecord& record, const std::string& name, std::int64_t credited_ns);
  void credit_running(const Process& process, const Process* before, std::int64_t time_cs);
  void forget_ended(const Processes& before, const Processes& now);

  Credit credit_;
  NameOfExit name_of_exit_;
  bool has_scanned_ = false;

  std::unordered_map<int, Threads> threads_;
  std::unordered_map<int, Exception> exceptions_;
  std::unordered_map<int, Ended> ended_;  ///< by their parent
  std::unordered_map<int, Process>
      departed_;  ///< gone during the last scan, so their records are yet to be read

  ParentDebts debts_;
};

}  // namespace hostwalk::agent
