#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace hostwalk::config {

/// A host as a list gives it, with nothing checked yet but the names of its keys.
struct HostEntry {
  std::string where;  ///< "FILE:LINE"
  std::string address;
  std::map<std::string, std::string, std::less<>> keys;
};

/// Reads `ADDRESS key=value ...` lines, or a CSV or TSV export with a header, in any usual encoding. Throws a
/// UsageError with file, line and cause.
std::vector<HostEntry> parse_host_list(std::string_view bytes, std::string_view path);

}  // namespace hostwalk::config
