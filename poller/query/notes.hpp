#pragma once

#include "poller/query/fleet.hpp"

/// What several queries say beside their rows.
namespace hostwalk::query {

/// Hosts of which the same must be said.
class HostsWithNote {
 public:
  void add_if(bool condition, const FleetHost& host) {
    if (condition && count_++ == 0) first_ = host.name();
  }
  /// "db1 and 3 more: TEXT", if there are any.
  void note(Report& report, std::string_view text) const;
  std::size_t count() const { return count_; }

 private:
  std::string first_;
  std::size_t count_ = 0;
};

/// The heading for the memory of these hosts' processes: "RSS", "PSS", "VSZ", or several, as in "RSS/PSS".
std::string_view memory_title(std::span<const FleetHost* const> hosts);

/// The note for a query about users, services or a figure that none of its hosts has told.
std::string needs_our_agent(std::string_view what);

/// Why the host's latest poll says nothing about now; empty if it does.
std::string staleness(const storage::Host& host, UnixTime now);

/// Notes on hosts whose latest poll failed or is old, at most a few.
void note_trouble(Report& report, std::span<const FleetHost* const> hosts, UnixTime now, Subject subject);

/// One note for all hosts whose latest poll is old, unless they are retired.
void note_stale_hosts(Report& report, std::span<const FleetHost* const> hosts, UnixTime now);

/// Adds a note if expired history made a result coarser than was asked.
void note_widening(Report& report, Resolution resolution);

/// The note for a result without rows: what was looked for, and when there is data.
std::string nothing_found(const Query& query, std::span<const FleetHost* const> hosts);

/// The note for --compare where the earlier window has no polls.
std::string nothing_to_compare(const Query& query);

}  // namespace hostwalk::query
