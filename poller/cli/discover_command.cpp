#include "poller/cli/discover_command.hpp"

#include <set>

#include "common/duration.hpp"
#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "poller/cli/plan.hpp"
#include "poller/collect/discovery.hpp"
#include "poller/config/address_ranges.hpp"

namespace hostwalk::cli {
namespace {

using collect::Sighting;

struct FoundHost {
  Sighting sighting;
  std::vector<std::string> other_addresses;
  std::string name;
};

/// Two addresses are one host only if both give the same name and the same address table, and that has them
/// both. Clones share a name, and many hosts have 127.0.0.1 or Docker's 172.17.0.1 in their tables.
std::vector<FoundHost> merge_addresses(std::span<const Sighting> sightings) {
  std::vector<FoundHost> hosts;
  std::map<std::pair<std::string, std::set<std::string>>, std::size_t> places;
  for (const Sighting& each : sightings) {
    if (!each.credential) continue;
    if (each.own_addresses.contains(each.address)) {
      const auto [place, is_new] = places.try_emplace({each.system_name, each.own_addresses}, hosts.size());
      if (!is_new) {
        hosts[place->second].other_addresses.push_back(each.address);
        continue;
      }
    }
    hosts.push_back({each});
  }
  return hosts;
}

/// What is left of a sysName that needs no quotes in a list or a shell, and is no glob.
std::string plain_name(std::string_view sent) {
  constexpr std::size_t kLongestName = 150;
  std::string name;
  const std::string_view text = trim(sent).substr(0, kLongestName);
  const bool keeps_letters = printable(text) == text && display_width(text) > 0 && !contains(text, "\u00A0");
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain =
        byte >= 0x80 ? keeps_letters : std::isalnum(byte) != 0 || (!name.empty() && contains("._-", {&c, 1}));
    if (is_plain || (!name.empty() && name.back() != '-')) name += is_plain ? c : '-';
  }
  name.erase(name.find_last_not_of("-.") + 1);
  return lower(name) == "none" ? "" : name;
}

/// All that share a name get their address too, so that no name depends on which of them answered.
void give_names(std::vector<FoundHost>& hosts, std::span<const config::Target> listed) {
  std::map<std::string, int> uses;
  for (const config::Target& target : listed) {
    for (const std::string& name : {target.label.name, target.former_name}) ++uses[lower(name)];
  }
  for (FoundHost& host : hosts) ++uses[lower(host.name = plain_name(host.sighting.system_name))];
  for (FoundHost& host : hosts) {
    if (!host.name.empty() && uses[lower(host.name)] == 1) continue;
    host.name += (host.name.empty() ? "" : "-") + host.sighting.address;
    while (uses[lower(host.name)]++ > 0) host.name += "-2";
  }
}

/// The numeric addresses of the listed hosts that have this port.
std::set<std::string> addresses_of(std::span<const config::Target> listed, std::uint16_t port) {
  std::set<std::string> addresses;
  for (const config::Target& target : listed) {
    if (target.port != port) continue;
    const snmp::Resolved resolved = snmp::look_up_host(target.host);
    addresses.insert(resolved.addresses.begin(), resolved.addresses.end());
  }
  return addresses;
}

std::string line_of(const FoundHost& host, std::uint16_t port, const std::string& auth_name) {
  constexpr std::uint16_t kUsualPort = 161;
  const Sighting& sighting = host.sighting;
  std::string line = fmt::format(
      "{} name={}", port == kUsualPort ? sighting.address : config::with_port(sighting.address, port),
      host.name);
  if (!auth_name.empty())
    line += fmt::format(
        fmt::runtime(auth_name.find_first_of(" \t#") == std::string::npos ? " auth={}" : " auth=\"{}\""),
        auth_name);
  std::vector<std::string> remarks;
  if (sighting.processes == Sighting::Processes::hidden) remarks.emplace_back("hides its processes");
  if (sighting.processes == Sighting::Processes::unknown)
    remarks.emplace_back("did not answer when asked for its processes");
  if (!host.other_addresses.empty()) remarks.push_back("also at " + join(host.other_addresses, ", "));
  return fmt::format("{}{}{}\n", line, remarks.empty() ? "" : "  # ", join(remarks, "; "));
}

/// Returns the name of each credential's table, which is empty for that of the options.
std::vector<std::string> add_credentials(collect::Search& search, const DiscoverOptions& options,
                                         const PollOptions& snmp, const config::Settings& settings) {
  std::vector<std::string> names;
  for (const std::string& list : options.auth_names) {
    for (const std::string_view piece : split(list, ",")) {
      const std::string& name = names.emplace_back(trim(piece));
      search.credentials.push_back(config::complete(name == "default"
                                                        ? config::default_auth(settings, {})
                                                        : config::find_auth(settings.auth, name, "--auth"),
                                                    "--auth"));
    }
  }
  if (names.empty() || snmp.auth.community || snmp.auth.user) {
    names.emplace_back();
    search.credentials.push_back(
        config::complete(config::default_auth(settings, snmp.auth), "the command line"));
  }
  return names;
}

/// Logs a line for each tenth, and keeps a finer one up to date on a terminal.
auto progress_of_search(std::size_t addresses) {
  return [addresses](std::size_t asked, std::size_t found) {
    constexpr std::size_t kFewestForLog = 100;
    const std::string text = fmt::format("asked {} of {} addresses; {} answered", asked, addresses, found);
    if (addresses >= kFewestForLog && asked * 10 / addresses > (asked - 1) * 10 / addresses)
      log::info("{}", text);
    log::progress(asked < addresses ? text : "");
  };
}

}  // namespace

int run_discover(const DiscoverOptions& options, const PollOptions& snmp) {
  constexpr std::int64_t kHighestRate = 100'000;
  collect::Search search{.addresses = config::addresses_in(options.ranges)};
  if (options.port) search.port = config::parse_port(*options.port, "--port");
  search.requests_per_second = parse_whole_option(options.rate.value_or("200"), "--rate", 1, kHighestRate);
  const Plan plan = Planner(snmp).make_for_discovery(options.only_new);
  search.timeout = plan.settings.poll.timeout;
  search.tries = snmp.retries ? plan.settings.poll.retries + 1 : 2;
  const std::vector<std::string> auth_names = add_credentials(search, options, snmp, plan.settings);
  const std::set<std::string> listed = addresses_of(plan.targets, search.port);
  search.progress = progress_of_search(search.addresses.size());
  const std::int64_t requests = std::ssize(search.addresses) * std::ssize(search.credentials) * search.tries;
  log::info("asking {} at {} requests a second, which takes about {}",
            counted(search.addresses.size(), "address"), search.requests_per_second,
            format_duration(std::chrono::seconds(requests / search.requests_per_second) +
                            search.timeout * search.tries * search.credentials.size()));

  const std::vector<Sighting> sightings = collect::discover(search);
  std::vector<FoundHost> hosts = merge_addresses(sightings);
  const auto is_listed = [&](const std::string& address) { return listed.contains(address); };
  const std::size_t known = std::erase_if(hosts, [&](const FoundHost& host) {
    return is_listed(host.sighting.address) || std::ranges::any_of(host.other_addresses, is_listed);
  });
  give_names(hosts, plan.targets);
  std::string list;
  std::size_t hiding = 0, by_options = 0;
  for (const FoundHost& host : hosts) {
    const std::string& auth_name = auth_names[*host.sighting.credential];
    list += line_of(host, search.port, auth_name);
    hiding += host.sighting.processes == Sighting::Processes::hidden ? 1 : 0;
    by_options += auth_name.empty() ? 1 : 0;
  }
  write_to_stdout(list);

  for (const Sighting& each : sightings) {
    if (!each.credential)
      log::warning("{} has an agent, which refuses these credentials; `hostwalk probe` says why",
                   each.address);
  }
  log::info("found {}{}", counted(hosts.size(), options.only_new ? "new host" : "host"),
            known > 0 ? fmt::format(", and {} that the list has", known) : "");
  if (hiding > 0)
    log::warning("hiding their processes: {}, as marked in the list; `hostwalk probe HOST` gives the mend",
                 counted(hiding, "host"));
  if (by_options > 0 && (snmp.auth.community || snmp.auth.user || snmp.auth.version))
    log::info(
        "the list holds no secrets, so give `poll` the same SNMP options, or put them under [auth.default]");
  if (hosts.size() + known > 0) return 0;
  throw Error("no host answered; check the credentials, --port, and firewalls on the way");
}

}  // namespace hostwalk::cli
