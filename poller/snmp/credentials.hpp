#pragma once

#include <string>

namespace hostwalk::snmp {

enum class Version { v1, v2c, v3 };
enum class SecurityLevel { no_auth = 1, auth = 2, auth_priv = 3 };

/// What a message calls each credential: the setting as the user gave it, such as "-A" or "auth_password in
/// [auth.prod]". These hold no secret.
struct SettingNames {
  std::string version, community, user, level, auth_protocol, auth_password, priv_protocol, priv_password,
      context;

  auto operator<=>(const SettingNames&) const = default;
};

/// The names for credentials that all come from the command line.
inline const SettingNames kOptionNames{"-v", "-c", "-u", "-l", "-a", "-A", "-x", "-X", "-n"};

/// Where credentials were given. Credentials with the same values are equal, wherever that was.
struct Origin {
  const SettingNames* names = &kOptionNames;  ///< shared by many hosts, and never freed

  bool operator==(const Origin& /*other*/) const { return true; }
};

/// Nothing prints these: there is no formatter for them on purpose.
struct Credentials {
  Version version = Version::v2c;
  std::string community = "public";

  std::string user;
  SecurityLevel level = SecurityLevel::no_auth;
  std::string auth_protocol, auth_password;  ///< protocols as Net-SNMP's tools spell them
  std::string priv_protocol, priv_password;
  std::string context;

  Origin origin;

  bool operator==(const Credentials&) const = default;
};

bool is_auth_protocol(const std::string& name);
bool is_priv_protocol(const std::string& name);

}  // namespace hostwalk::snmp
