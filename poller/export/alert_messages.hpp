#pragma once

#include "storage/read/feed.hpp"

/// The bodies that are posted to webhooks. No I/O and no clock.
namespace hostwalk::exports {

using AlertList = std::span<const storage::Feed::Alert>;

inline bool is_firing(const storage::Feed::Alert& alert) { return alert.event.kind != "clear"; }
inline std::string_view state_of(const storage::Feed::Alert& alert) {
  return is_firing(alert) ? "firing" : "cleared";
}

std::string json_message(const storage::Feed::Alert& alert);

/// One message for any number of alerts, within the service's limits. No text in it can be a mention or a
/// link.
std::string slack_message(AlertList alerts);
std::string teams_message(AlertList alerts);

/// For Alertmanager's POST /api/v2/alerts. It keeps those that fire until `ends_at`, unless they come again.
std::string alertmanager_message(AlertList alerts, UnixTime ends_at);

}  // namespace hostwalk::exports
