#pragma once

#include <boost/json/value.hpp>
#include <optional>
#include <string_view>

namespace hostwalk::config {

/// Reads JSON, or Zabbix's export in YAML or XML, into one kind of tree; in the last two, every value is
/// text. Gives nothing if the text starts as none of these does. Throws a UsageError that names `path` if the
/// document is broken, or too deep or too large.
std::optional<boost::json::value> read_document(std::string_view text, std::string_view path);

}  // namespace hostwalk::config
