#include "common/netsnmp.hpp"

#include <cstdlib>
#include <string>

#include "common/text.hpp"

namespace hostwalk {
namespace {

NetSnmpLog& log_target() {
  static NetSnmpLog target;
  return target;
}

int forward_message(int /*major*/, int /*minor*/, void* server_argument, void* /*client_argument*/) {
  const auto* const message = static_cast<const snmp_log_message*>(server_argument);
  if (const auto line = trim(message->msg); !line.empty()) log_target()(message->priority, line);
  return SNMPERR_SUCCESS;
}

}  // namespace

void isolate_netsnmp(NetSnmpLog log) {
  log_target() = std::move(log);
  // No client argument: the library would free() it on shutdown.
  snmp_register_callback(SNMP_CALLBACK_LIBRARY, SNMP_CALLBACK_LOGGING, forward_message, nullptr);
  snmp_enable_calllog();

  for (const int option : {NETSNMP_DS_LIB_DONT_READ_CONFIGS, NETSNMP_DS_LIB_DISABLE_PERSISTENT_LOAD,
                           NETSNMP_DS_LIB_DISABLE_PERSISTENT_SAVE, NETSNMP_DS_LIB_DONT_LOAD_HOST_FILES}) {
    netsnmp_ds_set_boolean(NETSNMP_DS_LIBRARY_ID, option, 1);
  }
  // These have no switch but the environment.
  setenv("MIBS", "", 1);
  setenv("MIBDIRS", "", 1);
  unsetenv("MIBFILES");
  setenv("SNMPCONFPATH", "/dev/null", 1);
  // init_snmp() creates cert_indexes here whatever the options say, and nothing can be created under a
  // device.
  set_persistent_directory("/dev/null");
}

}  // namespace hostwalk
