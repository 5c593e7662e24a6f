#pragma once

#include "agent/snapshot/identifier.hpp"

namespace hostwalk::agent {

/// Reads the processes of /proc. One whose CPU clock has not moved has not run, so most of them cost one
/// system call.
class Scanner {
 public:
  /// `reads_io` is for where there are no exit records, and so no taskstats to ask.
  Scanner(const Root& proc, const Settings& settings, Identifier& identifier, bool reads_io);

  struct Scan {
    Processes processes;
    bool restricted = false;  ///< some processes cannot be seen
  };

  /// `before` is the last scan's result, and `newcomer` finds the processes that were seen since.
  Scan scan(const Processes& before, const FindProcess& newcomer);

  /// Reads one process between two scans. `known` finds it and others as they were last seen. Its I/O is only
  /// that of its first thread, since the process's own file includes children that may be newcomers too.
  std::optional<Process> read_newcomer(int pid, const FindProcess& known);

  /// A long scan reads the first process well before the last. This reads only their CPU times again, which
  /// is quick, so that all are of one moment. `before` is the last scan's result.
  void update_cpu_times(Processes& processes, const Processes& before) const;

  /// The CPU of the process's threads that have ended.
  std::int64_t read_ended_threads_ns(const Process& process) const;

 private:
  std::optional<Process> read_process(int pid, const Process* before, OptionalInt clock_ns,
                                      const FindProcess& known, Scan& scan);
  void read_io(Process& process, const std::string& file) const;
  bool is_unchanged(const Process& idle, const Processes& before) const;
  OptionalInt count_open_files(const Process& process) const;
  OptionalInt read_swap(const Process& process) const;
  OptionalInt read_pss(const Process& process);
  void refresh_pss(Processes& processes, std::chrono::steady_clock::time_point scan_started_at);
  void drop_just_reaped(Processes& now, const Processes& before) const;
  std::uint32_t scan_due_for_rereading(const Processes& before);

  const Root& proc_;
  const Settings& settings_;
  Identifier& identifier_;
  bool has_clocks_;
  bool reads_io_;
  bool fd_size_is_count_;  ///< as from Linux 6.2, where it needs no right to list the folder
  std::uint32_t scan_number_ = 0;
  OptionalInt pages_swapped_out_;
  bool is_swap_empty_ = false;  ///< so no process has any, and no file needs to be read for it
  int last_pss_pid_ = 0;
};

}  // namespace hostwalk::agent
