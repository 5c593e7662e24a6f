#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hostwalk {

/// `bytes` as UTF-8. Gives nothing if they are not valid in `encoding`, a name such as "cp1251" or "gbk", or
/// if this system does not know that.
std::optional<std::string> convert_to_utf8(std::string_view bytes, const std::string& encoding);

/// Text from a host as UTF-8, if it is valid in the host's code page; else as it came. An empty `encoding`
/// changes nothing.
std::string from_code_page(std::string_view sent, const std::string& encoding);

/// A text file as editors and spreadsheets save it (UTF-8, UTF-16 or Windows-1252, with or without a byte
/// order mark, with any line ends) as UTF-8 with "\n". Throws a UsageError that names `path` if it is not
/// text.
std::string decode_text_file(std::string_view bytes, std::string_view path);

}  // namespace hostwalk
