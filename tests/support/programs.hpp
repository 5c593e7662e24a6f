#pragma once

#include <map>

#include "tests/support/child.hpp"

/// The project's own programs, and their output.
namespace hostwalk::test {

std::string hostwalk_program();
std::string agent_program();
/// A program that is built for the tests.
std::string test_program(std::string_view name);
std::string source_file(std::string_view name);

/// Environments for a program whose wall clock is moved, or stands still. Its other clocks run as usual.
Words wall_clock_moved_by(std::int64_t seconds);
Words wall_clock_stopped_at(std::int64_t unix_time);

/// One object of the JSON output. Asking for a field that is missing, or of another type, throws.
class Row {
 public:
  struct Field {
    std::optional<double> number;
    std::optional<std::string> text;

    bool operator==(const Field&) const = default;
  };

  double number(const std::string& field) const;
  std::string text(const std::string& field) const;
  bool is_null(const std::string& field) const { return fields.at(field) == Field{}; }
  Words names() const;

  bool operator==(const Row&) const = default;

  std::map<std::string, Field> fields;
};
using Rows = std::vector<Row>;

Rows parse_rows(std::string_view json);

/// The one row whose `field` is `text`; throws unless there is exactly one.
Row row_with(const Rows& rows, const std::string& field, const std::string& text);
bool has_row(const Rows& rows, const std::string& field, const std::string& text);

/// `hostwalk` with a database of its own.
class Hostwalk {
 public:
  Words command(const Words& arguments) const {
    return Words{hostwalk_program()} + arguments + Words{"--db", db()};
  }
  Outcome operator()(const Words& arguments, std::string_view input = {}) const {
    return run(command(arguments), {}, input);
  }

  /// Runs a query with --format json; throws if it fails.
  Rows rows(const Words& arguments) const;
  /// The row of `top` for one name.
  Row top(const std::string& name, const Words& arguments = {}) const;

  /// The same from the stock sqlite3 shell.
  Rows sql(const std::string& query) const;

  std::string db() const { return dir / "history.db"; }

  TempDir dir;
};

}  // namespace hostwalk::test
