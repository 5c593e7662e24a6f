#pragma once

#include <unordered_map>

#include "agent/linux/exit_records.hpp"
#include "agent/snapshot/identifier.hpp"

namespace hostwalk::agent {

/// Finds the owners of processes that have exited. A record has only a cut name, a user and a parent's PID.
/// So the rest comes from the process as it was last seen or, if it never was, from its parent.
class ExitOwners {
 public:
  ExitOwners(Identifier& identifier, const Settings& settings)
      : identifier_(identifier), settings_(settings) {}

  /// Reads what owner_of() will need for these records: their users' names, and their parents. `known` finds
  /// the processes that have been seen.
  void prepare(std::vector<ExitRecord>& records, const FindProcess& known);

  /// `seen` is the process while it ran its last program, or null. This reads no file.
  Owner owner_of(const ExitRecord& record, const Process* seen);

  /// An exit record has only the first 15 bytes of a name. Scans show which whole names those stand for.
  void learn_whole_names(const Processes& processes);

 private:
  /// What a child can learn from its parent.
  struct Parent {
    std::shared_ptr<const Identity> identity;  ///< null if it was never seen
    Owner owner;                               ///< null if nothing is known of it
    std::string unit;
    bool was_started_by_init = false;
  };

  Parent parent_with(int pid, int generation);
  Owner owner_of_unseen(const ExitRecord& record, const Parent& parent);
  Attribution with_user_of(const ExitRecord& record, const Identity& identity) const;

  Identifier& identifier_;
  const Settings& settings_;
  /// Of the records at hand, by PID.
  std::unordered_map<int, std::shared_ptr<const Identity>> seen_parents_;
  std::unordered_map<int, ExitRecord> unseen_parents_;
  /// Empty where a cut name stands for several.
  std::map<std::string, std::string> whole_names_;
};

}  // namespace hostwalk::agent
