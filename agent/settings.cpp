#include "agent/settings.hpp"

#include <unistd.h>

#include "common/error.hpp"

namespace hostwalk::agent {

ExitSource parse_exit_source(std::string_view text, std::string_view what) {
  if (text == "auto") return ExitSource::automatic;
  if (text == "taskstats") return ExitSource::taskstats;
  if (text == "parents") return ExitSource::parents;
  throw UsageError("{}: '{}' is not auto, taskstats or parents", what, text);
}

Settings read_settings(const std::optional<std::string>& path) {
  constexpr const char* kSystemFile = "/etc/hostwalk/agent.toml";
  Settings settings;
  if (!path && access(kSystemFile, F_OK) != 0) return settings;
  const ConfigTable config = ConfigTable::load(path.value_or(kSystemFile));
  config.allow_only(
      {"agentx", "hide_arguments", "pss", "exit_accounting", "max_names", "name_expiry", "group"});
  settings.agentx_socket = config.text("agentx").value_or(settings.agentx_socket);
  settings.hide_arguments = config.flag("hide_arguments").value_or(false);
  settings.pss = config.flag("pss").value_or(false);
  settings.exit_source =
      parse_exit_source(config.text("exit_accounting").value_or("auto"), config.where("exit_accounting"));
  settings.max_names = config.number("max_names", 10, 50'000).value_or(settings.max_names);
  settings.name_expiry =
      config.duration("name_expiry", std::chrono::seconds(1)).value_or(settings.name_expiry);
  settings.groups = read_group_rules(config, true);
  return settings;
}

}  // namespace hostwalk::agent
