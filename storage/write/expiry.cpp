#include "storage/write/expiry.hpp"

#include <array>

#include "common/log.hpp"

namespace hostwalk::storage {
namespace {

/// The start of the latest hour or day before `time` that has history.
OptionalInt latest_before(Connection& db, std::int64_t unit, UnixTime time) {
  const std::string_view sql = unit == kHour ? "SELECT max(time) FROM hours WHERE has_detail = ? AND time < ?"
                                             : "SELECT max(time) FROM days WHERE has_detail = ? AND time < ?";
  return std::max(db.optional_int(sql, 0, time), db.optional_int(sql, 1, time));
}

/// What ended before this time is too old. Only days with history count towards its age, or hours where
/// little is kept, so that a clock that jumps forward ages nothing.
UnixTime cutoff(Connection& db, std::chrono::milliseconds keep, UnixTime now) {
  const std::int64_t seconds = keep.count() / 1000;
  const std::int64_t unit = seconds >= 2 * kDay ? kDay : kHour;
  OptionalInt time = floor_to(now, unit);
  for (std::int64_t kept = 0; kept < seconds && time; kept += unit) time = latest_before(db, unit, *time);
  return time.value_or(0);
}

std::vector<std::int64_t> numbers(Statement statement) {
  std::vector<std::int64_t> found;
  while (statement.step()) found.push_back(statement.number());
  return found;
}

bool expire_polls(Connection& db, UnixTime before) {
  const auto hours =
      numbers(db.query("SELECT id FROM hours WHERE has_detail = 1 AND time < ? AND last_poll IS NOT NULL "
                       "ORDER BY time, id LIMIT 16",
                       before));
  for (const std::int64_t hour : hours) {
    for (const std::string_view table : {"samples", "memory_details", "numa_nodes"}) {
      db.run(fmt::format("DELETE FROM {} WHERE poll_id IN (SELECT id FROM polls WHERE hour_id = ?)", table),
             hour);
    }
    db.run("DELETE FROM polls WHERE hour_id = ?", hour);
    db.run("UPDATE hours SET has_detail = 0 WHERE id = ?", hour);
  }
  return !hours.empty();
}

/// The earliest time that has rows at this resolution or a finer one.
OptionalInt oldest(Connection& db, Resolution resolution) {
  OptionalInt time = db.optional_int("SELECT min(time) FROM hours WHERE has_detail = 1");
  if (resolution >= Resolution::hour)
    keep_lowest(time, db.optional_int("SELECT min(time) FROM hours WHERE has_detail = 0"));
  if (resolution == Resolution::day)
    keep_lowest(time, db.optional_int("SELECT min(time) FROM days WHERE has_detail = 0"));
  return time;
}

bool expire_hours(Connection& db, UnixTime before) {
  const UnixTime end = floor_to(std::min(before, oldest(db, Resolution::poll).value_or(before)), kDay);
  int days = 0;
  for (; days < 8; ++days) {
    std::int64_t host = 0;
    UnixTime day = 0;
    if (Statement row = db.query(
            "SELECT host_id, time FROM hours WHERE has_detail = 0 AND time < ? ORDER BY time, id LIMIT 1",
            end);
        row.step()) {
      host = row.number();
      day = floor_to(row.number(), kDay);
    } else {
      break;
    }
    constexpr std::string_view kOfDay = "hours WHERE host_id = ?1 AND time >= ?2 AND time < ?2 + 86400";
    db.run(fmt::format("DELETE FROM hour_usage WHERE period_id IN (SELECT id FROM {})", kOfDay), host, day);
    db.run(fmt::format("DELETE FROM {}", kOfDay), host, day);
    db.run("UPDATE days SET has_detail = 0 WHERE host_id = ? AND time = ?", host, day);
  }
  return days > 0;
}

/// Once a day is gone for all hosts: the events, names and hosts that nothing is left of.
void forget_before(Connection& db, UnixTime time) {
  db.run("DELETE FROM events WHERE time < ?", time);
  // A poll just after midnight can repeat the names of the one before without noting the new day.
  db.run("DELETE FROM names WHERE last_day < ?", floor_to(time, kDay) - kDay);
  db.run(R"(DELETE FROM hosts WHERE NOT EXISTS (SELECT 1 FROM days WHERE host_id = hosts.id)
                                AND NOT EXISTS (SELECT 1 FROM hours WHERE host_id = hosts.id))");
  for (const std::string_view table : {"baselines", "alerts", "events"})
    db.run(fmt::format("DELETE FROM {} WHERE host_id NOT IN (SELECT id FROM hosts)", table));
}

bool expire_days(Connection& db, UnixTime before) {
  const OptionalInt oldest_before = oldest(db, Resolution::day);
  const UnixTime end = floor_to(std::min(before, oldest(db, Resolution::hour).value_or(before)), kDay);
  const auto days = numbers(
      db.query("SELECT id FROM days WHERE has_detail = 0 AND time < ? ORDER BY time, id LIMIT 64", end));
  for (const std::int64_t day : days) {
    db.run("DELETE FROM day_usage WHERE period_id = ?", day);
    db.run("DELETE FROM days WHERE id = ?", day);
  }
  if (const OptionalInt oldest_now = oldest(db, Resolution::day); oldest_now > oldest_before)
    forget_before(db, floor_to(*oldest_now, kDay));
  return !days.empty();
}

struct Level {
  Resolution resolution;
  std::chrono::milliseconds Retention::* keep;
  bool (*expire)(Connection&, UnixTime before);
};

constexpr std::array kLevels{Level{Resolution::poll, &Retention::polls, expire_polls},
                             Level{Resolution::hour, &Retention::hours, expire_hours},
                             Level{Resolution::day, &Retention::days, expire_days}};

/// Takes the oldest rows of the resolution that is furthest through its time, so that all three shrink alike.
bool expire_for_room(Connection& db, const Retention& retention, UnixTime now) {
  std::array levels = kLevels;
  std::ranges::sort(levels, std::greater(), [&](const Level& level) {
    return static_cast<double>(now - oldest(db, level.resolution).value_or(now)) /
           static_cast<double>((retention.*level.keep).count());
  });
  const OptionalInt oldest_rolled_up = db.optional_int(
      "SELECT time FROM hours WHERE has_detail = 1 AND last_poll IS NOT NULL ORDER BY time LIMIT 1");
  // If the hours in progress are most of the file, giving up the past would not help. A rollup is some five
  // polls.
  const bool past_matters =
      oldest_rolled_up || db.optional_int(
                              "SELECT 5 * ((SELECT count(*) FROM hours WHERE has_detail = 0) + (SELECT "
                              "count(*) FROM days)) > count(*) FROM polls") == 1;
  const auto expire_oldest = [&](const Level& level) {
    if (level.resolution == Resolution::poll)
      return oldest_rolled_up && level.expire(db, *oldest_rolled_up + 1);
    return level.expire(db, floor_to(oldest(db, level.resolution).value_or(now), kDay) + kDay);
  };
  if (past_matters && std::ranges::any_of(levels, expire_oldest)) {
    log::warn_once("max_size", "the database is at its max_size, so history expires early");
    return true;
  }
  log::warn_once("max_size too small",
                 "max_size is too small for the hour and the day in progress, which are kept");
  return false;
}

/// Free pages are soon used again, unless there are many or they break the cap.
bool shrink_file(Connection& db, OptionalInt max_bytes) {
  const std::int64_t pages = *db.optional_int("PRAGMA page_count");
  const std::int64_t free_pages = *db.optional_int("PRAGMA freelist_count");
  const bool too_large = max_bytes && pages * *db.optional_int("PRAGMA page_size") > *max_bytes;
  if (free_pages == 0 || (!too_large && free_pages < pages / 4)) return false;
  db.run("PRAGMA incremental_vacuum(500)");
  return db.optional_int("PRAGMA freelist_count") < free_pages;
}

}  // namespace

std::int64_t used_bytes(Connection& db) {
  return (*db.optional_int("PRAGMA page_count") - *db.optional_int("PRAGMA freelist_count")) *
         *db.optional_int("PRAGMA page_size");
}

bool expire_some(Connection& db, const Retention& retention, UnixTime now) {
  for (const Level& level : kLevels) {
    const std::chrono::milliseconds keep = retention.*level.keep;
    const bool is_old_by_the_clock = oldest(db, level.resolution).value_or(now) < now - keep.count() / 1000;
    if (is_old_by_the_clock && level.expire(db, cutoff(db, keep, now))) return true;
  }
  if (retention.max_bytes && used_bytes(db) > *retention.max_bytes && expire_for_room(db, retention, now))
    return true;
  return shrink_file(db, retention.max_bytes);
}

}  // namespace hostwalk::storage
