#include "common/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <cstring>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <clocale>
#include <cwchar>

namespace hostwalk {
namespace {

namespace utf = boost::locale::utf;

/// Calls visit(bytes, code point) for each character; a stray byte comes alone, as utf::illegal.
template <typename Visit>
void for_each_character(std::string_view bytes, Visit visit) {
  while (!bytes.empty()) {
    const auto* end = bytes.begin();
    auto code = utf::utf_traits<char>::decode(end, bytes.end());
    if (code == utf::incomplete) code = utf::illegal;
    const std::size_t length = code == utf::illegal ? 1 : end - bytes.begin();
    visit(bytes.substr(0, length), code);
    bytes.remove_prefix(length);
  }
}

template <typename Predicate>
std::string escape_if(std::string_view bytes, Predicate needs_escape) {
  if (std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~'; })) return std::string(bytes);
  std::string text;
  for_each_character(bytes, [&](std::string_view character, utf::code_point code) {
    if (code != utf::illegal && !needs_escape(code)) {
      text += character;
      return;
    }
    for (const char byte : character) text += fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
  });
  return text;
}

/// The slips between two words: a letter added, dropped or changed, or two neighbours swapped.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> slips(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      slips[i][j] = i == 0 || j == 0 ? i + j
                                     : std::min({slips[i - 1][j] + 1, slips[i][j - 1] + 1,
                                                 slips[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        slips[i][j] = std::min(slips[i][j], slips[i - 2][j - 2] + 1);
    }
  }
  return slips.back().back();
}

}  // namespace

std::string to_utf8(std::string_view bytes) {
  return escape_if(bytes, [](utf::code_point code) { return code == 0; });
}

bool is_utf8(std::string_view bytes) {
  for (const auto* at = bytes.begin(); at != bytes.end();) {
    const auto code = utf::utf_traits<char>::decode(at, bytes.end());
    if (code == utf::illegal || code == utf::incomplete) return false;
  }
  return true;
}

std::string printable(std::string_view bytes) {
  return escape_if(bytes, [](utf::code_point code) {
    const bool control = code < 0x20 || (code >= 0x7F && code < 0xA0);
    const bool breaks_or_turns_the_line =
        (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return control || breaks_or_turns_the_line;
  });
}

std::size_t display_width(std::string_view text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  std::size_t width = 0;
  for_each_character(text, [&](std::string_view, utf::code_point code) {
    const int columns = wcwidth(static_cast<wchar_t>(code));
    width += columns < 0 ? 1 : columns;
  });
  uselocale(before);
  return width;
}

std::string_view trim(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\0' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::vector<char*> pointers(std::span<const std::string> words) {
  std::vector<char*> list(words.size() + 1);
  std::ranges::transform(words, list.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return list;
}

bool matches(const std::string& pattern, const std::string& text) {
  // fnmatch() is slow, and the part before the first wildcard settles most cases.
  const std::size_t literal = std::strcspn(pattern.c_str(), "*?[");
  if (!text.starts_with(std::string_view(pattern).substr(0, literal))) return false;
  return pattern == text ||
         (literal < pattern.size() && fnmatch(pattern.c_str(), text.c_str(), FNM_NOESCAPE) == 0);
}

bool any_matches(const std::vector<std::string>& patterns, std::span<const std::string> texts) {
  bool has_positive = false;
  bool is_chosen = false;
  for (const std::string& pattern : patterns) {
    const bool leaves_out = pattern.starts_with('!');
    const bool found = std::ranges::any_of(texts, [&](const std::string& text) {
      return leaves_out ? matches(pattern.substr(1), text) : matches(pattern, text);
    });
    if (leaves_out && found) return false;
    has_positive |= !leaves_out;
    is_chosen |= found;
  }
  return is_chosen || !has_positive;
}

std::string suggest(std::string_view word, std::span<const std::string_view> known) {
  if (known.empty()) return "none is defined";
  // The dashes of two options do not make them alike.
  const auto letters = [](std::string_view text) {
    return lower(text.substr(std::min(text.find_first_not_of('-'), text.size()), 64));
  };
  const std::string typed = letters(word);
  const auto distance = [&](std::string_view candidate) { return edit_distance(typed, letters(candidate)); };
  const std::string_view nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= typed.size() / 3) {
    return fmt::format("did you mean '{}'?", nearest);
  }
  return "expected one of " + join(std::vector<std::string>(known.begin(), known.end()), ", ");
}

std::uint64_t stable_hash(std::string_view bytes) {
  // FNV-1a, then the finaliser of SplitMix64, as names often differ only in their last digit.
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  hash = (hash ^ (hash >> 30)) * 0xBF58476D1CE4E5B9;
  hash = (hash ^ (hash >> 27)) * 0x94D049BB133111EB;
  return hash ^ (hash >> 31);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

/// How many bytes of whole characters from the start take at most `width` columns.
std::size_t bytes_that_fit(std::string_view text, std::size_t width) {
  std::size_t end = 0;
  for (std::size_t used = 0, next = 0; end < text.size(); end = next) {
    for (next = end + 1; next < text.size() && continues_character(text[next]);) ++next;
    used += display_width(text.substr(end, next - end));
    if (used > width) break;
  }
  return end;
}

}  // namespace

std::string shortened(std::string_view text, std::size_t width) {
  const std::size_t whole = display_width(text);
  if (whole <= width) return std::string(text);
  const std::string_view start = text.substr(0, bytes_that_fit(text, width / 2));
  const std::size_t room = width - 1 - display_width(start);
  std::string_view end = text.substr(bytes_that_fit(text, whole - room));
  // The cut may have fallen within a wide character.
  if (display_width(end) > room) end.remove_prefix(bytes_that_fit(end, 2));
  return fmt::format("{}…{}", start, end);
}

std::vector<std::string> wrapped(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  for (std::size_t end = 0; (end = bytes_that_fit(text, std::max<std::size_t>(width, 2))) < text.size();) {
    const std::size_t space = text.rfind(' ', end);
    const bool has_space = space != std::string_view::npos && space > 0;
    lines.emplace_back(text.substr(0, has_space ? space : end));
    text.remove_prefix(has_space ? space + 1 : end);
  }
  lines.emplace_back(text);
  return lines;
}

}  // namespace hostwalk
