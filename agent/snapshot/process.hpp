#pragma once

#include <functional>
#include <span>

#include "agent/linux/process.hpp"
#include "model/attribution.hpp"
#include "model/metrics.hpp"

namespace hostwalk::agent {

/// What a process's figures are credited to. Processes that are alike in this share one.
using Owner = std::shared_ptr<const Attribution>;

/// Adds to one of an owner's counters, in nanoseconds or in bytes.
using Credit = std::function<void(const Owner& owner, std::size_t metric, std::int64_t amount)>;

/// What seldom changes of a process. It is shared between snapshots, and between processes that are alike.
struct Identity {
  std::string kernel_name;  ///< as in stat
  Owner owner;
  std::string own_name;              ///< whole and folded, but before any group rule
  std::optional<std::string> words;  ///< its command line, separated by NUL; cut at kLongestCommand
  /// The real user. Groups match on it, because an exit record tells no other.
  OptionalInt uid;
  std::string user;
  /// The user whose rights it has at the moment, which `ps` shows.
  OptionalInt effective_uid;
  std::string effective_user;
  std::string unit;                      ///< read only if a rule asks for it
  std::string cgroup, container_cgroup;  ///< see CgroupService
  bool was_started_by_init = false;

  static constexpr std::size_t kLongestCommand = 2048;
  std::string_view path() const;
  std::string arguments() const;
  auto operator<=>(const Identity&) const = default;
};

struct Process {
  int pid = 0;
  std::uint32_t read_in_scan = 0;
  ProcessStat stat;
  OptionalInt pss_kib;
  std::shared_ptr<const Identity> identity;
  bool ran_after_it_was_read = false;  ///< its CPU time is newer than the rest, so the next scan must read it
  bool has_run = false;                ///< since the scan before
  bool io_is_known = false, wait_is_known = false;
  OptionalInt swap_kib, open_files;
  /// Read only where there are no exit records. It includes the children that the process has waited for.
  std::int64_t read_bytes = 0, written_bytes = 0;

  /// What it adds to its owner's figures. Counters are the ledgers' job, as they outlive the process, so here
  /// they are 0 if they can be read for it.
  Figures figures() const {
    Figures all;
    all[kCpu] = 0;
    all[kMem] = stat.rss_kib;
    all[kCount] = 1;
    all[kSwap] = swap_kib;
    all[kFiles] = open_files;
    if (io_is_known) all[kRead] = all[kWrite] = 0;
    if (wait_is_known) all[kWait] = 0;
    return all;
  }

  bool is_same_as(const Process& other) const {
    return pid == other.pid && stat.start_cs == other.stat.start_cs;
  }
};

/// In the order of their PIDs.
using Processes = std::vector<Process>;
const Process* find_process(std::span<const Process> processes, int pid);

/// Null if it knows no process with that PID.
using FindProcess = std::function<const Process*(int pid)>;

/// Null unless it is the same process, and not only its PID.
const Process* same_in(const Processes& processes, const Process& process);

/// By how much its children's time has grown since `before`.
std::int64_t growth_of_children(const Process& process, const Processes& before);

}  // namespace hostwalk::agent
