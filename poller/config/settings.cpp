#include "poller/config/settings.hpp"

#include <pwd.h>

#include "common/error.hpp"
#include "common/file.hpp"

namespace hostwalk::config {
namespace {

/// An XDG base directory.
std::string user_folder(const char* variable, std::string_view under_home) {
  if (std::string folder = environment(variable); folder.starts_with('/')) return folder;
  std::string home = environment("HOME");
  if (const passwd* const user = home.empty() ? getpwuid(getuid()) : nullptr) home = user->pw_dir;
  return fmt::format("{}/{}", home, under_home);
}

std::optional<std::string> config_path(const std::optional<std::string>& option) {
  if (option) return option;
  if (std::string path = environment("HOSTWALK_CONFIG"); !path.empty()) return path;
  for (const std::string& path : {user_folder("XDG_CONFIG_HOME", ".config") + "/hostwalk/hostwalk.toml",
                                  std::string("/etc/hostwalk/hostwalk.toml")}) {
    if (access(path.c_str(), F_OK) == 0) return path;
  }
  return std::nullopt;
}

}  // namespace

std::optional<ConfigTable> find_config(const std::optional<std::string>& option) {
  const auto path = config_path(option);
  if (!path) return std::nullopt;
  ConfigTable config = ConfigTable::load(*path);
  config.allow_only({"db", "hosts", "poll", "auth", "group"});
  return config;
}

Settings read_settings(const std::optional<ConfigTable>& config) {
  Settings settings;
  if (!config) return settings;
  settings.host_list = config->path("hosts");
  settings.auth = read_auth_tables(*config);

  const ConfigTable table = config->table("poll");
  table.allow_only({"interval", "timeout", "retries", "max_poll_time", "max_processes"});
  PollSettings& poll = settings.poll;
  poll.interval = table.duration("interval", PollSettings::kShortestInterval).value_or(poll.interval);
  poll.timeout = table.duration("timeout", PollSettings::kShortestTimeout).value_or(poll.timeout);
  poll.retries =
      static_cast<int>(table.number("retries", 0, PollSettings::kMostRetries).value_or(poll.retries));
  poll.max_poll_time =
      table.duration("max_poll_time", PollSettings::kShortestInterval).value_or(poll.max_poll_time);
  poll.max_processes = table.number("max_processes", 1, 1'000'000).value_or(poll.max_processes);
  poll.groups = read_group_rules(*config, false);
  return settings;
}

std::string find_database(const std::optional<std::string>& option,
                          const std::optional<ConfigTable>& config) {
  if (option && option->empty()) throw UsageError("--db: the file name is empty");
  if (option) return *option;
  if (std::string path = environment("HOSTWALK_DB"); !path.empty()) return path;
  const auto configured = config ? config->path("db") : std::nullopt;
  return configured ? *configured : default_database();
}

std::string default_database() {
  return user_folder("XDG_STATE_HOME", ".local/state") + "/hostwalk/history.db";
}

}  // namespace hostwalk::config
