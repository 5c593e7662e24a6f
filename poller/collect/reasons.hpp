#pragma once

#include "poller/config/settings.hpp"
#include "poller/snmp/channel.hpp"

/// The reason that a failed poll stores: its cause, and the settings to change, as the user gave them.
namespace hostwalk::collect {

/// The first request of the poll failed.
std::string reason_for_no_contact(const snmp::Failure& failure, const snmp::Channel& channel,
                                  const config::PollSettings& settings);

/// The host had answered, so its credentials are right, and a later request failed.
std::string reason_for_breaking_off(const snmp::Failure& failure, const config::PollSettings& settings);

}  // namespace hostwalk::collect
