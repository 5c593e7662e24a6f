#include "poller/config/csv.hpp"

#include <algorithm>

#include "common/text.hpp"

namespace hostwalk::config {

std::string_view trim_blanks(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    text = trim(text);
    // All of the other blanks are outside ASCII.
    if (text.empty() || ((text.front() | text.back()) & 0x80) == 0) break;
    for (const std::string_view blank : {"\u00A0", "\u200B", "\u202F", "\u3000", "\uFEFF"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

CsvRow take_csv_row(std::string_view& text, char separator) {
  CsvRow row;
  std::string cell;
  bool blank_so_far = true;
  bool separator_follows = false;
  const std::size_t size_before = text.size();
  const auto end_cell = [&] {
    row.cells.emplace_back(trim_blanks(cell));
    cell.clear();
    blank_so_far = true;
    separator_follows = false;
  };
  while (!text.empty()) {
    row.too_long = size_before - text.size() > kLongestRow || row.cells.size() >= kMostCells;
    if (row.too_long) break;
    const char c = text.front();
    text.remove_prefix(1);
    if (row.open_quote && c == '"' && text.starts_with('"')) {
      cell += '"';
      text.remove_prefix(1);
    } else if (c == '"' && (row.open_quote || blank_so_far)) {
      row.open_quote = !row.open_quote;
      blank_so_far = false;
    } else if (!row.open_quote && c == '\n') {
      break;
    } else if (!row.open_quote && c == '#' && text.starts_with(' ') && cell.ends_with(' ') &&
               !separator_follows) {
      // After the last cell this starts a comment, and in any other it is text.
      const auto* const end =
          std::ranges::find_if(text, [&](char next) { return next == separator || next == '\n'; });
      separator_follows = end != text.end() && *end == separator;
      if (separator_follows) {
        cell += c;
      } else {
        text = {end, text.end()};
      }
    } else if (!row.open_quote && c == separator) {
      end_cell();
    } else {
      cell += c;
      blank_so_far = blank_so_far && (c == ' ' || c == '\t');
    }
  }
  end_cell();
  return row;
}

}  // namespace hostwalk::config
