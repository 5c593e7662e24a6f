#include <filesystem>

#include "storage/admin/inspection.hpp"
#include "storage/sqlite/database_file.hpp"
#include "storage/write/expiry.hpp"

namespace hostwalk::storage {
namespace {

std::int64_t file_bytes(const std::string& path) {
  std::error_code missing;
  const std::uintmax_t size = std::filesystem::file_size(path, missing);
  return missing ? 0 : static_cast<std::int64_t>(size);
}

/// The bytes of a poll, with its share of the rollups, times the polls of a day.
OptionalInt growth_per_day(Connection& db, const Summary& summary) {
  if (summary.polls == 0) return std::nullopt;
  // Each host's own rate, so that one which was added a moment ago counts in full.
  const OptionalInt polls_per_day = db.optional_int(R"(
      SELECT round(sum(rate)) FROM (SELECT 86400.0 * (count(*) - 1) / (max(p.time) - min(p.time)) AS rate
        FROM hours AS h CROSS JOIN polls AS p ON p.hour_id = h.id WHERE h.has_detail = 1 AND h.time > ? GROUP BY h.host_id))",
                                                    *summary.last_poll - kDay - kHour);
  if (!polls_per_day) return std::nullopt;
  // A rollup whose polls have expired takes about as much as five polls do.
  const std::int64_t old_rollups = *db.optional_int(
      "SELECT (SELECT count(*) FROM hours WHERE has_detail = 0) + (SELECT count(*) FROM days WHERE "
      "has_detail = 0)");
  const std::int64_t empty_bytes =
      (*db.optional_int("SELECT count(*) FROM sqlite_schema WHERE rootpage > 0") + 4) *
      *db.optional_int("PRAGMA page_size");
  const OptionalInt bytes = subtract_if_known(used_bytes(db), empty_bytes);
  return bytes > 0 ? OptionalInt(*bytes / (summary.polls + 5 * old_rollups) * *polls_per_day) : std::nullopt;
}

}  // namespace

Summary summarise(const std::string& path) {
  Connection db = open_for_reading(path);
  db.run("BEGIN");
  Summary summary{.schema = *db.optional_int("PRAGMA user_version"),
                  .size_bytes = file_bytes(path) + file_bytes(path + "-wal"),
                  .hosts = *db.optional_int("SELECT count(*) FROM hosts"),
                  .names = *db.optional_int("SELECT count(*) FROM names"),
                  .polls = *db.optional_int("SELECT count(*) FROM polls"),
                  .first_poll = db.optional_int("SELECT min(first_poll) FROM days"),
                  .last_poll = db.optional_int("SELECT max(last_poll) FROM hosts"),
                  .polls_since = db.optional_int(
                      R"(SELECT min(p.time) FROM hours AS h CROSS JOIN polls AS p ON p.hour_id = h.id
                                              WHERE h.has_detail = 1 AND h.time = (SELECT min(time) FROM hours WHERE has_detail = 1))"),
                  .hours_since = db.optional_int("SELECT min(first_poll) FROM hours")};
  keep_lowest(summary.first_poll, summary.polls_since);
  keep_lowest(summary.hours_since, summary.polls_since);
  summary.growth_bytes_per_day = growth_per_day(db, summary);
  return summary;
}

}  // namespace hostwalk::storage
