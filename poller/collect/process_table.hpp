#pragma once

#include "poller/snmp/client.hpp"

namespace hostwalk::collect {

/// Walks name, CPU and memory of HOST-RESOURCES' process tables, and joins them by index; any cell may be
/// missing. The names are as the agent sent them.
snmp::Task<usage::ProcessTable> read_process_table(snmp::Client& client, std::size_t most_rows,
                                                   std::size_t expected_rows);

}  // namespace hostwalk::collect
