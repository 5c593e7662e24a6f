#pragma once

#include <map>
#include <optional>

#include "common/config_table.hpp"
#include "poller/snmp/credentials.hpp"

namespace hostwalk::config {

/// SNMP settings as one source gives them: the options, the environment, an `[auth.NAME]` table or a host's
/// line.
struct Auth {
  using Text = std::optional<std::string>;
  Text version, community, user, level, auth_protocol, auth_password, priv_protocol, priv_password, context;

  enum class Source { options, environment, table, host_line };
  Source source = Source::options;
  std::string table;  ///< its NAME, if the source is one
  /// The setting that gave each value, where that is not simply its key in `source`. overlay() fills it in.
  snmp::SettingNames given_as;

  /// Takes what `preferred` has. A community or a user without a version picks the version that fits.
  void overlay(const Auth& preferred);
};

/// A secret from `key`, from the file that `key_file` names, or from the variable that `key_env` names.
std::optional<std::string> read_secret(const ConfigTable& table, const std::string& key);

/// The `[auth.NAME]` tables.
std::map<std::string, Auth> read_auth_tables(const ConfigTable& config);

/// Throws a UsageError that starts with `where`.
const Auth& find_auth(const std::map<std::string, Auth>& tables, const std::string& name,
                      std::string_view where);

/// HOSTWALK_COMMUNITY, HOSTWALK_AUTH_PASSWORD and HOSTWALK_PRIV_PASSWORD.
Auth auth_from_environment();

/// Fills in the defaults, and notes where each credential was given. Throws a UsageError that starts with
/// `where`, and quotes no secret.
snmp::Credentials complete(const Auth& auth, std::string_view where);

}  // namespace hostwalk::config
