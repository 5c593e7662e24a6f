#pragma once

#include <unordered_set>

#include "storage/sqlite/alert_rows.hpp"

namespace hostwalk::storage {

/// Changes which hosts a history has, and under which names. For use within Writer::change().
class Roster {
 public:
  Roster(Connection& db, UnixTime now) : db_(db), now_(now) {}

  /// Gives the history, counters and alerts of `old_name` to `name`. Returns whether there was anything to
  /// give.
  ///
  /// If `name` has been polled already, the old host is retired instead, and the commands read the two as
  /// one. That is not done if `old_name` is still listed, as it is then another machine's name by now.
  bool rename(const std::string& old_name, const std::string& name, bool old_name_is_listed);

  /// Returns the names of those that it retired.
  std::vector<std::string> retire_all_but(const std::unordered_set<std::string>& listed);

  /// Deletes all that is kept of a host. Throws a UsageError if there is none of that name.
  void forget(const std::string& name);

 private:
  std::vector<Host> hosts();
  void retire(Host host, std::string_view reason);

  Connection& db_;
  UnixTime now_;
};

}  // namespace hostwalk::storage
