#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hostwalk::config {

/// As many as a spreadsheet has columns.
inline constexpr std::size_t kMostCells = 16'384;
/// The bytes of a row, or of a line of a plain list.
inline constexpr std::size_t kLongestRow = 1 << 20;

struct CsvRow {
  std::vector<std::string> cells;  ///< without the blanks around them
  bool open_quote = false;         ///< the text ended inside quotes
  bool too_long = false;           ///< reading stopped at one of the limits above
};

/// Takes one row off the front of `text`. A cell in quotes may hold separators, line ends and doubled quotes.
CsvRow take_csv_row(std::string_view& text, char separator);

/// Also without the no-break and zero-width spaces that come along from web pages and spreadsheets.
std::string_view trim_blanks(std::string_view text);

}  // namespace hostwalk::config
