#pragma once

#include "agent/settings.hpp"

/// The thread that owns Net-SNMP. Both run until SIGINT or SIGTERM.
namespace hostwalk::agent {

/// Waits for snmpd, and follows its restarts. Throws an Error if snmpd refuses a registration.
void run_subagent(const Settings& settings);

/// `snmp_config` holds access lines as in snmpd.conf.
void run_standalone(const Settings& settings, const std::string& listen, const std::string& snmp_config);

}  // namespace hostwalk::agent
