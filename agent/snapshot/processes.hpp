#pragma once

#include "agent/linux/exec_events.hpp"
#include "agent/snapshot/exit_owners.hpp"
#include "agent/snapshot/ledger.hpp"
#include "agent/snapshot/newcomers.hpp"
#include "agent/snapshot/thread_ledger.hpp"
#include "agent/snapshot/usage_tables.hpp"
#include "agent/snapshot/victims.hpp"

namespace hostwalk::agent {

/// The processes at one moment: by PID, and added up in each of kProcessDimensions.
struct ProcessSnapshot {
  /// The host's uptime when the CPU counters were read. It rises from each snapshot to the next.
  OptionalInt time_cs;
  OptionalInt host_busy_cs;
  OptionalInt cpus;
  bool restricted = false;
  Processes processes;
  ByDimension<std::vector<AccountRow>> rows;
  std::vector<Attribution> commands;  ///< what the labels of rows[kByCommand] say
  OptionalInt oom_kills;
  std::vector<Victim> victims;
};

/// Puts scans, the kernel's events and the counters together.
///
/// Any read can hang, and the work then starts again on another thread. So each step first reads all that it
/// needs, and only then moves the counters.
class ProcessSampler {
 public:
  /// `var` is where the names of containers are.
  ProcessSampler(Root proc, Root sys, Root var, const Settings& settings);
  ProcessSampler(const ProcessSampler&) = delete;

  bool has_exit_records() const { return exits_.has_value(); }
  bool has_exec_events() const { return execs_.has_value(); }

  /// With either of those, call twice a second.
  void take_events();
  std::shared_ptr<const ProcessSnapshot> make();

 private:
  Owner owner_of_exit(const ExitRecord& record, const Process* as_scanned);
  void start_exit_accounting(const Processes& first_scan);
  void read_exits(const Processes& latest);
  void credit_exits(const Processes& latest);
  void credit_scan(const ProcessSnapshot& snapshot);
  OptionalInt read_oom_kills() const;
  std::vector<Victim> find_suspects(const Processes& now) const;
  Running figures_of_ended(const Processes& now) const;
  std::int64_t next_time_cs();

  Root proc_;
  std::optional<ExitRecords> exits_;
  std::optional<ExecEvents> execs_;
  std::vector<ExitRecord> unbooked_exits_;
  OptionalInt oom_kills_after_exits_;  ///< read if one of those was killed
  Identifier identifier_;
  Scanner scanner_;
  Newcomers newcomers_;
  ExitOwners exit_owners_;
  ServiceLimits limits_;
  UsageTables tables_;
  Credit credit_;
  Ledger ledger_;
  ThreadLedger threads_;
  Victims victims_;
  std::shared_ptr<const ProcessSnapshot> latest_ = std::make_shared<const ProcessSnapshot>();
  std::chrono::steady_clock::time_point latest_scan_started_at_, latest_stamped_at_;
};

}  // namespace hostwalk::agent
