#pragma once

#include <charconv>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hostwalk {

/// Valid UTF-8 that keeps every byte: NUL and each byte that is not part of a character become `\xNN`.
std::string to_utf8(std::string_view bytes);
bool is_utf8(std::string_view bytes);

/// As to_utf8(), and escapes control and direction characters too, so that a terminal shows it as text.
std::string printable(std::string_view bytes);

/// The terminal columns that valid UTF-8 takes.
std::size_t display_width(std::string_view text);

/// Valid UTF-8 in at most so many columns. If it is longer, "…" stands for its middle.
std::string shortened(std::string_view text, std::size_t width);

/// Valid UTF-8 as lines of at most so many columns, broken at spaces where it has any.
std::vector<std::string> wrapped(std::string_view text, std::size_t width);

/// Without white space and NULs at either end.
std::string_view trim(std::string_view text);

std::string lower(std::string_view text);
bool contains(std::string_view text, std::string_view part);

/// The non-empty pieces between any of the separators.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

std::string join(std::span<const std::string> parts, std::string_view separator);

/// For exec(): the words, and then a null pointer.
std::vector<char*> pointers(std::span<const std::string> words);

/// Whether `text` is `pattern` itself, or matches it as a shell glob.
bool matches(const std::string& pattern, const std::string& text);

/// Whether some pattern matches some text, or there is none. A match of a `!pattern` always makes it false.
bool any_matches(const std::vector<std::string>& patterns, std::span<const std::string> texts);

/// For an unknown `word`: "did you mean 'x'?" if one of `known` is near, or else a list of them.
std::string suggest(std::string_view word, std::span<const std::string_view> known);

/// "1 host", "2 hosts".
std::string counted(std::size_t count, std::string_view noun);

/// A well-mixed hash that is the same on every machine and in every release.
std::uint64_t stable_hash(std::string_view bytes);

/// The number that is the whole of `text`, if it fits a T.
template <typename T>
std::optional<T> parse_number(std::string_view text) {
  T value{};
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(std::to_address(text.begin()), end, value);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

}  // namespace hostwalk
