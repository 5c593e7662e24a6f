#include "poller/config/settings.hpp"

#include <pwd.h>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/text.hpp"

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

/// "500MB", "2 GiB", or bytes.
std::int64_t parse_size(const std::string& text, const std::string& where) {
  const std::map<std::string, double> units{{"", 1},         {"b", 1},       {"kb", 1e3},     {"mb", 1e6},
                                            {"gb", 1e9},     {"tb", 1e12},   {"kib", 0x1p10}, {"mib", 0x1p20},
                                            {"gib", 0x1p30}, {"tib", 0x1p40}};
  const std::size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto amount = parse_number<double>(text.substr(0, end));
  const auto unit = units.find(lower(trim(text.substr(end))));
  const double bytes = amount && unit != units.end() ? *amount * unit->second : 0;
  if (bytes < 1e6 || bytes > 1e18)
    throw UsageError(R"({}: '{}' is not a size of at least 1 MB, such as "500MB" or "20GiB")", where, text);
  return static_cast<std::int64_t>(bytes);
}

storage::Retention read_retention(const ConfigTable& table) {
  table.allow_only({"polls", "hours", "days", "max_size"});
  // A bare number is seconds, so `polls = 14` must be refused and not wipe the history.
  constexpr std::chrono::hours kShortest(1);
  const auto polls = table.duration("polls", kShortest);
  const auto hours = table.duration("hours", kShortest);
  const auto days = table.duration("days", kShortest);
  // A default gives way to what is written.
  storage::Retention keep;
  keep.polls = polls.value_or(std::min({keep.polls, hours.value_or(keep.polls), days.value_or(keep.polls)}));
  keep.hours = hours.value_or(std::max(keep.polls, std::min(keep.hours, days.value_or(keep.hours))));
  keep.days = days.value_or(std::max(keep.hours, keep.days));
  if (keep.hours < keep.polls || keep.days < keep.hours)
    throw UsageError("{}: days must be kept at least as long as hours, and hours as polls", table.where());
  if (const auto size = table.text("max_size")) keep.max_bytes = parse_size(*size, table.where("max_size"));
  return keep;
}

}  // namespace

std::optional<ConfigTable> find_config(const std::optional<std::string>& option) {
  const auto path = config_path(option);
  if (!path) return std::nullopt;
  ConfigTable config = ConfigTable::load(*path);
  config.allow_only({"db", "hosts", "keep_arguments", "poll", "auth", "group", "retention", "watch", "notify",
                     "remote_write", "metrics", "serve"});
  return config;
}

Settings read_settings(const std::optional<ConfigTable>& config) {
  Settings settings;
  if (!config) return settings;
  settings.host_list = config->path("hosts");
  settings.auth = read_auth_tables(*config);

  const ConfigTable table = config->table("poll");
  table.allow_only({"interval", "timeout", "retries", "max_poll_time", "max_processes", "keep_arguments"});
  PollSettings& poll = settings.poll;
  poll.interval = table.duration("interval", PollSettings::kShortestInterval).value_or(poll.interval);
  poll.timeout = table.duration("timeout", PollSettings::kShortestTimeout).value_or(poll.timeout);
  poll.retries =
      static_cast<int>(table.number("retries", 0, PollSettings::kMostRetries).value_or(poll.retries));
  if (table.duration("timeout", {})) poll.timeout_given_as = "timeout in [poll]";
  if (table.number("retries", 0, PollSettings::kMostRetries)) poll.retries_given_as = "retries in [poll]";
  poll.max_poll_time =
      table.duration("max_poll_time", PollSettings::kShortestInterval).value_or(poll.max_poll_time);
  poll.max_processes = table.number("max_processes", 1, 1'000'000).value_or(poll.max_processes);
  poll.keep_arguments = table.flag("keep_arguments").value_or(config->flag("keep_arguments").value_or(false));
  poll.groups = Groups(read_group_rules(*config, false));
  settings.watches = alerts::read_watches(*config);
  settings.outputs = read_outputs(*config, settings.auth);
  settings.retention = read_retention(config->table("retention"));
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
