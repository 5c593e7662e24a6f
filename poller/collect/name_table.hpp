#pragma once

#include "mibs/group_rules.hpp"
#include "poller/snmp/client.hpp"

namespace hostwalk::collect {

struct NameReading {
  usage::NameTable table;
  bool has_snapshot = false;
  bool restricted = false;  ///< the agent cannot see every process
  Figure cpus;
  /// A name that a rule on path or arguments might have split, had it been in the agent's configuration.
  std::string beyond_rules;
};

/// Reads HOSTWALK-MIB's table by name, with PSS in place of RSS if `pss`.
snmp::Task<NameReading> read_name_table(snmp::Client& client, bool pss, std::span<const GroupRule> groups,
                                        std::size_t most_rows, std::size_t expected_rows);

}  // namespace hostwalk::collect
