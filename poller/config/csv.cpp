#include "poller/config/csv.hpp"

#include <algorithm>

#include "common/text.hpp"

namespace hostwalk::config {

std::string_view trim_blanks(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    text = trim(text);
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
  const auto end_cell = [&] {
    row.cells.emplace_back(trim_blanks(cell));
    cell.clear();
    blank_so_far = true;
  };
  while (!text.empty()) {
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
               !contains(text.substr(0, text.find('\n')), {&separator, 1})) {
      text.remove_prefix(std::min(text.find('\n'), text.size()));  // a comment after the last cell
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
