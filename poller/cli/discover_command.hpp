#pragma once

#include "poller/cli/poll_command.hpp"

namespace hostwalk::cli {

/// As they were written.
struct DiscoverOptions {
  std::vector<std::string> ranges, auth_names;
  std::optional<std::string> port, rate;
  bool only_new = false;
};

/// Prints a host list, and returns the exit status. `snmp` has the options that it shares with `poll`.
int run_discover(const DiscoverOptions& options, const PollOptions& snmp);

}  // namespace hostwalk::cli
