#pragma once

#include "poller/cli/poll_command.hpp"

namespace hostwalk::cli {

/// What to poll and how: the options, the configuration and the host list together.
struct Plan {
  std::string database;
  config::Settings settings;
  std::vector<config::Target> targets;
  std::optional<config::Address> listen;
  bool is_whole_list = false;  ///< the hosts are those of a list, and none is from the command line
};

/// Reads the files, and can read them again. Everything is checked before anything is changed.
class Planner {
 public:
  explicit Planner(const PollOptions& options) : options_(options) {}

  Plan make();
  /// For the one host on the command line. If the list has it, that entry counts, with its credentials.
  Plan make_for_one();
  /// For `discover`: the settings, and with `with_list` the hosts of the list.
  Plan make_for_discovery(bool with_list);

 private:
  Plan read_settings() const;
  std::vector<config::HostEntry> read_list(const std::optional<std::string>& path, bool may_be_empty = false);

  const PollOptions& options_;
  std::optional<std::string> standard_input_;  ///< can be read only once
};

/// Throws a UsageError that names the option.
std::int64_t parse_whole_option(const std::string& text, std::string_view option, std::int64_t least,
                                std::int64_t most);

}  // namespace hostwalk::cli
