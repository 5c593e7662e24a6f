#pragma once

#include <unordered_map>

#include "poller/collect/facts.hpp"
#include "poller/config/settings.hpp"

namespace hostwalk::collect {

/// Turns the names in one host's process table into those that are stored, and tells running processes from
/// zombies and idle loops. A path, arguments or a status is read only where it matters, and once for each
/// process.
class ProcessNames {
 public:
  /// `encoding` is the host's code page; empty for UTF-8.
  snmp::Task<> resolve(snmp::Client& client, usage::ProcessTable& table, const std::string& encoding,
                       const config::PollSettings& settings);

  void forget() { known_.clear(); }

  /// A name whose arguments a rule needed, and which the agent had cut short; empty if there was none.
  const std::string& cut_short() const { return cut_short_; }

 private:
  /// What further requests told about one process.
  struct Known {
    std::string sent_name;
    usage::Ticks cpu_cs;
    std::optional<std::string> name;
    int status_reads = 0;
    bool is_invalid = false;        ///< by its status: a zombie, or an idle kernel thread
    OptionalInt type;               ///< hrSWRunType, read with the status
    bool is_group = false;          ///< `name` is a rule's, to be kept as it is
    std::string own_name, command;  ///< known with `name`
  };
  struct Question {
    std::uint32_t index = 0;
    bool for_status = false;  ///< and type; or else for path and arguments
  };

  std::vector<Question> plan(const usage::ProcessTable& table, const config::Groups& groups);
  void learn_name(Known& known, const std::string& path, const std::string& arguments,
                  const usage::Platform& platform, const std::string& encoding,
                  const config::PollSettings& settings);

  bool type_tells_zombies(const usage::ProcessTable& table) const;

  std::unordered_map<std::uint32_t, Known> known_;
  std::string cut_short_;
};

/// Whether the table has Linux's kernel threads, as appliances do that do not say what they run.
bool shows_linux(const usage::ProcessTable& table);

}  // namespace hostwalk::collect
