#pragma once

#include <span>

#include "agent/linux/process.hpp"
#include "model/metrics.hpp"

namespace hostwalk::agent {

/// What seldom changes of a process, shared between snapshots.
struct Identity {
  std::string kernel_name;             ///< as in stat
  std::string name;                    ///< whole, folded or grouped: what it is added up under
  std::optional<std::string> command;  ///< its words, separated by NUL; cut at kLongestCommand
  /// The real user. Groups match on it, because an exit record tells no other.
  OptionalInt uid;
  std::string user;
  /// The user whose rights it has at the moment, which `ps` shows.
  OptionalInt effective_uid;
  std::string effective_user;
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
  OptionalInt pss_kib;
  std::shared_ptr<const Identity> identity;
  bool ran_after_it_was_read = false;  ///< its CPU time is newer than the rest, so the next scan must read it
  OptionalInt swap_kib;

  /// What it adds to its name's figures. Counters are the Ledger's job, as they outlive the process.
  Figures gauges() const {
    Figures figures;
    figures[kMem] = stat.rss_kib;
    figures[kCount] = 1;
    figures[metric_index("swap")] = swap_kib;
    return figures;
  }

  bool is_same_as(const Process& other) const {
    return pid == other.pid && stat.start_cs == other.stat.start_cs;
  }
};

/// In the order of their PIDs.
using Processes = std::vector<Process>;
const Process* find_process(std::span<const Process> processes, int pid);

/// Null unless it is the same process, and not only its PID.
const Process* same_in(const Processes& processes, const Process& process);

/// By how much its children's time has grown since `before`.
std::int64_t growth_of_children(const Process& process, const Processes& before);

}  // namespace hostwalk::agent
