#pragma once

#include "poller/config/targets.hpp"

namespace hostwalk::cli {

/// The options of `poll` and `probe`, as they were written.
struct PollOptions {
  using Text = std::optional<std::string>;

  Text config, database;
  std::vector<std::string> hosts;
  Text host_list;
  Text interval, timeout, retries, count, shard, remote_write, listen;
  bool once = false;
  config::Auth auth;
};

/// Returns the exit status.
int run_poll(const PollOptions& options);

}  // namespace hostwalk::cli
