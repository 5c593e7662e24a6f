#include "common/report_table.hpp"

#include <fmt/format.h>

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

bool is_prose(const Report& report, std::size_t index) {
  return !report.prose.empty() && report.columns[index].field == report.prose;
}

std::vector<std::size_t> order_in_table(const Report& report) {
  std::vector<std::size_t> order(report.columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    const auto found = std::ranges::find(report.last_in_table, report.columns[index].field);
    if (is_prose(report, index)) return std::ssize(report.last_in_table);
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

constexpr std::size_t kGap = 2;

/// A column as it is shown.
struct ShownColumn {
  std::size_t index = 0;
  std::vector<std::string> texts;  ///< the heading first
  std::size_t width = 0;
  std::size_t least_width = 0;
  bool is_prose = false;
  bool is_kept = false;
};

/// Narrows the widest columns of text, and then drops columns from the right, those to keep last, and never
/// the prose. Returns the titles of those that it dropped.
std::vector<std::string> fit(std::vector<ShownColumn>& columns, std::size_t width) {
  const auto total = [&](std::size_t ShownColumn::* part) {
    return std::accumulate(
               columns.begin(), columns.end(), std::size_t{0},
               [&](std::size_t sum, const ShownColumn& each) { return sum + each.*part + kGap; }) -
           kGap;
  };
  const auto slack = [](const ShownColumn& column) { return column.width - column.least_width; };
  std::vector<std::string> dropped;
  while (columns.size() > 2 && total(&ShownColumn::least_width) > width) {
    const auto worth = [](const ShownColumn& each) { return std::pair(each.is_prose, each.is_kept); };
    const auto last = std::ranges::min_element(columns.rbegin(), columns.rend() - 1, {}, worth).base() - 1;
    dropped.insert(dropped.begin(), last->texts.front());
    columns.erase(last);
  }
  for (std::size_t sum = total(&ShownColumn::width); sum > width; --sum) {
    ShownColumn& widest = *std::ranges::max_element(
        columns, {}, [&](const ShownColumn& each) { return std::pair(slack(each) > 0, each.width); });
    if (widest.width > 1) --widest.width;
  }
  return dropped;
}

}  // namespace

std::string render_table(const Report& report, TablePart part, std::vector<std::size_t>& widths) {
  if (report.rows.empty() && part.is_first) return {};
  widths.resize(report.columns.size());
  if (report.as_list) return render_list(report);
  constexpr std::size_t kNarrowestText = 20, kNarrowestProse = 30;
  std::vector<ShownColumn> columns;
  for (const std::size_t index : order_in_table(report)) {
    if (!is_shown(report, index, part.is_first && part.is_last)) continue;
    const Column& column = report.columns[index];
    ShownColumn& shown = columns.emplace_back(ShownColumn{
        .index = index, .texts = {std::string(column.title)}, .is_prose = is_prose(report, index)});
    shown.is_kept = column.is_change || std::ranges::count(report.keep_in_table, column.field) > 0;
    for (const auto& row : report.rows)
      shown.texts.push_back((column.is_change ? readable_change : readable)(row[index], column.unit));
    for (const std::string& text : shown.texts) widths[index] = std::max(widths[index], display_width(text));
    shown.width = widths[index];
    shown.least_width = std::min(shown.width, shown.is_prose              ? kNarrowestProse
                                              : column.unit == Unit::text ? kNarrowestText
                                                                          : shown.width);
  }
  const std::vector<std::string> dropped =
      part.width > 0 && !columns.empty() ? fit(columns, part.width) : std::vector<std::string>();

  std::string out;
  for (std::size_t line = part.is_first ? 0 : 1; line <= report.rows.size(); ++line) {
    std::size_t indent = 0;
    for (const ShownColumn& shown : columns) {
      const Unit unit = report.columns[shown.index].unit;
      std::string text = shown.is_prose
                             ? join(wrapped(shown.texts[line], shown.width), "\n" + std::string(indent, ' '))
                             : shortened(shown.texts[line], shown.width);
      const std::string padding(shown.is_prose ? 0 : shown.width - display_width(text), ' ');
      const std::string_view code = line == 0 ? "1" : colour_of(report.rows[line - 1][shown.index], unit);
      if (part.colour && !code.empty()) text = fmt::format("\x1b[{}m{}\x1b[0m", code, text);
      const bool to_the_left = unit == Unit::text || unit == Unit::status || unit == Unit::time;
      out.append(to_the_left ? text + padding : padding + text).append(kGap, ' ');
      indent += shown.width + kGap;
    }
    out.erase(out.find_last_not_of(' ') + 1).push_back('\n');
  }
  std::vector<std::string> footer = report.footer;
  if (!dropped.empty())
    footer.push_back(
        fmt::format("No room for {}; widen the terminal, or add `| less -S`.", join(dropped, ", ")));
  if (part.is_last && !footer.empty()) {
    out += '\n';
    for (const std::string& line : footer)
      out += join(wrapped(printable(line), part.width > 0 ? part.width : SIZE_MAX), "\n") + '\n';
  }
  return out;
}

}  // namespace hostwalk
