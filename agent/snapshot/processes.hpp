#pragma once

#include "agent/snapshot/ledger.hpp"
#include "agent/snapshot/names.hpp"
#include "agent/snapshot/scanner.hpp"

namespace hostwalk::agent {

/// The processes at one moment, by PID and by name.
struct ProcessSnapshot {
  /// The host's uptime when the CPU counters were read. It rises from each snapshot to the next.
  OptionalInt time_cs;
  OptionalInt host_busy_cs;
  OptionalInt cpus;
  bool restricted = false;
  Processes processes;
  std::vector<NameTotals> names;
};

/// Puts scans, exit records and the names' counters together.
class ProcessSampler {
 public:
  ProcessSampler(Root proc, const Settings& settings);
  ProcessSampler(const ProcessSampler&) = delete;

  bool has_exit_records() const { return exits_.has_value(); }

  /// With exit records, call several times a second.
  void take_exits();
  std::shared_ptr<const ProcessSnapshot> make();

 private:
  std::string name_of_exit(const ExitRecord& record, const Process* as_scanned, const Process* parent) const;
  std::string name_with_user_of(const ExitRecord& record, const Process& process) const;
  void start_exit_accounting(const Processes& first_scan);
  void learn_whole_names(const Processes& processes);
  void read_exits();
  void credit_exits(const Processes& latest);
  std::int64_t next_time_cs();

  Root proc_;
  const Settings& settings_;
  std::optional<ExitRecords> exits_;
  std::vector<ExitRecord> unbooked_exits_;
  Scanner scanner_;
  NameAccounts accounts_;
  Ledger ledger_;
  std::shared_ptr<const ProcessSnapshot> latest_ = std::make_shared<const ProcessSnapshot>();
  std::chrono::steady_clock::time_point latest_scan_started_at_, latest_stamped_at_;
  /// The whole names that scans have found for cut ones; empty where there are several.
  std::map<std::string, std::string> whole_names_;
};

}  // namespace hostwalk::agent
