#pragma once

#include "agent/snapshot/process.hpp"

namespace hostwalk::agent {

/// A process that the kernel has probably killed for lack of memory.
struct Victim {
  int pid = 0;
  Owner owner;
  std::int64_t rss_kib = 0;
  bool its_cgroup_had_a_kill = false;
  std::int64_t number = 0;  ///< among the kills since boot, from 1
};

/// The kernel counts its kills in /proc/vmstat, but names the victims only in its log, which the agent may
/// not read. So a kill is put down to the largest process that ended as the count rose. It does no I/O.
class Victims {
 public:
  /// Whether `kills`, the kernel's count, has some that are not yet put down to a process.
  bool has_new(OptionalInt kills) const { return explained_ && kills > explained_; }

  void suspect(Victim process) { suspects_.push_back(std::move(process)); }

  /// Takes the count as it was read after the suspects ended, chooses among them, and clears the rest.
  void choose(OptionalInt kills);
  /// Stops looking for the victims of the kills up to this count.
  void give_up_on(OptionalInt kills) { keep_highest(explained_, kills); }

  /// The latest few, in the order of their numbers.
  const std::vector<Victim>& latest() const { return latest_; }

 private:
  OptionalInt explained_;
  std::vector<Victim> suspects_, latest_;
};

}  // namespace hostwalk::agent
