#pragma once

#include "poller/snmp/client.hpp"
#include "storage/records.hpp"

namespace hostwalk::collect {

/// The `proc` lines of the host's snmpd.conf, from UCD-SNMP-MIB's prTable.
snmp::Task<std::vector<storage::ProcessLimit>> read_process_limits(snmp::Client& client);

}  // namespace hostwalk::collect
