#include "poller/config/auth.hpp"

#include <array>
#include <mutex>
#include <set>

#include "common/encoding.hpp"
#include "common/error.hpp"
#include "common/file.hpp"
#include "common/text.hpp"

namespace hostwalk::config {
namespace {

using snmp::SecurityLevel;
using snmp::SettingNames;
using snmp::Version;

/// One credential, and what each source calls it.
struct Setting {
  Auth::Text Auth::* value;
  std::string SettingNames::* name;
  std::string_view key;
  std::string_view variable;
  bool fits_host_line = false;
};

constexpr auto kSettings = std::to_array<Setting>({
    {&Auth::version, &SettingNames::version, "version", "", true},
    {&Auth::community, &SettingNames::community, "community", "HOSTWALK_COMMUNITY", true},
    {&Auth::user, &SettingNames::user, "user"},
    {&Auth::level, &SettingNames::level, "level"},
    {&Auth::auth_protocol, &SettingNames::auth_protocol, "auth_protocol"},
    {&Auth::auth_password, &SettingNames::auth_password, "auth_password", "HOSTWALK_AUTH_PASSWORD"},
    {&Auth::priv_protocol, &SettingNames::priv_protocol, "priv_protocol"},
    {&Auth::priv_password, &SettingNames::priv_password, "priv_password", "HOSTWALK_PRIV_PASSWORD"},
    {&Auth::context, &SettingNames::context, "context", "", true},
});

/// The setting that gave a credential or, if none did, the one that would give it.
std::string name_of(const Setting& setting, const Auth& auth) {
  if (const std::string& given = auth.given_as.*setting.name; !given.empty()) return given;
  switch (auth.source) {
    case Auth::Source::environment: return fmt::format("${}", setting.variable);
    case Auth::Source::table: return fmt::format("{} in [auth.{}]", setting.key, auth.table);
    case Auth::Source::host_line:
      return setting.fits_host_line ? fmt::format("{}= on the host's line", setting.key)
                                    : fmt::format("the host's {} in the host list", setting.key);
    case Auth::Source::options: break;
  }
  const std::string& option = snmp::kOptionNames.*setting.name;
  return auth.*setting.value || !setting.fits_host_line
             ? option
             : fmt::format("{} or {}= on the host's line", option, setting.key);
}

/// A fleet has many hosts and few ways of giving credentials, so hosts that have the same names share them.
snmp::Origin origin_of(const Auth& auth) {
  SettingNames names;
  for (const Setting& setting : kSettings)
    names.*setting.name = name_of(setting, auth) + (auth.*setting.value ? "" : " (not set)");
  static std::mutex mutex;
  static std::set<SettingNames> known;
  const std::scoped_lock lock(mutex);
  return {&*known.insert(std::move(names)).first};
}

/// A secret in a table may come from a file or a variable, and that is then the thing to check.
void name_indirect_secrets(const ConfigTable& table, Auth& auth) {
  for (const Setting& setting : kSettings) {
    std::string& name = auth.given_as.*setting.name;
    if (table.text(fmt::format("{}_file", setting.key)))
      name = fmt::format("{}_file in [auth.{}]", setting.key, auth.table);
    if (const auto variable = table.text(fmt::format("{}_env", setting.key)))
      name = fmt::format("${} ({}_env in [auth.{}])", *variable, setting.key, auth.table);
  }
}

std::optional<Version> try_parse_version(std::string_view written) {
  const std::string lowered = lower(written);
  std::string_view text = lowered;
  for (const std::string_view prefix : {"snmp", "v"}) {
    if (text.starts_with(prefix)) text = trim(text.substr(prefix.size()));
  }
  if (text.ends_with(".0") || text.ends_with(",0")) text.remove_suffix(2);
  if (text == "1") return Version::v1;
  if (text == "2c" || text == "2") return Version::v2c;
  return text == "3" ? std::optional(Version::v3) : std::nullopt;
}

SecurityLevel level_of(const Auth& auth, const SettingNames& names, std::string_view where) {
  if (!auth.level)
    return auth.priv_password   ? SecurityLevel::auth_priv
           : auth.auth_password ? SecurityLevel::auth
                                : SecurityLevel::no_auth;
  const std::string level = lower(*auth.level);
  if (level == "noauthnopriv" || level == "noauth" || level == "nanp") return SecurityLevel::no_auth;
  if (level == "authnopriv" || level == "auth" || level == "anp") return SecurityLevel::auth;
  if (level == "authpriv" || level == "priv" || level == "ap") return SecurityLevel::auth_priv;
  throw UsageError("{}: the security level ({}) is not noAuthNoPriv, authNoPriv or authPriv", where,
                   names.level);
}

std::string checked_password(const Auth::Text& password, std::string_view what, std::string_view setting,
                             std::string_view where) {
  constexpr std::size_t kShortest = 8;  // RFC 3414, section 11.2
  if (!password) throw UsageError("{}: this security level needs {}: {}", where, what, setting);
  if (password->size() < kShortest)
    throw UsageError("{}: {} ({}) must have at least {} characters", where, what, setting, kShortest);
  return *password;
}

Auth::Text from_environment(const char* name) {
  std::string value = environment(name);
  return value.empty() ? std::nullopt : Auth::Text(std::move(value));
}

}  // namespace

void Auth::overlay(const Auth& preferred) {
  if (preferred.user) {
    version = "3";
    given_as.version = name_of(kSettings[0], preferred);
    // What the user's credentials still lack belongs next to the user's name.
    if (preferred.source != Source::host_line) {
      source = preferred.source;
      table = preferred.table;
    }
  } else if (preferred.community && version && try_parse_version(*version) == Version::v3) {
    version = "2c";
    if (preferred.source != Source::environment) given_as.version = name_of(kSettings[0], preferred);
  }
  for (const Setting& setting : kSettings) {
    if (!(preferred.*setting.value)) continue;
    this->*setting.value = preferred.*setting.value;
    given_as.*setting.name = name_of(setting, preferred);
  }
}

std::optional<std::string> read_secret(const ConfigTable& table, const std::string& key) {
  auto inline_value = table.text(key);
  const auto file = table.path(key + "_file");
  const auto variable = table.text(key + "_env");
  if ((inline_value ? 1 : 0) + (file ? 1 : 0) + (variable ? 1 : 0) > 1) {
    throw UsageError("{0}: give only one of {1}, {1}_file and {1}_env", table.where(), key);
  }
  if (inline_value) warn_if_world_readable(table.file());
  if (file) {
    warn_if_world_readable(*file);
    const std::string text = decode_text_file(read_user_file(*file, "secret file", 1), *file);
    std::string secret = text.substr(0, text.find('\n'));
    if (secret.empty())
      throw UsageError("{}: the first line of {} is empty", table.where(key + "_file"), *file);
    return secret;
  }
  if (!variable) return inline_value;
  if (auto value = from_environment(variable->c_str())) return value;
  throw UsageError("{}: the environment variable {} is not set", table.where(key + "_env"), *variable);
}

std::map<std::string, Auth> read_auth_tables(const ConfigTable& config) {
  std::map<std::string, Auth> tables;
  const ConfigTable all = config.table("auth");
  for (const std::string& name : all.keys()) {
    const ConfigTable table = all.table(name);
    table.allow_only({"version", "community", "community_file", "community_env", "user", "level",
                      "auth_protocol", "auth_password", "auth_password_file", "auth_password_env",
                      "priv_protocol", "priv_password", "priv_password_file", "priv_password_env",
                      "context"});
    Auth auth{table.text("version"),
              read_secret(table, "community"),
              table.text("user"),
              table.text("level"),
              table.text("auth_protocol"),
              read_secret(table, "auth_password"),
              table.text("priv_protocol"),
              read_secret(table, "priv_password"),
              table.text("context"),
              Auth::Source::table,
              name};
    name_indirect_secrets(table, auth);
    tables[name] = {.source = auth.source, .table = name};
    tables[name].overlay(auth);
    // The default table may be finished by the options or the environment.
    if (name != "default") complete(tables[name], fmt::format("{}: [auth.{}]", table.where(), name));
  }
  return tables;
}

const Auth& find_auth(const std::map<std::string, Auth>& tables, const std::string& name,
                      std::string_view where) {
  if (const auto table = tables.find(name); table != tables.end()) return table->second;
  std::vector<std::string_view> known;
  known.reserve(tables.size());
  for (const auto& each : tables) known.emplace_back(each.first);
  throw UsageError("{}: the configuration has no [auth.{}] table; {}", where, name, suggest(name, known));
}

Auth auth_from_environment() {
  return {.community = from_environment("HOSTWALK_COMMUNITY"),
          .auth_password = from_environment("HOSTWALK_AUTH_PASSWORD"),
          .priv_password = from_environment("HOSTWALK_PRIV_PASSWORD"),
          .source = Auth::Source::environment};
}

snmp::Credentials complete(const Auth& auth, std::string_view where) {
  constexpr std::size_t kLongestCommunity = 255;
  constexpr std::size_t kLongestUser = 32;
  const auto version = try_parse_version(auth.version.value_or("2c"));
  if (!version)
    throw UsageError("{}: the SNMP version{} is not 1, 2c or 3", where,
                     auth.version->size() <= 3 ? " '" + *auth.version + "'" : "");
  snmp::Credentials credentials{.version = *version, .origin = origin_of(auth)};
  if (*version != Version::v3) {
    credentials.community = auth.community.value_or("public");
    if (credentials.community.empty() || credentials.community.size() > kLongestCommunity) {
      throw UsageError("{}: a community has 1 to {} characters", where, kLongestCommunity);
    }
    return credentials;
  }

  credentials.user = auth.user.value_or("");
  credentials.context = auth.context.value_or("");
  if (credentials.user.empty())
    throw UsageError("{}: SNMPv3 needs a user: give -u, or auth=NAME for an [auth.NAME] table", where);
  if (credentials.user.size() > kLongestUser)
    throw UsageError("{}: an SNMPv3 user has at most {} characters", where, kLongestUser);
  if (credentials.context.size() > kLongestCommunity)
    throw UsageError("{}: a context has at most {} characters", where, kLongestCommunity);
  const SettingNames& names = *credentials.origin.names;
  credentials.level = level_of(auth, names, where);
  // The default algorithms are those of Net-SNMP's tools, so that a working snmpwalk line carries over.
  if (credentials.level != SecurityLevel::no_auth) {
    credentials.auth_protocol = auth.auth_protocol.value_or("MD5");
    if (!snmp::is_auth_protocol(credentials.auth_protocol)) {
      throw UsageError(
          "{}: the authentication protocol ({}) is not MD5, SHA, SHA-224, SHA-256, SHA-384 or SHA-512", where,
          names.auth_protocol);
    }
    credentials.auth_password =
        checked_password(auth.auth_password, "an authentication password", names.auth_password, where);
  }
  if (credentials.level == SecurityLevel::auth_priv) {
    credentials.priv_protocol = auth.priv_protocol.value_or("DES");
    if (!snmp::is_priv_protocol(credentials.priv_protocol)) {
      throw UsageError(
          "{}: the privacy protocol ({}) is not DES, AES, AES-192, AES-256, AES-192-C or AES-256-C", where,
          names.priv_protocol);
    }
    credentials.priv_password =
        checked_password(auth.priv_password, "a privacy password", names.priv_password, where);
  }
  return credentials;
}

}  // namespace hostwalk::config
