#include <cerrno>

#include "agent/snmp/library.hpp"
#include "agent/snmp/server.hpp"
#include "agent/snmp/shortcut.hpp"
#include "common/log.hpp"
#include "common/text.hpp"

namespace hostwalk::agent {
namespace {

// Net-SNMP's callbacks carry no context that it would not free().
bool connected = false;
int connections = 0;

std::string why_no_master(const std::string& socket) {
  const std::string path = socket.starts_with("unix:") ? socket.substr(5) : socket;
  if (!contains(path, ":") && access(path.c_str(), R_OK | W_OK) != 0 && errno == EACCES) {
    return "permission denied; put `agentXPerms 0660 0755 root GROUP` in snmpd.conf, with a group of this "
           "user";
  }
  return "is snmpd running, with `master agentx` in snmpd.conf?";
}

}  // namespace

void run_subagent(const Settings& settings) {
  prepare_library(true);
  netsnmp_ds_set_string(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_X_SOCKET, settings.agentx_socket.c_str());
  Snapshots snapshots(settings);
  if (init_agent(kApplication) != 0) log::debug("Net-SNMP has no access to kernel memory, and needs none");
  // After init_agent(), which sets it to 15 s. It is also the time between attempts to connect.
  netsnmp_ds_set_int(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_AGENTX_PING_INTERVAL, 1);
  // Open, register, ping and close block: against a stopped master, for 18 s with the defaults.
  netsnmp_ds_set_int(NETSNMP_DS_LIBRARY_ID, NETSNMP_DS_LIB_TIMEOUT, 1);
  netsnmp_ds_set_int(NETSNMP_DS_LIBRARY_ID, NETSNMP_DS_LIB_RETRIES, 0);
  Handler handler(snapshots, {standard_module(), hostwalk_module()}, false);
  answer_walks_directly(handler);
  const auto on_session = [](int /*major*/, int minor, void* /*session*/, void* /*unused*/) {
    connected = minor == SNMPD_CALLBACK_INDEX_START;
    if (connected) {
      ++connections;
      for (const Oid& region : standard_module().inner_regions) Handler::claim_from_master(region);
    }
    return SNMPERR_SUCCESS;
  };
  for (const int event : {SNMPD_CALLBACK_INDEX_START, SNMPD_CALLBACK_INDEX_STOP})
    snmp_register_callback(SNMP_CALLBACK_APPLICATION, event, on_session, nullptr);

  const RunningLibrary library;
  std::optional<std::pair<bool, int>> logged;
  auto connected_at = std::chrono::steady_clock::now();
  serve(snapshots, handler, [&] {
    if (std::exchange(logged, std::pair(connected, connections)) == std::pair(connected, connections)) return;
    if (!connected) {
      log::warning("waiting for snmpd at {}: {}", settings.agentx_socket,
                   why_no_master(settings.agentx_socket));
      return;
    }
    log::info("serving through snmpd at {}", settings.agentx_socket);
    // The library takes its uptime from the master's. A mere pause of snmpd also costs the connection.
    const auto now = std::chrono::steady_clock::now();
    if (std::chrono::milliseconds(netsnmp_get_agent_uptime() * 10) < now - std::exchange(connected_at, now))
      snapshots.renumber_file_systems();
  });
}

}  // namespace hostwalk::agent
