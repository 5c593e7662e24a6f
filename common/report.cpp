#include "common/report.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/report_table.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"

namespace hostwalk {
namespace {

std::string csv_text(std::string_view raw) {
  std::string text = printable(raw);
  // A spreadsheet runs a cell that starts with one of these as a formula.
  if (text.find_first_of("=+-@") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

/// A cell for programs. `quote` writes text, and `unknown` stands for no value.
std::string plain(const Cell& cell, Unit unit, std::string (*quote)(std::string_view), const char* unknown) {
  if (const auto* text = std::get_if<std::string>(&cell.value)) return quote(*text);

  if (const auto* real = std::get_if<double>(&cell.value)) return fmt::format("{}", to_hundredths(*real));
  const auto* whole = std::get_if<std::int64_t>(&cell.value);
  if (whole == nullptr) return unknown;
  return unit == Unit::time ? quote(format_rfc3339(*whole)) : std::to_string(*whole);
}

std::string render_csv(const Report& report, bool is_first) {
  std::string out;
  if (is_first) {
    for (const Column& column : report.columns) out.append(column.field).push_back(',');
    out.back() = '\n';
  }
  for (const auto& row : report.rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      out.append(plain(row[i], report.columns[i].unit, csv_text, "")).push_back(',');
    out.back() = '\n';
  }
  return out;
}

std::string render_json(const Report& report, bool is_first, bool is_last) {
  std::string out = is_first ? "[" : "";
  for (const auto& row : report.rows) {
    out += is_first && out.size() == 1 ? "\n{" : ",\n{";
    for (std::size_t i = 0; i < row.size(); ++i) {
      const Column& column = report.columns[i];
      out.append("\"")
          .append(column.field)
          .append("\":")
          .append(plain(row[i], column.unit, json_text, "null"))
          .push_back(',');
    }
    out.back() = '}';
  }
  if (is_last) out += is_first && report.rows.empty() ? "]\n" : "\n]\n";
  return out;
}

}  // namespace

Format parse_format(std::string_view text) {
  if (text == "table") return Format::table;
  if (text == "csv") return Format::csv;
  if (text == "json") return Format::json;
  throw UsageError("--format: '{}' is not table, csv or json", text);
}

void Report::set_title(std::string_view field, std::string_view title) {
  for (Column& column : columns) {
    if (column.field == field) column.title = title;
  }
}

std::string Renderer::render(const Report& part, bool is_last) {
  const bool is_first = !std::exchange(has_begun_, true);
  if (format_ == Format::csv) return render_csv(part, is_first);
  if (format_ == Format::json) return render_json(part, is_first, is_last);
  return render_table(part, {colour_, is_first, is_last, width_}, widths_);
}

std::string render(const Report& report, Format format, bool colour) {
  return Renderer(format, colour).last(report);
}

TerminalSize terminal_size() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? TerminalSize{size.ws_col, size.ws_row}
                                                      : TerminalSize();
}

Renderer stdout_renderer(Format format) {
  return {format,
          isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb",
          terminal_size().columns};
}

void write_to_stdout(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw Error("cannot write the result: {}", errno_text(errno));
}

void print(const Report& last_part, Renderer& renderer) {
  write_to_stdout(renderer.last(last_part));
  for (const std::string& note : last_part.notes) fmt::print(stderr, "{}\n", printable(note));
}

void print(const Report& report, Format format) {
  Renderer renderer = stdout_renderer(format);
  print(report, renderer);
}

std::string format_kib(std::int64_t kib) {
  if (kib == 0) return "0";
  if (std::abs(kib) < 1024) return fmt::format("{} KiB", kib);
  constexpr std::array kUnits{"MiB", "GiB", "TiB", "PiB"};
  double amount = static_cast<double>(kib) / 1024;
  std::size_t unit = 0;
  for (; std::abs(amount) >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, kUnits[unit]);
}

std::string sparkline(const std::vector<std::optional<double>>& values, std::size_t width) {
  constexpr std::array kBars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::vector<std::optional<double>> bars(std::min(width, values.size()));
  std::optional<double> highest;
  for (std::size_t i = 0; i < values.size(); ++i) {
    keep_highest(bars[i * bars.size() / values.size()], values[i]);
    keep_highest(highest, values[i]);
  }
  std::string line;
  for (const auto& bar : bars) {
    line += !bar ? " " : *bar <= 0 ? kBars[0] : kBars[std::lround(*bar / *highest * (kBars.size() - 1))];
  }
  return line;
}

}  // namespace hostwalk
