#include "model/group_rules.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "mibs/hostwalk_oids.hpp"
#include "model/process_name.hpp"

namespace hostwalk {
namespace {

constexpr std::string_view kCommandPlaceholder = "{command}";

bool allows(const std::string& pattern, const std::string& text) {
  return pattern.empty() || (!text.empty() && matches(pattern, text));
}

bool applies(const ProcessTraits& wanted, const ProcessTraits& traits) {
  return allows(wanted.process, traits.process) && allows(wanted.path, traits.path) &&
         allows(wanted.user, traits.user) &&
         (allows(wanted.unit, traits.unit) || allows(wanted.unit + ".service", traits.unit)) &&
         (contains(traits.arguments, wanted.arguments) ||
          (wanted.arguments.find_first_of("*?[") != std::string::npos &&
           allows("*" + wanted.arguments + "*", traits.arguments)));
}

}  // namespace

bool GroupRule::needs_command() const { return contains(name, kCommandPlaceholder); }

std::string GroupRule::name_for(std::string_view command) const {
  const std::size_t place = name.find(kCommandPlaceholder);
  if (place == std::string::npos) return name;
  return limited_utf8(tidy_name(std::string(name).replace(place, kCommandPlaceholder.size(), command)),
                      mib::kLongestName);
}

std::vector<GroupRule> read_group_rules(const ConfigTable& config, bool local) {
  std::vector<GroupRule> rules;
  for (const ConfigTable& table : config.tables("group")) {
    table.allow_only({"name", "process", "path", "arguments", "user", "unit"});
    const auto text = [&](std::string_view key) { return table.text(key).value_or(""); };
    GroupRule rule{text("name"),
                   {text("process"), text("path"), text("arguments"), text("user"), text("unit")}};
    if (rule.name != tidy_name(rule.name) || rule.name.size() > mib::kLongestName) {
      throw UsageError("{}: a group needs a 'name' of 1 to {} bytes, without spaces around it",
                       table.where("name"), mib::kLongestName);
    }
    if (rule.wanted == ProcessTraits{}) {
      throw UsageError("{}: group '{}' needs process, path, arguments, user or unit to match", table.where(),
                       rule.name);
    }
    if (!local && !(rule.wanted.user.empty() && rule.wanted.unit.empty())) {
      throw UsageError(
          "{}: HOST-RESOURCES shows no user or unit; put group '{}' in hostwalk-agent's configuration",
          table.where(), rule.name);
    }
    rules.push_back(std::move(rule));
  }
  return rules;
}

const GroupRule* find_group(std::span<const GroupRule> rules, const ProcessTraits& traits) {
  const auto found =
      std::ranges::find_if(rules, [&](const GroupRule& rule) { return applies(rule.wanted, traits); });
  return found == rules.end() ? nullptr : &*found;
}

bool needs_command_line(std::span<const GroupRule> rules, const std::string& process) {
  return std::ranges::any_of(rules, [&](const GroupRule& rule) {
    return (rule.needs_command() || !rule.wanted.path.empty() || !rule.wanted.arguments.empty()) &&
           allows(rule.wanted.process, process);
  });
}

}  // namespace hostwalk
