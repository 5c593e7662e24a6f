#include "common/report_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/duration.hpp"

#include "common/text.hpp"
#include "common/time_text.hpp"

namespace hostwalk {
namespace {

std::string readable(const Cell& cell, Unit unit) {
  if (const auto* text = std::get_if<std::string>(&cell.value)) return printable(*text);
  if (const auto* real = std::get_if<double>(&cell.value)) {
    if (unit == Unit::hours) return format_duration(std::chrono::seconds(std::llround(*real * 3600)));
    return unit == Unit::kib_per_second ? format_kib(std::llround(*real)) : fmt::format("{:.1f}", *real);
  }
  const auto* whole = std::get_if<std::int64_t>(&cell.value);
  if (whole == nullptr) return "-";
  switch (unit) {
    case Unit::bytes:
      return *whole > 0 && *whole < 1024 ? fmt::format("{} B", *whole) : format_kib(*whole / 1024);
    case Unit::kib: return format_kib(*whole);
    case Unit::seconds: return format_duration(std::chrono::seconds(*whole));
    case Unit::time: return format_local(*whole);
    default: return std::to_string(*whole);
  }
}

std::string readable_change(const Cell& cell, Unit unit) {
  const auto* const real = std::get_if<double>(&cell.value);
  const auto* const whole = std::get_if<std::int64_t>(&cell.value);
  if (real == nullptr && whole == nullptr) return readable(cell, unit);
  const bool is_negative = real != nullptr ? *real < 0 : *whole < 0;
  const std::string size = readable(real != nullptr ? Cell(std::abs(*real)) : Cell(std::abs(*whole)), unit);
  const bool shows_as_zero = size.find_first_of("123456789") == std::string::npos;
  return (shows_as_zero ? "" : is_negative ? "-" : "+") + size;
}

/// The terminal's code for a cell's colour, or nothing.
std::string_view colour_of(const Cell& cell, Unit unit) {
  constexpr std::string_view kDim = "2", kRed = "31", kGreen = "32", kYellow = "33";
  if (!cell.known()) return kDim;
  if (const auto* text = std::get_if<std::string>(&cell.value); text != nullptr && unit == Unit::status) {
    return *text == "ok"                                               ? kGreen
           : *text == "failed" || *text == "down" || *text == "denied" ? kRed
                                                                       : kYellow;
  }
  if (const auto* real = std::get_if<double>(&cell.value); real != nullptr && unit == Unit::percent) {
    return *real >= 90 ? kRed : *real >= 70 ? kYellow : "";
  }
  return {};
}

/// Of a table that comes in parts, it is not known in time which columns will stay empty.
bool is_shown(const Report& report, std::size_t index, bool is_whole) {
  const Column& column = report.columns[index];
  if (column.title.empty()) return false;
  return !column.only_if_known || !is_whole ||
         std::ranges::any_of(report.rows, [&](const auto& row) { return row[index].known(); });
}

std::vector<std::size_t> order_in_table(const Report& report) {
  std::vector<std::size_t> order(report.columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    const auto found = std::ranges::find(report.last_in_table, report.columns[index].field);
    return found == report.last_in_table.end() ? -1 : found - report.last_in_table.begin();
  });
  return order;
}

std::string render_list(const Report& report) {
  std::size_t width = 0;
  for (const Column& column : report.columns) width = std::max(width, column.title.size());
  std::string out;
  for (std::size_t index = 0; index < report.columns.size(); ++index) {
    const Column& column = report.columns[index];
    out += fmt::format("{:{}}  {}\n", column.title, width, readable(report.rows.front()[index], column.unit));
  }
  return out;
}

}  // namespace

std::string render_table(const Report& report, TablePart part, std::vector<std::size_t>& widths) {
  if (report.rows.empty() && part.is_first) return {};
  widths.resize(report.columns.size());
  if (report.as_list) return render_list(report);
  std::vector<std::string> lines(report.rows.size() + 1);
  for (const std::size_t index : order_in_table(report)) {
    if (!is_shown(report, index, part.is_first && part.is_last)) continue;
    const Column& column = report.columns[index];
    std::vector<std::string> texts{std::string(column.title)};
    for (const auto& row : report.rows)
      texts.push_back((column.is_change ? readable_change : readable)(row[index], column.unit));
    std::size_t& width = widths[index];
    for (const std::string& text : texts) width = std::max(width, display_width(text));

    const bool to_the_left =
        column.unit == Unit::text || column.unit == Unit::status || column.unit == Unit::time;
    for (std::size_t line = 0; line < lines.size(); ++line) {
      const std::string padding(width - display_width(texts[line]), ' ');
      const std::string_view code = line == 0 ? "1" : colour_of(report.rows[line - 1][index], column.unit);
      const std::string text =
          part.colour && !code.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", code, texts[line]) : texts[line];
      lines[line].append(to_the_left ? text + padding : padding + text).append("  ");
    }
  }
  if (!part.is_first) lines.erase(lines.begin());  // the headings
  if (part.is_last && !report.footer.empty()) {
    lines.emplace_back();
    for (const std::string& line : report.footer) lines.push_back(printable(line));
  }

  std::string out;
  for (const std::string& line : lines) out.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
  return out;
}

}  // namespace hostwalk
