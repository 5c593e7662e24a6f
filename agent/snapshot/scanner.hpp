#pragma once

#include <span>

#include "agent/linux/process.hpp"
#include "agent/settings.hpp"

namespace hostwalk::agent {

/// What seldom changes of a process, shared between snapshots.
struct Identity {
  std::string kernel_name;             ///< as in stat
  std::string name;                    ///< whole, folded or grouped: what it is added up under
  std::optional<std::string> command;  ///< its words, separated by NUL; cut at kLongestCommand
  Figure uid;
  std::string user;
  std::string unit;  ///< read only if a rule asks for it

  static constexpr std::size_t kLongestCommand = 2048;
  std::string_view path() const;
  std::string arguments() const;
  bool operator==(const Identity&) const = default;
};

struct Process {
  int pid = 0;
  std::uint32_t read_in_scan = 0;
  ProcessStat stat;
  Figure pss_kib;
  std::shared_ptr<const Identity> identity;

  bool is_same_as(const Process& other) const {
    return pid == other.pid && stat.start_cs == other.stat.start_cs;
  }
};

/// In the order of their PIDs.
using Processes = std::vector<Process>;
const Process* find_process(std::span<const Process> processes, int pid);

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

  std::string name_of_user(std::int64_t uid);

  /// The CPU of the process's threads that have ended.
  std::int64_t read_ended_threads_ns(const Process& process) const;

 private:
  std::optional<Process> read_process(int pid, const Process* before, Figure clock_ns, Scan& scan);
  std::shared_ptr<const Identity> read_identity(const std::string& folder, const NamedStat& stat,
                                                const Process* before);
  Figure read_pss(const Process& process);
  void refresh_pss(Processes& processes);
  void drop_just_reaped(Processes& now, const Processes& before) const;
  std::uint32_t oldest_scan_to_keep(const Processes& before);

  const Root& proc_;
  const Settings& settings_;
  bool has_clocks_;
  bool needs_units_;
  std::uint32_t scan_number_ = 0;
  Figure pages_swapped_out_;
  int last_pss_pid_ = 0;
  std::map<std::int64_t, std::string> users_;
};

/// The name that a process is added up under: its group's if a rule matches, or else its own.
std::string name_for(ProcessTraits traits, Figure uid, bool is_kernel_thread,
                     std::span<const GroupRule> groups);

}  // namespace hostwalk::agent
