#pragma once

#include "common/config_table.hpp"
#include "model/poll_record.hpp"
#include "poller/alerts/condition.hpp"

namespace hostwalk::alerts {

inline constexpr std::string_view kReachable = "reachable";
/// The alert for a host that shows only some processes, so that its watches cannot be judged.
inline constexpr std::string_view kPartial = "partial";
/// Starts the names of the alerts for `proc` lines.
inline constexpr std::string_view kFromSnmpd = "proc ";

/// A `[[watch]]` table.
struct Watch {
  std::string name;                      ///< an alert is known by its host and this
  std::string where;                     ///< "FILE:LINE"
  std::vector<std::string> hosts, tags;  ///< globs; one that starts with '!' leaves hosts out
  std::optional<Condition> condition;    ///< with one range; none for a watch on whether the host answers
  std::int64_t for_seconds = 0;
  Severity severity = Severity::warning;
};

bool applies_to(const Watch& watch, const HostLabel& host);

/// Throws a UsageError that names `what`.
Severity parse_severity(std::string_view text, std::string_view what);

std::vector<Watch> read_watches(const ConfigTable& config);

/// What to tell the operator if the watch, or one of its patterns, matches none of `hosts`.
std::vector<std::string> selection_warnings(const Watch& watch, std::span<const HostLabel> hosts);

}  // namespace hostwalk::alerts
