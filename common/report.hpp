#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace hostwalk {

enum class Format { table, csv, json };

/// Throws a UsageError for anything but "table", "csv" and "json".
Format parse_format(std::string_view text);

/// One value of a report; by default, unknown.
struct Cell {
  Cell() = default;
  Cell(std::int64_t number) : value(number) {}
  Cell(double number) : value(number) {}
  Cell(std::string text) : value(std::move(text)) {}
  Cell(std::string_view text) : value(std::string(text)) {}
  Cell(const char* text) : value(std::string(text)) {}
  template <typename T>
  Cell(const std::optional<T>& maybe) : Cell(maybe ? Cell(*maybe) : Cell()) {}

  bool known() const { return value.index() != 0; }

  std::variant<std::monostate, std::int64_t, double, std::string> value;
};

/// Empty text is unknown.
inline Cell text_or_unknown(const std::string& text) { return text.empty() ? Cell() : Cell(text); }

/// For a percentage that is kept in hundredths.
inline Cell from_hundredths(std::optional<std::int64_t> figure) {
  return figure ? Cell(static_cast<double>(*figure) / 100) : Cell();
}

/// How a table shows a value to people. CSV and JSON give plain numbers, and times in RFC 3339.
enum class Unit { text, status, number, percent, bytes, kib, kib_per_second, seconds, hours, time };

struct Column {
  std::string_view field;  ///< its name in CSV and JSON
  Unit unit = Unit::text;
  std::string_view title;      ///< its heading in a table; without one, tables leave it out
  bool only_if_known = false;  ///< tables leave it out when no row has a value
  bool is_change = false;      ///< tables show its sign, also a plus
};

/// The result of a command, ready for any format.
struct Report {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  std::vector<std::string> footer;  ///< lines under a table
  std::vector<std::string> notes;   ///< for stderr: why it is empty, what was widened

  /// Fields that a table shows after all others, such as long texts. CSV and JSON keep the order of
  /// `columns`.
  std::vector<std::string_view> last_in_table;
  /// Fields that a narrow terminal loses last, as it does changes.
  std::vector<std::string_view> keep_in_table;
  /// A field that comes last in a table, and is wrapped to fit a terminal, never cut.
  std::string_view prose;
  bool as_list = false;  ///< a table of one row has a line for each column

  void set_title(std::string_view field, std::string_view title);
  void hide_in_table(std::string_view field) { set_title(field, {}); }
};

/// A row for each item. `cells_of` gives each column beside its value, so that adding one is a line.
template <typename Items, typename CellsOf>
Report report_of(const Items& items, CellsOf cells_of) {
  Report report;
  for (const auto& [column, cell] : cells_of(typename Items::value_type{})) report.columns.push_back(column);
  for (const auto& item : items) {
    auto& cells = report.rows.emplace_back();
    for (auto& [column, cell] : cells_of(item)) cells.push_back(std::move(cell));
  }
  return report;
}

std::string render(const Report& report, Format format, bool colour = false);

/// Renders a report that may come in parts, so that a long one need not be held in memory. All parts have the
/// same columns.
class Renderer {
 public:
  /// `width` is that of the terminal that a table must fit, or 0.
  Renderer(Format format, bool colour, std::size_t width = 0)
      : format_(format), colour_(colour), width_(width) {}

  /// The text for the rows of a part that is not the last.
  std::string more(const Report& part) { return render(part, false); }
  std::string last(const Report& part) { return render(part, true); }

 private:
  std::string render(const Report& part, bool is_last);

  Format format_;
  bool colour_;
  std::size_t width_;
  bool has_begun_ = false;
  std::vector<std::size_t> widths_;  ///< of a table's columns so far
};

/// Of the terminal on stdout; 0 where there is none.
struct TerminalSize {
  std::size_t columns = 0, lines = 0;
};
TerminalSize terminal_size();

/// For what print() writes.
Renderer stdout_renderer(Format format);
void write_to_stdout(const std::string& text);
/// Ends a report whose earlier parts have been written.
void print(const Report& last_part, Renderer& renderer);

/// Writes the report to stdout, in colour if that is a terminal, and its notes to stderr.
void print(const Report& report, Format format);

/// Any bytes as a JSON string, with its quotes.
std::string json_text(std::string_view raw);

/// A JSON array of strings, and back. Text that is no such array gives none.
std::string json_texts(const std::vector<std::string>& texts);
std::vector<std::string> parse_json_texts(std::string_view json);

/// "1.5 GiB"
std::string format_kib(std::int64_t kib);

/// Bars scaled from zero to the highest value, with a space for each unknown one. Where there are more
/// than `width` values, a bar is the highest of several, so that no spike is lost.
std::string sparkline(const std::vector<std::optional<double>>& values, std::size_t width);

}  // namespace hostwalk
