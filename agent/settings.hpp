#pragma once

#include <chrono>

#include "model/group_rules.hpp"

namespace hostwalk::agent {

/// Where the CPU of processes that have exited comes from.
enum class ExitSource { automatic, taskstats, parents };

struct Settings {
  std::string proc_root = "/proc";
  std::string sys_root = "/sys";
  std::string var_root = "/var";  ///< where the names of containers and pods are
  std::string agentx_socket = "/var/agentx/master";
  bool hide_arguments = false;
  bool pss = false;
  ExitSource exit_source = ExitSource::automatic;
  std::size_t max_names = 2000;
  std::chrono::milliseconds name_expiry = std::chrono::hours(1);
  std::vector<GroupRule> groups;
};

/// From `path`, or without one from /etc/hostwalk/agent.toml if that exists.
Settings read_settings(const std::optional<std::string>& path);

ExitSource parse_exit_source(std::string_view text, std::string_view what);

}  // namespace hostwalk::agent
