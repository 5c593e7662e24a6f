#pragma once

#include <string>

namespace hostwalk::snmp {

enum class Version { v1, v2c, v3 };
enum class SecurityLevel { no_auth = 1, auth = 2, auth_priv = 3 };

/// Nothing prints these: there is no formatter for them on purpose.
struct Credentials {
  Version version = Version::v2c;
  std::string community = "public";

  std::string user;
  SecurityLevel level = SecurityLevel::no_auth;
  std::string auth_protocol, auth_password;  ///< protocols as Net-SNMP's tools spell them
  std::string priv_protocol, priv_password;
  std::string context;

  bool operator==(const Credentials&) const = default;
};

bool is_auth_protocol(const std::string& name);
bool is_priv_protocol(const std::string& name);

}  // namespace hostwalk::snmp
