#include "poller/config/host_lines.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "poller/config/address.hpp"
#include "poller/config/csv.hpp"
#include "poller/config/host_collector.hpp"

namespace hostwalk::config {
namespace {

/// Splits at blanks, up to a word that starts with '#'. A word or a value may be in quotes.
std::vector<std::string> words_of(std::string_view line, const std::string& where) {
  std::vector<std::string> words;
  while (!(line = trim_blanks(line)).empty() && !line.starts_with('#')) {
    std::string& word = words.emplace_back();
    while (!line.empty() && line.front() != ' ' && line.front() != '\t' && !line.starts_with("\u00A0")) {
      const bool opens_quote = (line.front() == '"' || line.front() == '\'') &&
                               (word.empty() || word.find('=') == word.size() - 1);
      const std::size_t close = opens_quote ? line.find(line.front(), 1) : 0;
      if (close == std::string_view::npos) throw UsageError("{}: a quote is never closed", where);
      word += opens_quote ? line.substr(1, close - 1) : line.substr(0, 1);
      line.remove_prefix(close + 1);
    }
  }
  return words;
}

HostEntry entry_from_words(const std::vector<std::string>& words, const std::string& where) {
  if (contains(words.front(), "="))
    throw UsageError("{}: a line starts with the host's address, and its keys follow", where);
  parse_address(words.front(), where);  // its message says more than any about the words after it
  HostEntry entry{where, words.front()};
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::size_t equals = words[i].find('=');
    // Not the word itself: it may be a community.
    if (equals == std::string::npos || equals == 0)
      throw UsageError("{}: word {} is not key=value; one host goes on a line, and '#' starts a comment",
                       where, i + 1);
    const std::string key = lower(words[i].substr(0, equals));
    if (!is_host_key(key)) throw UsageError("{}: unknown key '{}'; {}", where, key, suggest(key, kHostKeys));
    if (equals + 1 == words[i].size())
      throw UsageError("{}: '{}' has no value; write {}=VALUE without spaces", where, key, key);
    if (!entry.keys.emplace(key, words[i].substr(equals + 1)).second)
      throw UsageError("{}: '{}' is given twice", where, key);
  }
  return entry;
}

/// Whether `text` starts with `key=`, which may be in quotes.
bool starts_with_key(std::string_view text) {
  if (text.starts_with('"') || text.starts_with('\'')) text.remove_prefix(1);
  const std::size_t end =
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  return end > 0 && end != std::string_view::npos && text[end] == '=';
}

}  // namespace

std::string LineReader::where() const { return fmt::format("{}:{}", path, line); }

std::string_view LineReader::peek() const {
  const std::string_view text = rest.substr(0, rest.find('\n'));
  if (text.size() > kLongestRow)
    throw UsageError("{}: a line has at most {} MiB", where(), kLongestRow >> 20);
  return text;
}

void LineReader::skip_line() {
  rest.remove_prefix(std::min(peek().size() + 1, rest.size()));
  ++line;
}

bool LineReader::find_content() {
  for (; !rest.empty(); skip_line()) {
    const std::string_view text = trim_blanks(peek());
    if (!text.empty() && !text.starts_with('#')) return true;
  }
  return false;
}

HostLine classify_line(std::string_view line) {
  const auto skip = [&](std::string_view punctuation) {
    const auto* const end = std::ranges::find_if_not(line, [&](char c) {
      return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') ||
             contains(punctuation, {&c, 1});
    });
    const bool found = end != line.begin();
    line = {end, line.end()};
    return found;
  };
  line = trim_blanks(line);
  if (line.starts_with('"') || line.starts_with('\'')) {
    // A heading may be in quotes too, so a quoted word tells only if a key follows it.
    const std::size_t close = line.find(line.front(), 1);
    const std::string_view rest = close == std::string_view::npos ? "" : line.substr(close + 1);
    return trim_blanks(rest).size() < rest.size() && starts_with_key(trim_blanks(rest)) ? HostLine::with_keys
                                                                                        : HostLine::no;
  }
  if (!skip("._-:[]%")) return HostLine::no;
  if (line.empty()) return HostLine::bare_address;
  if (trim_blanks(line).size() == line.size()) return HostLine::no;
  line = trim_blanks(line);
  if (line.starts_with('#')) return HostLine::with_comment;
  return starts_with_key(line) ? HostLine::with_keys : HostLine::no;
}

std::vector<HostEntry> read_host_lines(LineReader reader) {
  HostCollector hosts(reader.path);
  for (; reader.find_content(); reader.skip_line()) {
    const std::string where = reader.where();
    hosts.add(entry_from_words(words_of(reader.peek(), where), where));
  }
  return hosts.finish();
}

}  // namespace hostwalk::config
