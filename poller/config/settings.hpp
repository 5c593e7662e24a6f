#pragma once

#include <chrono>

#include "poller/alerts/watches.hpp"
#include "poller/config/groups.hpp"
#include "poller/config/outputs.hpp"
#include "storage/write/retention.hpp"

namespace hostwalk::config {

struct PollSettings {
  static constexpr std::chrono::milliseconds kShortestInterval{100};
  static constexpr std::chrono::milliseconds kShortestTimeout{10};
  static constexpr int kMostRetries = 20;

  std::chrono::milliseconds interval = std::chrono::seconds(60);
  std::chrono::milliseconds timeout = std::chrono::seconds(2);
  int retries = 2;
  std::chrono::milliseconds max_poll_time = std::chrono::seconds(45);
  std::size_t max_processes = 50'000;
  bool keep_arguments = false;
  Groups groups;
  // What a message calls these settings.
  std::string_view timeout_given_as = "--timeout or timeout in [poll]";
  std::string_view retries_given_as = "--retries or retries in [poll]";
};

/// The configuration file, over the defaults.
struct Settings {
  std::optional<std::string> host_list;
  PollSettings poll;
  storage::Retention retention;
  std::vector<alerts::Watch> watches;
  Outputs outputs;
  std::map<std::string, Auth> auth;
};

/// `option` is --config. Without it: HOSTWALK_CONFIG, else the user's or the system's file if there is one.
std::optional<ConfigTable> find_config(const std::optional<std::string>& option);

Settings read_settings(const std::optional<ConfigTable>& config);

/// `option` is --db. Without it: HOSTWALK_DB, else the configuration's, else default_database().
std::string find_database(const std::optional<std::string>& option, const std::optional<ConfigTable>& config);

/// In the user's state folder.
std::string default_database();

}  // namespace hostwalk::config
