#pragma once

#include "model/group_rules.hpp"
#include "poller/snmp/client.hpp"

namespace hostwalk::collect {

struct NameReading {
  usage::NameTable table;
  bool has_snapshot = false;
  bool restricted = false;  ///< the agent cannot see every process
  bool pss = false;         ///< the memory in the table is PSS, and not RSS
  OptionalInt cpus;
  /// A name that a rule on path or arguments might have split, had it been in the agent's configuration.
  std::string beyond_rules;
};

/// Reads HOSTWALK-MIB's table by name, with the measure of memory that the agent is set to. `pss` is the
/// measure to expect; if it is wrong, that costs a second walk.
snmp::Task<NameReading> read_name_table(snmp::Client& client, bool pss, std::span<const GroupRule> groups,
                                        std::size_t most_rows, std::size_t expected_rows);

}  // namespace hostwalk::collect
