#include "poller/config/host_list.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "common/encoding.hpp"
#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "poller/config/address.hpp"
#include "poller/config/csv.hpp"

namespace hostwalk::config {
namespace {

constexpr auto kKeys = std::to_array<std::string_view>(
    {"name", "port", "community", "version", "context", "auth", "tags", "encoding"});
/// Where a row has several, the first is contacted.
constexpr auto kAddressColumns =
    std::to_array<std::string_view>({"address", "ip", "ipaddress", "host", "hostname"});
constexpr std::size_t kMostTitleLines = 50;

template <std::size_t N>
bool is_one_of(std::string_view word, const std::array<std::string_view, N>& words) {
  return std::ranges::find(words, word) != words.end();
}

/// The text, a line or a row at a time.
struct Reader {
  std::string_view path;
  std::string_view rest;
  std::size_t line = 1;

  std::string where() const { return fmt::format("{}:{}", path, line); }
  std::string_view peek() const { return rest.substr(0, rest.find('\n')); }
  bool at_comment() const { return trim_blanks(peek()).starts_with('#'); }
  void skip_line() {
    rest.remove_prefix(std::min(peek().size() + 1, rest.size()));
    ++line;
  }
  CsvRow take_row(char separator) {
    const std::string_view before = rest;
    CsvRow row = take_csv_row(rest, separator);
    line += std::ranges::count(before.substr(0, before.size() - rest.size()), '\n');
    return row;
  }
};

/// "IP Address" and "ip_address" are "ipaddress".
std::string column_name(std::string_view cell) {
  std::string name = lower(cell);
  for (std::size_t at = 0; (at = name.find("\u00A0", at)) != std::string::npos;) name.erase(at, 2);
  std::erase_if(name, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '\n'; });
  return name;
}

std::vector<std::string> column_names(const CsvRow& row) {
  std::vector<std::string> names(row.cells.size());
  std::ranges::transform(row.cells, names.begin(), column_name);
  while (!names.empty() && names.back().empty()) names.pop_back();
  return names;
}

/// The separator, if the reader is at a header.
std::optional<char> header_separator(const Reader& reader) {
  std::optional<char> best;
  std::size_t most_cells = 0;
  for (const char separator : {',', ';', '\t', '|'}) {
    std::string_view text = reader.rest.substr(0, 65'536);
    const CsvRow row = take_csv_row(text, separator);
    const auto names = column_names(row);
    const bool has_address =
        std::ranges::any_of(names, [](const std::string& name) { return is_one_of(name, kAddressColumns); });
    // "host<TAB>port=1161" is a host that is called host.
    const bool has_keys = std::ranges::any_of(names, [](const std::string& name) {
      return contains(name, "=") && is_one_of(name.substr(0, name.find('=')), kKeys);
    });
    if (has_address && !has_keys && row.cells.size() > most_cells) {
      best = separator;
      most_cells = row.cells.size();
    }
  }
  return best;
}

/// Whether a line above a header is more likely a host than a title.
bool looks_like_host(std::string_view line) {
  const auto words = split(trim_blanks(line), " \t,;");
  if (words.empty()) return false;
  const std::string_view first = words.front();
  const bool has_key =
      words.size() > 1 && contains(words[1], "=") && is_one_of(words[1].substr(0, words[1].find('=')), kKeys);
  const bool dotted_name =
      words.size() == 1 && std::ranges::count(first, '.') >= 2 && first.back() >= 'a' && first.back() <= 'z';
  return has_key || dotted_name || is_ip_address(first) || is_ip_address(first.substr(0, first.find(':')));
}

/// Moves the reader to the header, if there is one, and returns its separator.
std::optional<char> find_header(Reader& reader) {
  std::optional<std::string> host_above;
  Reader ahead = reader;
  for (std::size_t titles = 0; !ahead.rest.empty() && titles < kMostTitleLines; ahead.skip_line()) {
    if (ahead.at_comment() || trim_blanks(ahead.peek()).empty()) continue;
    if (const auto separator = header_separator(ahead)) {
      if (host_above)
        throw UsageError(
            "{}: this looks like a host, but a header follows on line {}; move the header above it",
            *host_above, ahead.line);
      reader = ahead;
      return separator;
    }
    if (!host_above && looks_like_host(ahead.peek())) host_above = ahead.where();
    ++titles;
  }
  return std::nullopt;
}

void check_header(const std::vector<std::string>& columns, const std::string& where) {
  for (const std::string& column : columns) {
    if (is_one_of(column, kKeys) || is_one_of(column, kAddressColumns)) {
      if (std::ranges::count(columns, column) > 1)
        throw UsageError("{}: the column '{}' is there twice", where, column);
    } else if (column.size() > 5 || column == "tag") {
      // Other columns are ignored, but a slip here would poll with the wrong settings.
      const std::string hint = suggest(column, kKeys);
      if (hint.starts_with("did you") || column.starts_with("snmp"))
        log::warning("{}: the column '{}' is ignored; {}", where, column, hint);
    }
  }
}

HostEntry entry_from_row(const std::vector<std::string>& columns, const CsvRow& row, std::string where) {
  std::map<std::string_view, std::string_view> cells;
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    if (row.cells[i].empty()) continue;
    if (i >= columns.size())
      throw UsageError(
          "{}: the row has more cells than the header; put a cell that holds the separator in quotes", where);
    cells[columns[i]] = row.cells[i];
  }
  HostEntry entry{std::move(where)};
  for (const std::string_view key : kKeys) {
    if (cells.contains(key)) entry.keys.emplace(key, cells[key]);
  }
  for (const std::string_view column : kAddressColumns) {
    if (!cells.contains(column)) continue;
    if (entry.address.empty()) {
      entry.address = cells[column];
    } else if (column.starts_with("host")) {
      entry.keys.emplace("name", cells[column]);
    }
  }
  return entry;
}

std::vector<HostEntry> read_table(Reader& reader, char separator) {
  const std::string header_place = reader.where();
  const CsvRow header = reader.take_row(separator);
  std::vector<std::string> columns = column_names(header);
  check_header(columns, header_place);
  const std::vector<std::string> named_columns = columns;
  columns.resize(header.cells.size());

  std::vector<HostEntry> entries;
  while (!reader.rest.empty()) {
    if (reader.at_comment()) {
      reader.skip_line();
      continue;
    }
    std::string where = reader.where();
    const CsvRow row = reader.take_row(separator);
    if (row.open_quote) throw UsageError("{}: a quote is never closed", where);
    const bool is_empty = std::ranges::all_of(row.cells, &std::string::empty);
    if (is_empty || row.cells.front().starts_with("# ") || column_names(row) == named_columns) continue;
    entries.push_back(entry_from_row(columns, row, std::move(where)));
  }
  return entries;
}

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

std::vector<HostEntry> read_lines(Reader& reader) {
  std::vector<HostEntry> entries;
  for (; !reader.rest.empty(); reader.skip_line()) {
    const std::string where = reader.where();
    const std::vector<std::string> words = words_of(reader.peek(), where);
    if (words.empty()) continue;
    if (contains(words.front(), "="))
      throw UsageError("{}: a line starts with the host's address, and its keys follow", where);
    parse_address(words.front(), where);  // its message says more than any about the words after it
    HostEntry& entry = entries.emplace_back(HostEntry{where, words.front()});
    for (std::size_t i = 1; i < words.size(); ++i) {
      const std::size_t equals = words[i].find('=');
      // Not the word itself: it may be a community.
      if (equals == std::string::npos || equals == 0)
        throw UsageError("{}: word {} is not key=value; one host goes on a line, and '#' starts a comment",
                         where, i + 1);
      const std::string key = lower(words[i].substr(0, equals));
      if (!is_one_of(key, kKeys))
        throw UsageError("{}: unknown key '{}'; {}", where, key, suggest(key, kKeys));
      if (equals + 1 == words[i].size())
        throw UsageError("{}: '{}' has no value; write {}=VALUE without spaces", where, key, key);
      if (!entry.keys.emplace(key, words[i].substr(equals + 1)).second)
        throw UsageError("{}: '{}' is given twice", where, key);
    }
  }
  return entries;
}

}  // namespace

std::vector<HostEntry> parse_host_list(std::string_view bytes, std::string_view path) {
  const std::string text = decode_text_file(bytes, path);
  Reader reader{path, text};
  const auto separator = find_header(reader);
  return separator ? read_table(reader, *separator) : read_lines(reader);
}

}  // namespace hostwalk::config
