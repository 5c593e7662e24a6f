#pragma once

#include <unordered_map>

#include "agent/snapshot/scanner.hpp"

namespace hostwalk::agent {

/// The processes that have started a program since the last scan. They may be gone by the next, and an exit
/// record has no command line and no cgroup, so they are read as they come.
class Newcomers {
 public:
  /// Without exit records, `follows_them` is set: they are read again and again, to learn what they use.
  Newcomers(Scanner& scanner, bool follows_them) : scanner_(scanner), follows_them_(follows_them) {}

  void note_exec(int pid);
  /// Call about twice a second. `latest` is the last scan.
  void look(const Processes& latest);

  /// As it was last seen; null if it never was.
  const Process* find(int pid) const;
  /// The same, or else from `latest`, which must outlive the result.
  FindProcess or_else(const Processes& latest) const;

  void forget(int pid) { entries_.erase(pid); }
  void clear() { entries_.clear(); }

  /// Without exit records: credits those that are not in the scan `now` with what they were seen to use. It
  /// returns `latest` with all newcomers added, each with what it has been credited with, so that the Ledger
  /// does not credit that to their parents too.
  Processes credit_ended(const Processes& latest, const Processes& now, const Credit& credit) const;

 private:
  struct Entry {
    std::optional<Process> process;
    int looks = 0;  ///< since its last exec
    bool has_ended = false;
    bool is_parent = false;  ///< of another newcomer
  };

  void look_at(int pid, const Processes& latest);

  Scanner& scanner_;
  bool follows_them_;
  std::unordered_map<int, Entry> entries_;
};

}  // namespace hostwalk::agent
