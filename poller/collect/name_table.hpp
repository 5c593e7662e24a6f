#pragma once

#include "poller/config/settings.hpp"
#include "poller/snmp/client.hpp"

namespace hostwalk::collect {

/// How hostwalk-agent is set up on a host.
struct AgentOffer {
  bool pss = false;  ///< its measure of memory is PSS, and not RSS
  /// It has the tables by user, service and command, which the first release lacks.
  bool has_details = false;
  bool has_exit_records = false, has_exec_events = false;

  // As of the last table, for `probe`, whose one poll has no rates to show this.
  std::array<std::uint32_t, kMostMetrics> names_without{};  ///< the running names that lack each figure
  bool shows_throttling = false;

  void learn_from(const usage::NameTable& table);
};

/// Reading these makes the agent scan no processes. What cannot be read stays as it was.
snmp::Task<> read_agent_offer(snmp::Client& client, AgentOffer& offer);

struct NameReading {
  usage::NameTable table;
  bool has_snapshot = false;
  bool restricted = false;  ///< the agent cannot see every process
  bool pss = false;         ///< the memory in the table is PSS, and not RSS
  OptionalInt cpus;
  /// A name that a rule on path or arguments might have split, had it been in the agent's configuration.
  std::string beyond_rules;
};

/// Reads HOSTWALK-MIB's tables by name, user, service and command. They are walked side by side, so that all
/// are of one snapshot. If `offer` is wrong about the measure of memory, that costs a second walk.
snmp::Task<NameReading> read_name_table(snmp::Client& client, AgentOffer offer,
                                        const config::PollSettings& settings, std::size_t expected_rows);

}  // namespace hostwalk::collect
