#include "poller/config/host_table.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "poller/config/address.hpp"
#include "poller/config/csv.hpp"
#include "poller/config/host_record.hpp"

namespace hostwalk::config {
namespace {

constexpr std::size_t kMostTitleLines = 50;

CsvRow take_row(LineReader& reader, char separator) {
  const std::string_view before = reader.rest;
  CsvRow row = take_csv_row(reader.rest, separator);
  if (row.too_long && row.open_quote)
    throw UsageError("{}: a quote is not closed within {} MiB", reader.where(), kLongestRow >> 20);
  if (row.too_long)
    throw UsageError("{}: a row has at most {} cells and {} MiB", reader.where(), kMostCells,
                     kLongestRow >> 20);
  if (row.open_quote) throw UsageError("{}: a quote is never closed", reader.where());
  reader.line += std::ranges::count(before.substr(0, before.size() - reader.rest.size()), '\n');
  return row;
}

std::vector<std::string> column_names(const CsvRow& row) {
  std::vector<std::string> names(row.cells.size());
  std::ranges::transform(row.cells, names.begin(), column_name);
  while (!names.empty() && names.back().empty()) names.pop_back();
  return names;
}

/// Whether a word can hardly be anything but a host, as 192.0.2.7:161 and web1.example.net.
bool is_clearly_a_host(std::string_view word) {
  const bool dotted_name =
      std::ranges::count(word, '.') >= 2 && !contains(word, " ") && word.back() >= 'a' && word.back() <= 'z';
  return dotted_name || is_ip_address(word) || is_ip_address(word.substr(0, word.find(':')));
}

/// Whether the line at `reader`, which has a word such as "host" among its `cells`, is that of a host all the
/// same.
bool belongs_to_plain_list(LineReader reader, std::size_t cells) {
  const HostLine kind = classify_line(reader.peek());
  if (kind == HostLine::no) return false;
  if (kind == HostLine::with_keys) return true;  // kvm1 tags=linux,host

  // "kvm1 # rack 4, host" and "Serial # (old), Host" look alike, so the lines below decide. Under a header of
  // one column, only keys show that it is a plain list.
  for (std::size_t seen = 0; seen < kMostTitleLines; ++seen) {
    reader.skip_line();
    if (!reader.find_content()) break;
    const HostLine next = classify_line(reader.peek());
    if (next == HostLine::no || next == HostLine::with_keys) return next == HostLine::with_keys;
  }
  return cells > 1 && kind == HostLine::with_comment;
}

/// The separator, if the reader is at a header.
std::optional<char> header_separator(const LineReader& reader) {
  std::optional<char> best;
  std::size_t most_cells = 0;
  for (const char separator : {',', ';', '\t', '|'}) {
    std::string_view text = reader.rest.substr(0, 65'536);
    const CsvRow row = take_csv_row(text, separator);
    const auto names = column_names(row);
    // "host<TAB>port=1161" is a host that is called host, and "192.0.2.7,host" is a row without a header.
    const bool has_keys = std::ranges::any_of(names, [](const std::string& name) {
      return contains(name, "=") && is_host_key(name.substr(0, name.find('=')));
    });
    if (row.cells.size() > most_cells && has_address_column(names) && !has_keys &&
        !is_clearly_a_host(row.cells.front()) && std::ranges::none_of(row.cells, is_ip_address)) {
      best = separator;
      most_cells = row.cells.size();
    }
  }
  return best && !belongs_to_plain_list(reader, most_cells) ? best : std::nullopt;
}

/// Lines above a header are skipped as titles. This makes sure that no host is lost among them unnoticed.
void check_title(const LineReader& title, const LineReader& header) {
  const HostLine kind = classify_line(title.peek());
  const auto words = split(trim_blanks(title.peek()), " \t,;");
  if (words.empty()) return;
  const std::string_view first = words.front();
  const bool is_one_word = kind == HostLine::bare_address || kind == HostLine::with_comment;
  const bool has_key =
      words.size() > 1 && contains(words[1], "=") && is_host_key(words[1].substr(0, words[1].find('=')));
  const bool is_address = is_ip_address(first.substr(0, first.find(':'))) || is_ip_address(first);
  // Above the lone word "host", "web1" is a host as likely as not, while "Servers" and "Sheet1" are titles.
  const bool in_bare_list = is_one_word && classify_line(header.peek()) != HostLine::no &&
                            first.front() >= 'a' &&
                            first.find_first_of("0123456789.") != std::string_view::npos;
  if (has_key || is_address || in_bare_list ||
      ((is_one_word || words.size() == 1) && is_clearly_a_host(first))) {
    throw UsageError(
        "{}: this looks like a host, but a header follows on line {}; move the header above it, or if that "
        "line is a host too, give it a key such as port=161",
        title.where(), header.line);
  }
  if (is_one_word)
    log::warning("{}: '{}' is skipped as a title, as a header follows on line {}", title.where(), first,
                 header.line);
}

/// Moves the reader to the header, if there is one, and returns its separator.
std::optional<char> find_header(LineReader& reader) {
  std::vector<LineReader> titles;
  for (; titles.size() < kMostTitleLines && reader.find_content(); reader.skip_line()) {
    if (const auto separator = header_separator(reader)) {
      const auto has_keys = [](const LineReader& title) {
        return classify_line(title.peek()) == HostLine::with_keys;
      };
      // Below "web1 tags=eu", the lone word "host" is one more host.
      if (!titles.empty() && has_keys(titles.front()) && classify_line(reader.peek()) != HostLine::no) break;
      for (const LineReader& title : titles) check_title(title, reader);
      return separator;
    }
    titles.push_back(reader);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::vector<HostEntry>> read_host_table(LineReader reader) {
  const auto separator = find_header(reader);
  if (!separator) return std::nullopt;
  const std::string header_place = reader.where();
  const CsvRow header = take_row(reader, *separator);
  const std::vector<std::string> columns = column_names(header);
  check_columns(columns, header_place);
  std::map<std::string, std::size_t> used_columns;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (is_used_column(columns[i])) used_columns.emplace(columns[i], i);
  }

  HostCollector hosts(reader.path);
  while (reader.find_content()) {
    const LineReader start = reader;
    CsvRow row = take_row(reader, *separator);
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (row.cells.empty() || row.cells.front().starts_with("# ")) continue;
    if (std::ranges::equal(row.cells, columns, {}, column_name)) continue;  // the header of another page
    if (row.cells.size() > header.cells.size()) {
      throw UsageError(
          "{}: the row has more cells than the header; put a cell that holds the separator in quotes",
          start.where());
    }
    HostRecord record;
    for (const auto& [column, i] : used_columns)
      record.emplace(column, i < row.cells.size() ? std::move(row.cells[i]) : "");
    add_record(hosts, std::move(record), start.where());
  }
  std::vector<HostEntry> entries = hosts.finish();
  settle_records(entries, columns, reader.path);
  return entries;
}

}  // namespace hostwalk::config
