#include "agent/snmp/server.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <csignal>

#include "agent/snmp/handler.hpp"
#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"

namespace hostwalk::agent {
namespace {

constexpr const char* kApplication = "hostwalk-agent";

// Net-SNMP's callbacks carry no context that it would not free().
volatile std::sig_atomic_t stop_requested = 0;
bool connected = false;
int connections = 0;
std::string refusal;
std::string config_error;
SystemTexts system_texts;

void take_library_message(int priority, std::string_view line) {
  // netsnmp_register_handler() reports success whatever the master says; only this message tells.
  if (line.starts_with("registering pdu failed")) {
    refusal =
        contains(line, "263")
            ? "another subagent, such as a second hostwalk-agent, serves the same objects (AgentX error 263)"
            : line;
  } else if (contains(line, ": line ") && contains(line, ": Error: ")) {
    if (config_error.empty()) config_error = line;
  } else if (!contains(line, "no access control information configured")) {  // we say that in our own words
    log::write(priority <= LOG_WARNING ? log::Level::warning : log::Level::debug,
               fmt::format("Net-SNMP: {}", line));
  }
}

void start_library(bool as_subagent) {
  for (const int signal : {SIGINT, SIGTERM}) {
    struct sigaction action{};
    action.sa_handler = [](int) { stop_requested = 1; };
    sigaction(signal, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGHUP, SIG_IGN);
  isolate_netsnmp(take_library_message);
  netsnmp_ds_set_boolean(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_ROLE, as_subagent ? 1 : 0);
  for (const int option : {NETSNMP_DS_AGENT_NO_ROOT_ACCESS, NETSNMP_DS_AGENT_NO_CONNECTION_WARNINGS,
                           NETSNMP_DS_AGENT_DISABLE_PERL, NETSNMP_DS_AGENT_DONT_LOG_TCPWRAPPERS_CONNECTS}) {
    netsnmp_ds_set_boolean(NETSNMP_DS_APPLICATION_ID, option, 1);
  }
}

/// Closes the library's sessions while the handler is still there.
struct Shutdown {
  Shutdown() = default;
  Shutdown(const Shutdown&) = delete;
  ~Shutdown() { snmp_shutdown(kApplication); }
};

/// Answers requests, and calls `each_second` between them.
void serve(Snapshots& snapshots, Handler& handler, const std::function<void()>& each_second) {
  // This only ends the wait, which also bounds how late a signal is noticed that came just before it.
  snmp_alarm_register(1, SA_REPEAT, [](unsigned, void*) {}, nullptr);
  auto next_second = std::chrono::steady_clock::now();
  while (stop_requested == 0) {
    if (!refusal.empty()) throw Error("snmpd refused the registration: {}", refusal);
    if (const auto now = std::chrono::steady_clock::now(); now >= next_second) {
      next_second = now + std::chrono::milliseconds(900);
      snapshots.watch();
      handler.expire_walks();
      each_second();
    }
    agent_check_and_process(1);
  }
  log::info("stopping");
}

std::string why_no_master(const std::string& socket) {
  const std::string path = socket.starts_with("unix:") ? socket.substr(5) : socket;
  if (!contains(path, ":") && access(path.c_str(), R_OK | W_OK) != 0 && errno == EACCES) {
    return "permission denied; put `agentXPerms 0660 0755 root GROUP` in snmpd.conf, with a group of this "
           "user";
  }
  return "is snmpd running, with `master agentx` in snmpd.conf?";
}

/// SNMPv3 wants an engine ID that stays and a boot count that rises. Taking them from the machine and the
/// clock needs no state file. An engineID line in the configuration still wins.
void preset_engine(const std::string& listen) {
  std::array<char, 256> host_name{};
  gethostname(host_name.data(), host_name.size() - 1);
  const std::string identity = read_file("/etc/machine-id", 64).bytes + host_name.data() + listen;
  setup_engineID(nullptr, fmt::format("hostwalk-{:016x}", stable_hash(identity)).c_str());
}

void count_boot() {
  constexpr UnixTime kYear2026 = 1'767'225'600;
  engineBoots_conf("engineBoots",
                   std::to_string(std::clamp<UnixTime>(unix_now() - kYear2026, 0, INT32_MAX - 2)).data());
  // Replies take their clock from the library's table of engines, which init_snmp() has filled.
  std::array<u_char, SNMP_MAX_ENG_SIZE> id{};
  const auto length = static_cast<u_int>(snmpv3_get_engineID(id.data(), id.size()));
  set_enginetime(id.data(), length, static_cast<u_int>(snmpv3_local_snmpEngineBoots()),
                 static_cast<u_int>(snmpv3_local_snmpEngineTime()), TRUE);
}

}  // namespace

void run_subagent(const Settings& settings) {
  start_library(true);
  netsnmp_ds_set_string(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_X_SOCKET, settings.agentx_socket.c_str());
  Snapshots snapshots(settings);
  if (init_agent(kApplication) != 0) log::debug("Net-SNMP has no access to kernel memory, and needs none");
  // After init_agent(), which sets it to 15 s. It is also the time between attempts to connect.
  netsnmp_ds_set_int(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_AGENTX_PING_INTERVAL, 1);
  // Open, register, ping and close block: against a stopped master, for 18 s with the defaults.
  netsnmp_ds_set_int(NETSNMP_DS_LIBRARY_ID, NETSNMP_DS_LIB_TIMEOUT, 1);
  netsnmp_ds_set_int(NETSNMP_DS_LIBRARY_ID, NETSNMP_DS_LIB_RETRIES, 0);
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

  Handler handler(snapshots, {standard_module(), hostwalk_module()}, false);
  init_snmp(kApplication);
  const Shutdown shutdown;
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

void run_standalone(const Settings& settings, const std::string& listen, const std::string& snmp_config) {
  read_user_file(snmp_config, "SNMP configuration", 4);  // the library passes over a file that it cannot read
  if (contains(snmp_config, ",") || snmp_config.starts_with('-'))
    throw UsageError("--snmp-config: Net-SNMP cannot take a name with ',' or a leading '-'");
  warn_if_world_readable(snmp_config);
  start_library(false);
  netsnmp_ds_set_string(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_PORTS, listen.c_str());
  netsnmp_ds_set_string(NETSNMP_DS_LIBRARY_ID, NETSNMP_DS_LIB_OPTIONALCONFIG, snmp_config.c_str());
  add_to_init_list(std::string("-smux").data());
  Snapshots snapshots(settings);
  init_agent(kApplication);
  for (const char* const token : {"sysContact", "sysName", "sysLocation"}) {
    register_app_config_handler(
        token,
        [](const char* key, char* text) {
          (lower(key) == "syscontact" ? system_texts.contact
           : lower(key) == "sysname"  ? system_texts.name
                                      : system_texts.location) = std::string(text).substr(0, 255);
        },
        nullptr, "text");
  }
  preset_engine(listen);
  init_snmp(kApplication);
  const Shutdown shutdown;
  if (!config_error.empty()) throw UsageError("{}", config_error);
  count_boot();
  if (vacm_is_configured() == 0)
    log::warning("{} has no rocommunity or rouser line, so nobody gets an answer", snmp_config);

  Handler handler(snapshots, {system_module(system_texts), standard_module(), hostwalk_module()}, true);
  // Only where --listen says, whatever agentaddress and master lines were copied from an snmpd.conf.
  netsnmp_ds_set_string(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_PORTS, listen.c_str());
  netsnmp_ds_set_boolean(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_AGENTX_MASTER, 0);
  if (init_master_agent() != 0)
    throw Error("cannot listen on {}: it is in use, not permitted, or not of the form udp:ADDRESS:PORT",
                listen);
  log::info("serving on {}", listen);
  serve(snapshots, handler, [] {});
}

}  // namespace hostwalk::agent
