#pragma once

#include "poller/why/finding.hpp"
#include "storage/read/history.hpp"

namespace hostwalk::why {

/// An event counts for this long after it.
inline constexpr std::int64_t kEventsCountSeconds = 900;

/// The findings for OOM kills, reboots and outages. `events` are one host's, in the order of time. An outage
/// that had not ended by the last of them lasts until `last_poll`.
std::vector<Finding> findings_from_events(std::span<const storage::StoredEvent> events, const Evidence& asked,
                                          UnixTime last_poll);

}  // namespace hostwalk::why
