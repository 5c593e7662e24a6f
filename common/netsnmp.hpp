#pragma once

// clang-format off
#include <net-snmp/net-snmp-config.h>
#include <net-snmp/net-snmp-includes.h>
// clang-format on

#include <functional>
#include <string_view>

namespace hostwalk {

/// Receives each line that Net-SNMP logs, with its syslog priority.
using NetSnmpLog = std::function<void(int priority, std::string_view line)>;

/// Call before init_snmp(). Keeps the library from reading the machine's SNMP configuration, loading MIBs and
/// writing state, and sends its messages to `log`.
void isolate_netsnmp(NetSnmpLog log);

}  // namespace hostwalk
