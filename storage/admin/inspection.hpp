#pragma once

#include <string>
#include <vector>

#include "common/optional_int.hpp"

/// `hostwalk db`. All of it only reads the database, and is safe while a poller writes.
namespace hostwalk::storage {

struct Finding {
  std::string_view check;
  std::string problem;  ///< empty if all is well
};

/// SQLite's own check, and then every checksum and invariant, including every rollup whose parts are still
/// there.
std::vector<Finding> check_database(const std::string& path);

struct Summary {
  std::int64_t schema = 0;
  std::int64_t size_bytes = 0;  ///< with the log
  std::int64_t hosts = 0, names = 0, polls = 0;
  OptionalInt first_poll, last_poll;
  OptionalInt polls_since, hours_since;  ///< from when that resolution is kept
  OptionalInt growth_bytes_per_day;      ///< at the rate of the last day, before expiry
};

Summary summarise(const std::string& path);

/// Writes a compact copy, which appears whole or not at all. Never overwrites a file.
void back_up(const std::string& path, const std::string& destination);

}  // namespace hostwalk::storage
