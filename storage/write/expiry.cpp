// In the SQL, a block's stage is 0 while it is open, 1 once it is finished, and 2 when its polls have
// expired.
#include "storage/write/expiry.hpp"

#include "common/log.hpp"
#include "storage/write/blocks.hpp"

namespace hostwalk::storage {
namespace {

/// The hour or the day of one host.
struct HostPeriod {
  std::int64_t host_id = 0;
  UnixTime time = 0;
};

/// The rows of one resolution that may go: those from before a time, and those that a wrong clock dated in
/// the future, if they were written before a certain row.
struct Expirable {
  UnixTime before = 0;
  UnixTime future_from = INT64_MAX;
  std::int64_t future_below_id = INT64_MIN;
};

class Expiry {
 public:
  Expiry(Connection& db, const Retention& retention, UnixTime now, const std::function<void()>& on_forgetting)
      : db_(db), retention_(retention), now_(now), on_forgetting_(on_forgetting) {}

  bool step() {
    for (const Resolution level : kLevels) {
      const bool is_old_by_the_clock = oldest(level).value_or(now_) < now_ - seconds_to_keep(level);
      const bool has_future = latest_before(level == Resolution::day ? kDay : kHour, INT64_MAX) > now_ + kDay;
      if ((is_old_by_the_clock || has_future) && expire(level, by_age(level))) return true;
    }
    return (retention_.max_bytes && used_bytes() > *retention_.max_bytes && make_room()) || shrink_file();
  }

 private:
  static constexpr std::array kLevels{Resolution::poll, Resolution::hour, Resolution::day};

  std::int64_t seconds_to_keep(Resolution level) const {
    const auto keep = level == Resolution::poll   ? retention_.polls
                      : level == Resolution::hour ? retention_.hours
                                                  : retention_.days;
    return keep.count() / 1000;
  }

  /// The start of the latest hour or day before `time` that has history.
  OptionalInt latest_before(std::int64_t unit, UnixTime time) {
    OptionalInt latest;
    if (unit == kHour) {
      for (const Stage stage : {Stage::open, Stage::finished, Stage::expired})
        keep_highest(latest, db_.optional_int("SELECT max(time) FROM blocks WHERE stage = ? AND time < ?",
                                              static_cast<int>(stage), time));
    } else {
      for (const bool has_hours : {false, true})
        keep_highest(latest, db_.optional_int("SELECT max(time) FROM days WHERE has_hours = ? AND time < ?",
                                              has_hours, time));
    }
    return latest;
  }

  /// Days without polls do not count towards retention. So if the poller is off for a month, or the clock
  /// jumps forward, nothing expires for that time. A retention of under two days is counted in hours.
  Expirable by_age(Resolution level) {
    const std::int64_t seconds = seconds_to_keep(level);
    const std::int64_t unit = seconds >= 2 * kDay ? kDay : kHour;
    OptionalInt start = floor_to(now_, unit);
    for (std::int64_t kept = 0; kept < seconds && start; kept += unit) start = latest_before(unit, *start);
    if (!start) return {};
    // A row in the future goes if all that is kept was written after it. After the clock is set back, that
    // takes a whole retention, so that a wrong clock deletes nothing early.
    const OptionalInt first_kept_id =
        level == Resolution::day
            ? db_.optional_int("SELECT min(id) FROM days WHERE has_hours IN (0, 1) AND time = ?",
                               floor_to(*start, kDay))
            : db_.optional_int(
                  "SELECT min(+id) FROM blocks WHERE stage IN (0, 1, 2) AND time >= ?1 AND time < ?1 + ?2",
                  *start, unit);
    return {*start, now_ + kDay, first_kept_id.value_or(INT64_MIN)};
  }

  /// The earliest time that has rows at this resolution or a finer one.
  OptionalInt oldest(Resolution level) {
    OptionalInt time;
    for (int stage = 0; stage <= (level == Resolution::poll ? 1 : 2); ++stage)
      keep_lowest(time, db_.optional_int("SELECT min(time) FROM blocks WHERE stage = ?", stage));
    if (level == Resolution::day)
      keep_lowest(time, db_.optional_int("SELECT min(time) FROM days WHERE has_hours = 0"));
    return time;
  }

  /// `rows` is a table and a condition.
  std::optional<HostPeriod> next_to_go(std::string_view rows, const Expirable& expirable) {
    Statement row = db_.query(fmt::format("SELECT host_id, time FROM {0} AND time < ? UNION ALL "
                                          "SELECT host_id, time FROM {0} AND time >= ? AND +id < ? LIMIT 1",
                                          rows),
                              expirable.before, expirable.future_from, expirable.future_below_id);
    return row.step() ? std::optional(HostPeriod{row.number(), row.number()}) : std::nullopt;
  }

  bool expire(Resolution level, Expirable expirable) {
    if (level == Resolution::poll) return expire_polls(expirable);
    // A day goes only when nothing finer is left of it.
    const Resolution finer = level == Resolution::day ? Resolution::hour : Resolution::poll;
    expirable.before = floor_to(std::min(expirable.before, oldest(finer).value_or(expirable.before)), kDay);
    return level == Resolution::day ? expire_days(expirable) : expire_hours(expirable);
  }

  bool expire_polls(const Expirable& expirable) {
    int hours = 0;
    for (; hours < 16; ++hours) {
      const auto hour = next_to_go("blocks WHERE stage = 1", expirable);
      if (!hour) break;
      drop_polls_of_hour(db_, hour->host_id, hour->time);
    }
    return hours > 0;
  }

  bool expire_hours(const Expirable& expirable) {
    int days = 0;
    for (; days < 8; ++days) {
      const auto hour = next_to_go(R"(blocks AS b WHERE stage = 2 AND NOT EXISTS (SELECT 1 FROM blocks
            WHERE host_id = b.host_id AND stage IN (0, 1) AND time BETWEEN b.time / 86400 * 86400 AND b.time / 86400 * 86400 + 86399))",
                                   expirable);
      if (!hour) break;
      drop_hours_of_day(db_, hour->host_id, floor_to(hour->time, kDay));
    }
    return days > 0;
  }

  /// After a DELETE of rows that were just found. If it took none, the same rows would be found for ever.
  void require_progress() {
    if (db_.optional_int("SELECT changes()") == 0) db_.fail_as_damaged("a row is missing from an index");
  }

  bool expire_days(const Expirable& expirable) {
    const OptionalInt oldest_before = oldest(Resolution::day);
    bool took_future = false;
    int days = 0;
    for (; days < 64; ++days) {
      const auto day = next_to_go("days WHERE has_hours = 0", expirable);
      if (!day) break;
      db_.run("DELETE FROM days WHERE host_id = ? AND time = ?", day->host_id, day->time);
      require_progress();
      if (day->time < expirable.future_from) continue;
      took_future = true;
      db_.run("DELETE FROM events WHERE time >= ?2 AND time < ?2 + 86400 AND host_id = ?1", day->host_id,
              day->time);
    }
    if (const OptionalInt oldest_now = oldest(Resolution::day); oldest_now > oldest_before || took_future)
      forget_before(floor_to(oldest_now.value_or(0), kDay));
    return days > 0;
  }

  /// Once a day is gone for all hosts, so are the events, names and hosts of which nothing else is left.
  void forget_before(UnixTime time) {
    db_.run("DELETE FROM events WHERE time < ?", time);
    // A poll just after midnight can repeat the names of the one before without noting the new day.
    db_.run("DELETE FROM names WHERE last_day < ?", time - kDay);
    db_.run(R"(DELETE FROM hosts WHERE NOT EXISTS (SELECT 1 FROM days WHERE host_id = hosts.id)
                                   AND NOT EXISTS (SELECT 1 FROM blocks WHERE host_id = hosts.id))");
    for (const std::string_view table : {"baselines", "alerts", "events"})
      db_.run(fmt::format("DELETE FROM {} WHERE host_id NOT IN (SELECT id FROM hosts)", table));
    on_forgetting_();
  }

  /// The hours in progress cannot expire. If they take more room than all the rollups of the past, giving
  /// those up would lose years of history and still not meet the cap.
  bool expiry_would_help() {
    return db_.optional_int("SELECT 1 FROM blocks WHERE stage = 1 LIMIT 1") ||
           db_.optional_int(
               R"(SELECT (SELECT total(length(series)) FROM blocks WHERE stage = 2) + (SELECT total(length(series)) FROM days)
                                      > (SELECT total(length(series) + length(digits)) FROM blocks WHERE stage = 0))") ==
               1;
  }

  /// Takes the oldest rows of the resolution that is furthest through its time, so that all three shrink
  /// alike.
  bool make_room() {
    std::array levels = kLevels;
    std::ranges::sort(levels, std::greater(), [&](Resolution level) {
      return static_cast<double>(now_ - oldest(level).value_or(now_)) /
             static_cast<double>(seconds_to_keep(level));
    });
    const auto expire_oldest = [&](Resolution level) {
      if (level != Resolution::poll)
        return expire(level, {floor_to(oldest(level).value_or(now_), kDay) + kDay});
      const OptionalInt hour = db_.optional_int("SELECT min(time) FROM blocks WHERE stage = 1");
      return hour && expire(level, {*hour + 1});
    };
    if (expiry_would_help() && std::ranges::any_of(levels, expire_oldest)) {
      log::warn_once("max_size", "the database is at its max_size, so history expires early");
      return true;
    }
    log::warn_once("max_size too small",
                   "max_size is too small for the hour and the day in progress, which are kept");
    return false;
  }

  std::int64_t pragma(std::string_view name) { return *db_.optional_int(fmt::format("PRAGMA {}", name)); }

  /// Without free pages and the log.
  std::int64_t used_bytes() {
    return (pragma("page_count") - pragma("freelist_count")) * pragma("page_size");
  }

  /// Free pages are soon used again, so the file shrinks only if there are many, or if they break the cap.
  bool shrink_file() {
    const std::int64_t pages = pragma("page_count");
    const std::int64_t free_pages = pragma("freelist_count");
    const bool too_large = retention_.max_bytes && pages * pragma("page_size") > *retention_.max_bytes;
    if (free_pages == 0 || (!too_large && free_pages < pages / 16)) return false;
    db_.run("PRAGMA incremental_vacuum(1000)");
    return pragma("freelist_count") < free_pages;
  }

  Connection& db_;
  const Retention& retention_;
  UnixTime now_;
  const std::function<void()>& on_forgetting_;
};

}  // namespace

bool expire_some(Connection& db, const Retention& retention, UnixTime now,
                 const std::function<void()>& on_forgetting) {
  return Expiry(db, retention, now, on_forgetting).step();
}

}  // namespace hostwalk::storage
