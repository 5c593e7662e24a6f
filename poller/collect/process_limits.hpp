#pragma once

#include "model/poll_record.hpp"
#include "poller/snmp/client.hpp"

namespace hostwalk::collect {

/// The `proc` lines of the host's snmpd.conf, from UCD-SNMP-MIB's prTable.
snmp::Task<std::vector<ProcessLimit>> read_process_limits(snmp::Client& client);

}  // namespace hostwalk::collect
