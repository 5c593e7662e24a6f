#pragma once

#include "agent/settings.hpp"
#include "agent/snapshot/process.hpp"

namespace hostwalk::agent {

/// Reads the processes of /proc. One whose CPU clock has not moved has not run, so most of them cost one
/// system call.
class Scanner {
 public:
  Scanner(const Root& proc, const Settings& settings);

  struct Scan {
    Processes processes;
    bool restricted = false;  ///< some processes cannot be seen
  };

  /// `before` is the last scan's result.
  Scan scan(const Processes& before);

  /// A long scan reads the first process well before the last. This reads only their CPU times again, which
  /// is quick, so that all are of one moment. `before` is the last scan's result.
  void update_cpu_times(Processes& processes, const Processes& before) const;

  std::string name_of_user(std::int64_t uid);

  /// The CPU of the process's threads that have ended.
  std::int64_t read_ended_threads_ns(const Process& process) const;

 private:
  std::optional<Process> read_process(int pid, const Process* before, OptionalInt clock_ns, Scan& scan);
  std::shared_ptr<const Identity> read_identity(const std::string& folder, const NamedStat& stat,
                                                const Process* before);
  OptionalInt read_swap(const Process& process) const;
  OptionalInt read_pss(const Process& process);
  void refresh_pss(Processes& processes, std::chrono::steady_clock::time_point scan_started_at);
  void drop_just_reaped(Processes& now, const Processes& before) const;
  std::uint32_t oldest_scan_to_keep(const Processes& before);

  const Root& proc_;
  const Settings& settings_;
  bool has_clocks_;
  bool needs_units_;
  std::uint32_t scan_number_ = 0;
  OptionalInt pages_swapped_out_;
  bool is_swap_empty_ = false;  ///< so no process has any, and no file needs to be read for it
  int last_pss_pid_ = 0;
  std::map<std::int64_t, std::string> users_;
};

/// The name that a process is added up under: its group's if a rule matches, or else its own.
std::string name_for(ProcessTraits traits, OptionalInt uid, bool is_kernel_thread,
                     std::span<const GroupRule> groups);

}  // namespace hostwalk::agent
