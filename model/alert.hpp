#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "common/optional_int.hpp"

/// Events, and the state of a host's alerts. The numbers of Severity are stored.
namespace hostwalk {

enum class Severity { info = 0, warning = 1, critical = 2 };
inline constexpr std::array<std::string_view, 3> kSeverityNames{"info", "warning", "critical"};
inline std::string_view to_text(Severity severity) {
  return kSeverityNames.at(static_cast<std::size_t>(severity));
}

struct Event {
  std::string kind;
  std::string text;
  // For the kinds "alert", "clear" and "unsilenced".
  std::string alert;  ///< the watch's name
  Severity severity = Severity::warning;
  bool is_silenced = false;  ///< so it is sent nowhere
  /// The host's name and then its tags, as they were when the alert fired. So its clearing goes the same way.
  std::vector<std::string> fired_as;
  std::string_view topic;  ///< of a new alert: the kind of finding that explains it best. It is not stored
};

/// A watch that is out of its range on one host.
struct Alert {
  UnixTime since = 0;
  bool firing = false;
  Severity severity = Severity::warning;
  bool is_held_back = false;          ///< it fired during a silence, and has not been sent
  std::vector<std::string> fired_as;  ///< as in Event

  bool operator==(const Alert&) const = default;
};
/// By the watch's name.
using Alerts = std::map<std::string, Alert>;

/// What the watches remember of a host, also across restarts.
struct WatchState {
  Alerts alerts;
  /// Its snmpd.conf had some when it last told, so it is watched even while down.
  bool has_proc_lines = false;

  bool operator==(const WatchState&) const = default;
};

}  // namespace hostwalk
