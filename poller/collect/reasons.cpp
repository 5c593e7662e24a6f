#include "poller/collect/reasons.hpp"

#include "common/error.hpp"

namespace hostwalk::collect {

std::string reason_for_no_contact(const snmp::Failure& failure, const snmp::Channel& channel,
                                  const config::PollSettings& settings) {
  if (failure.kind != snmp::Failure::Kind::timeout) return failure.cause;
  const snmp::SettingNames& names = channel.setting_names();
  const std::string credentials =
      channel.is_v3()
          ? fmt::format("An agent without SNMPv3 looks the same: check {}", names.version)
          : fmt::format("It looks the same if the community or the SNMP version is wrong: check {}, and {}",
                        names.community, names.version);
  return fmt::format(
      "{}; check that an SNMP agent listens there, and the firewall. {}. For a slow host, raise {}",
      failure.cause, credentials, settings.timeout_given_as);
}

std::string reason_for_breaking_off(const snmp::Failure& failure, const config::PollSettings& settings) {
  std::string reason = "the reading broke off: " + failure.cause;
  if (failure.kind == snmp::Failure::Kind::timeout) {
    reason += fmt::format("; if the agent is slow, raise {}; if packets get lost, raise {}",
                          settings.timeout_given_as, settings.retries_given_as);
  }
  return reason;
}

}  // namespace hostwalk::collect
