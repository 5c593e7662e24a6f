#include "tests/support/programs.hpp"

#include <boost/json/parse.hpp>

#include "common/error.hpp"

namespace hostwalk::test {
namespace {

Rows rows_from(const Outcome& outcome) {
  if (outcome.status != 0) throw Error("exit status {}: {}", outcome.status, outcome.err);
  return outcome.out.empty() ? Rows() : parse_rows(outcome.out);
}

Words wall_clock_with(std::string setting) {
  return {"LD_PRELOAD=" + test_program("libwall_clock.so"), std::move(setting)};
}

}  // namespace

std::string hostwalk_program() { return HOSTWALK_BUILD_DIR "/bin/hostwalk"; }
std::string agent_program() { return HOSTWALK_BUILD_DIR "/bin/hostwalk-agent"; }
std::string test_program(std::string_view name) {
  return fmt::format("{}/tests/{}", HOSTWALK_BUILD_DIR, name);
}
std::string source_file(std::string_view name) { return fmt::format("{}/{}", HOSTWALK_SOURCE_DIR, name); }

Words wall_clock_moved_by(std::int64_t seconds) {
  return wall_clock_with(fmt::format("WALL_CLOCK_SHIFT={}", seconds));
}
Words wall_clock_stopped_at(std::int64_t unix_time) {
  return wall_clock_with(fmt::format("WALL_CLOCK_STOPPED_AT={}", unix_time));
}

double Row::number(const std::string& field) const {
  if (!fields.contains(field) || !fields.at(field).number) throw Error("'{}' is not a number", field);
  return *fields.at(field).number;
}

std::string Row::text(const std::string& field) const {
  if (!fields.contains(field) || !fields.at(field).text) throw Error("'{}' is not text", field);
  return *fields.at(field).text;
}

Words Row::names() const {
  Words list;
  for (const auto& [name, field] : fields) list.push_back(name);
  return list;
}

Rows parse_rows(std::string_view json) {
  const boost::json::value parsed = boost::json::parse(json);
  Rows rows;
  for (const auto& object : parsed.as_array()) {
    Row& row = rows.emplace_back();
    for (const auto& entry : object.as_object()) {
      Row::Field& field = row.fields[entry.key()];
      // Boost 1.81 can be off in the last bit, so equal numbers are made equal.
      if (entry.value().is_number())
        field.number = std::stod(fmt::format("{:.6f}", entry.value().to_number<double>()));
      if (entry.value().is_string()) field.text = entry.value().as_string();
    }
  }
  return rows;
}

bool has_row(const Rows& rows, const std::string& field, const std::string& text) {
  return std::ranges::any_of(rows, [&](const Row& row) { return row.fields.at(field).text == text; });
}

Row row_with(const Rows& rows, const std::string& field, const std::string& text) {
  Rows found;
  std::ranges::copy_if(rows, std::back_inserter(found),
                       [&](const Row& row) { return row.fields.at(field).text == text; });
  if (found.size() != 1) throw Error("{} of {} rows have {} '{}'", found.size(), rows.size(), field, text);
  return found.front();
}

Rows Hostwalk::rows(const Words& arguments) const {
  return rows_from((*this)(arguments + Words{"--format", "json"}));
}

Row Hostwalk::top(const std::string& name, const Words& arguments) const {
  return row_with(rows(Words{"top", "--limit", "0"} + arguments), "name", name);
}

Rows Hostwalk::sql(const std::string& query) const {
  return rows_from(run({"sqlite3", "-readonly", "-json", db(), query}));
}

}  // namespace hostwalk::test
