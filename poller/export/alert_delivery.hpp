#pragma once

#include "poller/config/outputs.hpp"
#include "poller/export/follower.hpp"
#include "storage/read/feed.hpp"

namespace hostwalk::snmp {
struct Network;
}

namespace hostwalk::exports {

/// Sends one alert. Throws an Error if it must be tried again.
using Send = std::function<void(const storage::Feed::Alert&, const std::atomic<bool>& cancelled)>;

/// Without a shell, and with the alert in the environment.
Send send_to_command(std::vector<std::string> command);

/// As an INFORM, so that it can be retried until it is acknowledged. It goes through the network's own
/// thread.
Send send_to_snmp(snmp::Network& network, const config::Notifier& notifier);

/// Delivers the database's alerts in order. A new destination gets those from now on.
std::unique_ptr<Shipment> alert_delivery(const std::string& database, const config::Notifier& notifier,
                                         snmp::Network& network, SaveCursor save_cursor);

inline bool is_firing(const storage::Feed::Alert& alert) { return alert.event.kind == "alert"; }
inline std::string_view state_of(const storage::Feed::Alert& alert) {
  return is_firing(alert) ? "firing" : "cleared";
}

}  // namespace hostwalk::exports
