#pragma once

#include "common/memo.hpp"
#include "model/group_rules.hpp"

namespace hostwalk::config {

/// The poller's group rules. Every poll asks about every process, and the hosts share most names, so the
/// answers are remembered. Then a thousand rules cost little more than one. For the polling thread only.
class Groups {
 public:
  Groups() = default;
  explicit Groups(std::vector<GroupRule> rules) : rules_(std::move(rules)) {}

  std::span<const GroupRule> rules() const { return rules_; }

  /// The first rule that matches a process of which only the name is known.
  const GroupRule* for_name(const std::string& process) const {
    const auto place = rules_.empty() ? std::nullopt : about(process).rule;
    return place ? &rules_[*place] : nullptr;
  }

  /// Whether the group of a process of this name can depend on its path or arguments.
  bool need_command_line(const std::string& process) const {
    return !rules_.empty() && about(process).needs_command_line;
  }

 private:
  struct AboutName {
    std::optional<std::size_t> rule;
    bool needs_command_line = false;
  };

  const AboutName& about(const std::string& process) const {
    return by_name_.get(process, [&] {
      AboutName found{.needs_command_line = needs_command_line(rules_, process)};
      if (const GroupRule* const rule = find_group(rules_, {.process = process}))
        found.rule = rule - rules_.data();
      return found;
    });
  }

  std::vector<GroupRule> rules_;
  mutable Memo<AboutName> by_name_;
};

}  // namespace hostwalk::config
