#include "poller/config/targets.hpp"

#include <unordered_map>

#include "common/encoding.hpp"
#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "poller/config/address.hpp"
#include "poller/config/csv.hpp"

namespace hostwalk::config {
namespace {

Auth::Text key_of(const HostEntry& entry, std::string_view key) {
  const auto found = entry.keys.find(key);
  return found == entry.keys.end() ? std::nullopt : Auth::Text(found->second);
}

void add_tags(std::vector<std::string>& tags, const HostEntry& entry) {
  const std::string written = key_of(entry, "tags").value_or("");
  for (const std::string_view piece : split(written, ",;|\n")) {
    const std::string tag(trim_blanks(piece));
    if (!tag.empty() && std::ranges::find(tags, tag) == tags.end()) tags.push_back(tag);
    if (tag.size() > kLongestLabel || tags.size() > kMostTags)
      throw UsageError("{}: a host has at most {} tags of {} bytes", entry.where, kMostTags, kLongestLabel);
  }
}

Auth auth_for(const HostEntry& entry, const Settings& settings, const Auth& defaults) {
  Auth auth = defaults;
  if (const auto name = key_of(entry, "auth"); name && *name != "default")
    auth = find_auth(settings.auth, *name, entry.where);
  // An inventory may fill its community column for SNMPv3 hosts too.
  const bool community_is_unused =
      entry.keys.contains("auth") && auth.user && !entry.keys.contains("version");
  auth.overlay({.version = key_of(entry, "version"),
                .community = community_is_unused ? std::nullopt : key_of(entry, "community"),
                .user = key_of(entry, "user"),
                .level = key_of(entry, "level"),
                .auth_protocol = key_of(entry, "auth_protocol"),
                .auth_password = key_of(entry, "auth_password"),
                .priv_protocol = key_of(entry, "priv_protocol"),
                .priv_password = key_of(entry, "priv_password"),
                .context = key_of(entry, "context"),
                .source = Auth::Source::host_line});
  return auth;
}

Target make_target(const HostEntry& entry, const Settings& settings, const Auth& defaults) {
  const Address address = parse_address(entry.address, entry.where);
  Target target{.label = {key_of(entry, "name").value_or(entry.address),
                          entry.address,
                          {},
                          settings.poll.interval.count()},
                .host = address.host,
                .port = address.port.value_or(161)};
  if (const auto port = key_of(entry, "port")) {
    target.port = parse_port(*port, entry.where);
    if (address.port && address.port != target.port)
      throw UsageError("{}: the address and 'port' give two ports", entry.where);
    if (!address.port) target.label.address = with_port(address.host, target.port);
  }
  if (target.label.name.size() > kLongestLabel)
    throw UsageError("{}: a name has at most {} bytes", entry.where, kLongestLabel);
  add_tags(target.label.tags, entry);
  if (const auto was = key_of(entry, "was"); was != target.label.name) target.former_name = was.value_or("");
  if (const auto encoding = key_of(entry, "encoding")) {
    // The value is not quoted: in a row whose cells have slipped, it may be a community.
    if (!convert_to_utf8("", *encoding))
      throw UsageError(
          "{}: the encoding is unknown; give a name such as cp1251 or gbk (`iconv -l` lists them)",
          entry.where);
    if (convert_to_utf8("Az", *encoding) != "Az")
      throw UsageError(
          "{}: agents do not send names in that encoding; give the host's code page, such as cp1251",
          entry.where);
    target.label.encoding = lower(*encoding);
  }
  if (const auto community = key_of(entry, "community");
      community && (community->starts_with("“") || community->starts_with("‘")))
    log::warning(
        "{}: the community starts with a curly quote, which is sent as part of it; use straight quotes",
        entry.where);
  target.credentials = complete(auth_for(entry, settings, defaults), entry.where);
  return target;
}

}  // namespace

Auth default_auth(const Settings& settings, const Auth& options) {
  Auth defaults;
  if (const auto table = settings.auth.find("default"); table != settings.auth.end())
    defaults = table->second;
  const Auth::Text version = defaults.version;
  defaults.overlay(auth_from_environment());
  defaults.version = version;
  defaults.overlay(options);
  return defaults;
}

std::vector<Target> make_targets(std::span<const HostEntry> entries, const Settings& settings,
                                 const Auth& options) {
  const Auth defaults = default_auth(settings, options);
  std::unordered_map<std::string, std::string> successors;
  std::vector<Target> targets;
  std::unordered_map<std::string, std::pair<std::size_t, const HostEntry*>> seen;
  std::unordered_map<std::string, std::string> spellings;
  for (const HostEntry& entry : entries) {
    Target target = make_target(entry, settings, defaults);
    if (!entry.keys.contains("name")) {
      // Another spelling of one address is the same host, under the first.
      const auto [spelling, is_first] =
          spellings.try_emplace(with_port(lower(target.host), target.port), target.label.name);
      if (const auto known = seen.find(spelling->second);
          !is_first && known != seen.end() && targets[known->second.first].credentials == target.credentials)
        target.label.name = spelling->second;
    }
    if (!target.former_name.empty() &&
        successors.try_emplace(target.former_name, target.label.name).first->second != target.label.name) {
      throw UsageError("{}: '{}' has was={} too; only one host can keep that history", entry.where,
                       successors[target.former_name], target.former_name);
    }
    const auto [first, is_new] = seen.try_emplace(target.label.name, targets.size(), &entry);
    if (is_new) {
      if (targets.size() == kMostHosts)
        throw UsageError("{}: one poller takes at most {} hosts", entry.where, kMostHosts);
      targets.push_back(std::move(target));
      continue;
    }
    Target& earlier = targets[first->second.first];
    if (lower(earlier.host) != lower(target.host) || earlier.port != target.port ||
        earlier.credentials != target.credentials) {
      throw UsageError(
          "{}: '{}' is also at {} with another address, port or credentials; remove one, or give each its "
          "own name",
          entry.where, target.label.name, first->second.second->where);
    }
    if (earlier.former_name.empty()) earlier.former_name = target.former_name;
    if (earlier.label.encoding.empty()) earlier.label.encoding = target.label.encoding;
    if (!target.label.encoding.empty() && earlier.label.encoding != target.label.encoding) {
      throw UsageError("{}: '{}' is also at {} with another encoding", entry.where, target.label.name,
                       first->second.second->where);
    }
    add_tags(earlier.label.tags, entry);
  }
  return targets;
}

}  // namespace hostwalk::config
