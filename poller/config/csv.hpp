#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hostwalk::config {

struct CsvRow {
  std::vector<std::string> cells;  ///< without the blanks around them
  bool open_quote = false;         ///< the text ended inside quotes
};

/// Takes one row off the front of `text`. A cell in quotes may hold separators, line ends and doubled quotes.
CsvRow take_csv_row(std::string_view& text, char separator);

/// Also without the no-break and zero-width spaces that come along from web pages and spreadsheets.
std::string_view trim_blanks(std::string_view text);

}  // namespace hostwalk::config
