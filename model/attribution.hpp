#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace hostwalk {

/// The service of processes that are in none, such as the kernel's threads.
inline constexpr std::string_view kNoService = "(none)";
/// The user or the service of processes that ended before it could be read.
inline constexpr std::string_view kUnknownLabel = "(unknown)";

/// Who ran what. Processes that are alike in all of this are one row of `hostwalk ps`. Empty is unknown.
struct Attribution {
  std::string name;     ///< what they are added up under in `top`
  std::string command;  ///< "python3 /opt/jobs/report.py"
  std::string user;
  std::string service;
  std::string parents;  ///< "cron > sh", the oldest first

  auto operator<=>(const Attribution&) const = default;
};

/// The label of a command's series: a JSON array, so that the SQL views can take it apart.
std::string to_label(const Attribution& attribution);
Attribution attribution_from(std::string_view label);

/// The `parents` of a process that `parent` started. A chain leaves out init unless that is all of it, names
/// a program that forked a copy of itself once, and loses its middle if it is long.
std::string parents_of_child(const Attribution& parent, bool init_started_parent);

}  // namespace hostwalk
