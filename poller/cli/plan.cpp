#include "poller/cli/plan.hpp"

#include "common/duration.hpp"
#include "common/error.hpp"
#include "common/file.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "poller/config/shard.hpp"
#include "poller/web/site.hpp"

namespace hostwalk::cli {

using config::PollSettings;

namespace {

constexpr const char* kCommandLine = "the command line";

void warn_of_unmatched_watches(const Plan& plan) {
  if (plan.settings.watches.empty()) return;
  std::vector<HostLabel> hosts(plan.targets.size());
  std::ranges::transform(plan.targets, hosts.begin(), &config::Target::label);
  for (const alerts::Watch& watch : plan.settings.watches) {
    for (const std::string& warning : alerts::selection_warnings(watch, hosts)) log::warning("{}", warning);
  }
}

}  // namespace

std::int64_t parse_whole_option(const std::string& text, std::string_view option, std::int64_t least,
                                std::int64_t most) {
  const auto number = parse_number<std::int64_t>(text);
  if (!number || *number < least || *number > most)
    throw UsageError("{}: '{}' is not a whole number from {} to {}", option, text, least, most);
  return *number;
}

std::vector<config::HostEntry> Planner::read_list(const std::optional<std::string>& path, bool may_be_empty) {
  std::vector<config::HostEntry> entries;
  if (path) {
    const bool piped = *path == "-";
    const auto read = [&] { return read_user_file(*path, "host list", config::kLargestHostListMib); };
    if (piped && !standard_input_) standard_input_ = read();
    entries =
        piped ? config::parse_host_list(*standard_input_, "stdin") : config::parse_host_list(read(), *path);
    if (entries.empty() && !may_be_empty)
      throw UsageError("the host list {} has no hosts", piped ? "on stdin" : *path);
    if (!piped && std::ranges::any_of(entries, [](const config::HostEntry& entry) {
          return entry.keys.contains("community") || entry.keys.contains("auth_password");
        })) {
      warn_if_world_readable(*path);
    }
  }

  return entries;
}

Plan Planner::read_settings() const {
  const auto file = config::find_config(options_.config);
  Plan plan{config::find_database(options_.database, file), config::read_settings(file)};
  PollSettings& poll = plan.settings.poll;
  if (options_.interval)
    poll.interval = parse_duration(*options_.interval, "--interval", PollSettings::kShortestInterval);
  if (options_.timeout)
    poll.timeout = parse_duration(*options_.timeout, "--timeout", PollSettings::kShortestTimeout);
  if (options_.retries)
    poll.retries =
        static_cast<int>(parse_whole_option(*options_.retries, "--retries", 0, PollSettings::kMostRetries));
  if (options_.timeout) poll.timeout_given_as = "--timeout";
  if (options_.retries) poll.retries_given_as = "--retries";

  return plan;
}

Plan Planner::make_for_one() {
  Plan plan = read_settings();
  const std::string& host = options_.hosts.at(0);
  if (const auto& list = plan.settings.host_list;
      !options_.host_list && list && access(list->c_str(), R_OK) != 0) {
    log::warning("cannot read {}: {}; going on without its credentials", *list, errno_text(errno));
    plan.settings.host_list.reset();
  }
  const auto entries = read_list(options_.host_list ? options_.host_list : plan.settings.host_list);
  const auto listed = std::ranges::find_if(entries, [&](const config::HostEntry& entry) {
    const auto name = entry.keys.find("name");
    return entry.address == host || (name != entry.keys.end() && name->second == host);
  });
  const std::array entry{listed != entries.end() ? *listed : config::HostEntry{kCommandLine, host}};
  plan.targets = config::make_targets(entry, plan.settings, options_.auth);
  return plan;
}

Plan Planner::make_for_discovery(bool with_list) {
  Plan plan = read_settings();
  if (!with_list) return plan;
  const auto& path = options_.host_list ? options_.host_list : plan.settings.host_list;
  if (!path) throw UsageError("--new needs a host list: give --hosts FILE, or `hosts` in the configuration");
  plan.targets = config::make_targets(read_list(path, true), plan.settings, options_.auth);
  return plan;
}

Plan Planner::make() {
  Plan plan = read_settings();
  // Hosts on the command line stand in place of the configuration's list.
  auto entries =
      read_list(options_.host_list || !options_.hosts.empty() ? options_.host_list : plan.settings.host_list);
  for (const std::string& host : options_.hosts) entries.push_back({kCommandLine, host});
  if (entries.empty()) throw UsageError("no hosts to poll: name some, or give --hosts FILE");
  plan.targets = config::make_targets(entries, plan.settings, options_.auth);
  plan.is_whole_list = options_.hosts.empty();
  // This comes before the shard is chosen, as a watch may be meant for the hosts of another.
  warn_of_unmatched_watches(plan);
  if (options_.shard) {
    // A host that has been renamed stays with the poller that has its history.
    const config::Shard shard(*options_.shard);
    std::erase_if(plan.targets, [&](const config::Target& target) {
      return !shard.has(target.former_name.empty() ? target.label.name : target.former_name);
    });
  }
  config::Outputs& outputs = plan.settings.outputs;
  if (options_.remote_write)
    outputs.remote_write.url = config::checked_url(*options_.remote_write, "--remote-write");
  if (options_.listen) plan.listen = web::listen_address(*options_.listen, outputs.serve);
  return plan;
}

}  // namespace hostwalk::cli
