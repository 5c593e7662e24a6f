#pragma once

#include "common/error.hpp"
#include "poller/config/outputs.hpp"
#include "poller/export/alert_messages.hpp"
#include "poller/export/follower.hpp"

namespace hostwalk::snmp {
struct Network;
}

namespace hostwalk::exports {

/// Sends alerts as one message. Only Slack, Teams and Alertmanager are given several at once. Throws an Error
/// if it must be tried again, and a Refused if that would not help.
using Send = std::function<void(AlertList, const std::atomic<bool>& cancelled)>;

class Refused : public Error {
 public:
  using Error::Error;
};

Send sender_for(const config::Notifier& notifier, snmp::Network& network);

/// Without a shell, and with the alert in the environment.
Send send_to_command(std::vector<std::string> command);

/// As an INFORM, so that it can be retried until it is acknowledged. It goes through the network's own
/// thread.
Send send_to_snmp(snmp::Network& network, const config::Notifier& notifier);

/// Delivers the database's alerts in order. A new destination gets those from now on.
std::unique_ptr<Shipment> alert_delivery(const std::string& database, const config::Notifier& notifier,
                                         snmp::Network& network, SaveCursor save_cursor);

}  // namespace hostwalk::exports
