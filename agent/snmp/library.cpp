#include "agent/snmp/library.hpp"

#include <csignal>

#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"

namespace hostwalk::agent {
namespace {

// Net-SNMP's callbacks carry no context that it would not free().
volatile std::sig_atomic_t stop_requested = 0;
std::string refusal;
std::string config_error;

void take_library_message(int priority, std::string_view line) {
  // netsnmp_register_handler() reports success whatever the master says; only this message tells.
  if (line.starts_with("registering pdu failed")) {
    refusal =
        contains(line, "263")
            ? "another subagent, such as a second hostwalk-agent, serves the same objects (AgentX error 263)"
            : line;
  } else if (contains(line, ": line ") && contains(line, ": Error: ")) {
    if (config_error.empty()) config_error = line;
  } else if (stop_requested != 0 && contains(line, "_callback_lock")) {
    // If the master goes while we close the session, the library's shutdown callback unregisters itself. The
    // library handles that, after it has complained of its own lock:
    // https://github.com/net-snmp/net-snmp/issues/795
    log::debug("Net-SNMP: {}", line);
  } else if (!contains(line, "no access control information configured")) {  // we say that in our own words
    log::write(priority <= LOG_WARNING ? log::Level::warning : log::Level::debug,
               fmt::format("Net-SNMP: {}", line));
  }
}

}  // namespace

void prepare_library(bool as_subagent) {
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

RunningLibrary::RunningLibrary() {
  init_snmp(kApplication);
  if (config_error.empty()) return;
  snmp_shutdown(kApplication);
  throw UsageError("{}", config_error);
}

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
    handler.send_held_answers();
  }
  log::info("stopping");
}

}  // namespace hostwalk::agent
