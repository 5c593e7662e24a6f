#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace hostwalk::config {

inline constexpr std::size_t kMostHosts = 100'000;
inline constexpr std::size_t kMostTags = 100;
/// The bytes of a host's name, or of a tag.
inline constexpr std::size_t kLongestLabel = 255;

/// A host as a list gives it, with nothing checked yet but the names of its keys.
struct HostEntry {
  std::string where;  ///< "FILE:LINE", or the file and the host's name
  std::string address;
  /// The keys of a list. An export may also give an SNMPv3 user, under the keys of an `[auth]` table.
  std::map<std::string, std::string, std::less<>> keys;
};

/// Reads `ADDRESS key=value ...` lines, a CSV or TSV file with a header, or an export of Ansible, LibreNMS,
/// NetBox or Zabbix, in any usual encoding. Throws a UsageError with file, line and cause.
std::vector<HostEntry> parse_host_list(std::string_view bytes, std::string_view path);

}  // namespace hostwalk::config
