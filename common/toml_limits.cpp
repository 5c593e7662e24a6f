#include "common/toml_limits.hpp"

#include <algorithm>

#include "common/error.hpp"

namespace hostwalk {
namespace {

constexpr std::size_t kMostKeyParts = 16;
constexpr std::size_t kMostTables = 50'000;
constexpr std::size_t kMostValues = 500'000;

/// The length of the string that `text` starts with, including its quotes.
std::size_t toml_string_length(std::string_view text) {
  const char quote = text.front();
  const bool multiline = text.starts_with(std::string(3, quote));
  const std::string_view closing = text.substr(0, multiline ? 3 : 1);
  std::size_t at = closing.size();
  while (at < text.size() && !text.substr(at).starts_with(closing))
    at += quote == '"' && text[at] == '\\' ? 2 : 1;
  // The text of a multi-line string may itself end in quotes.
  return std::min(multiline ? text.find_first_not_of(quote, at) : at + 1, text.size());
}

}  // namespace

void check_toml_limits(std::string_view text, std::string_view path) {
  std::size_t key_parts = 1;
  std::size_t tables = 0;
  std::size_t values = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (c == '"' || c == '\'') {
      at += toml_string_length(text.substr(at));
      continue;
    }
    at = c == '#' ? std::min(text.find('\n', at), text.size()) : at + 1;
    if (c == '.') ++key_parts;
    if (c == '.' || c == '[' || c == '{') ++tables;
    if (c == '=' || c == ',') ++values;
    if (c == '=' || c == ',' || c == '\n') key_parts = 1;

    const auto check = [&](std::size_t count, std::size_t most, std::string_view what) {
      if (count > most) {
        throw UsageError("{}:{}: a configuration has at most {} {}", path,
                         std::ranges::count(text.substr(0, at), '\n') + 1, most, what);
      }
    };
    check(key_parts, kMostKeyParts, "parts in a dotted key");
    check(tables, kMostTables, "tables and arrays");
    check(values, kMostValues, "values");
  }
}

}  // namespace hostwalk
