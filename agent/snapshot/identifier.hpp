#pragma once

#include "agent/settings.hpp"
#include "agent/snapshot/process.hpp"
#include "agent/snapshot/shared_values.hpp"

namespace hostwalk::agent {

/// Finds out who a process is: its name, command, user, service and parents.
class Identifier {
 public:
  Identifier(const Root& proc, Root var, const Settings& settings);

  /// `earlier` is the same process's last identity, if it had one. The process keeps the parents that it had
  /// then, also after they have ended. `known` finds other processes, so that they need not be read.
  std::shared_ptr<const Identity> identify(int pid, const NamedStat& stat,
                                           const std::shared_ptr<const Identity>& earlier,
                                           const FindProcess& known, int generation = 0);

  /// From `known`, or else read now. Null if it has ended.
  std::shared_ptr<const Identity> find_or_read(int pid, const FindProcess& known, int generation = 0);
  /// find_or_read() remembers what it has read until this is called.
  void forget_ancestors() { ancestors_.clear(); }

  std::string name_of_user(std::int64_t uid);

  /// The name that a process is added up under: its group's if a rule matches, or else its own.
  std::string name_for(ProcessTraits traits, OptionalInt uid, std::string_view command) const;

  Owner share(Attribution attribution) { return owners_.share(std::move(attribution)); }

 private:
  void read_service(const std::string& folder, Identity& identity, Attribution& owner);

  const Root& proc_;
  Root var_;
  const Settings& settings_;
  bool needs_units_;
  std::map<std::int64_t, std::string> users_;
  std::chrono::steady_clock::time_point look_up_nameless_at_;
  std::map<std::string, std::string> service_names_;  ///< by their IDs
  std::map<int, std::shared_ptr<const Identity>> ancestors_;
  SharedValues<Attribution> owners_;
  SharedValues<Identity> identities_;
};

}  // namespace hostwalk::agent
