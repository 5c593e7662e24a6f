#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/config_table.hpp"

namespace hostwalk {

/// What is known of a process, or what a rule asks of one. Empty means unknown, or anything.
struct ProcessTraits {
  std::string process, path, arguments, user, unit;

  bool operator==(const ProcessTraits&) const = default;
};

/// A `[[group]]` table: processes that match all of its globs are added up under its name.
struct GroupRule {
  std::string name;
  ProcessTraits wanted;

  /// Whether its name has "{command}", and so makes a group for each command.
  bool needs_command() const;
  std::string name_for(std::string_view command) const;

  bool operator==(const GroupRule&) const = default;
};

/// `local` says whether user and unit can be known; over HOST-RESOURCES they cannot.
std::vector<GroupRule> read_group_rules(const ConfigTable& config, bool local);

/// The first rule that matches, if any.
const GroupRule* find_group(std::span<const GroupRule> rules, const ProcessTraits& traits);

/// Whether the group of a process of this name can depend on its path or arguments.
bool needs_command_line(std::span<const GroupRule> rules, const std::string& process);

}  // namespace hostwalk
