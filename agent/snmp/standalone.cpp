#include "agent/snmp/library.hpp"
#include "agent/snmp/server.hpp"
#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"

namespace hostwalk::agent {
namespace {

// Net-SNMP's configuration handlers carry no context.
SystemTexts system_texts;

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

void run_standalone(const Settings& settings, const std::string& listen, const std::string& snmp_config) {
  read_user_file(snmp_config, "SNMP configuration", 4);  // the library passes over a file that it cannot read
  if (contains(snmp_config, ",") || snmp_config.starts_with('-'))
    throw UsageError("--snmp-config: Net-SNMP cannot take a name with ',' or a leading '-'");
  warn_if_world_readable(snmp_config);
  prepare_library(false);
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
  const RunningLibrary library;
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
