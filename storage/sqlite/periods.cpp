#include "storage/sqlite/periods.hpp"

#include "storage/sqlite/memory_columns.hpp"
#include "storage/sqlite/polls.hpp"

namespace hostwalk::storage {
namespace {

struct PeriodSql {
  explicit PeriodSql(std::string_view unit) {
    const std::string summary =
        "first_poll, last_poll, measured_cs, partial_cs, listed, cpus, memory_time, " + memory_columns();
    select = fmt::format(
        "SELECT id, has_detail, time, {} FROM {}s WHERE host_id = ? AND time BETWEEN ? AND ? ORDER BY time, "
        "id",
        summary, unit);
    update = fmt::format("UPDATE {}s SET ({}) = ({}) WHERE id = ?", unit, summary,
                         placeholders(7 + kMemoryColumnCount));
    select_usage =
        fmt::format(R"(SELECT name_id, cpu_cs, unknown_cs, cpu_peak, mem_kib, mem_kib - mem_range_kib, count
                                  FROM {}_usage WHERE period_id = ? ORDER BY name_id)",
                    unit);
    put_usage = fmt::format("INSERT OR REPLACE INTO {}_usage VALUES ({})", unit, placeholders(8));
  }

  std::string select, update, select_usage, put_usage;
};

const PeriodSql& sql_for(Resolution resolution) {
  static const PeriodSql hours("hour");
  static const PeriodSql days("day");
  return resolution == Resolution::day ? days : hours;
}

/// Writes `slice` over a period that holds `stored`.
void write_period(Connection& db, Resolution resolution, std::int64_t id, const Slice& stored,
                  const Slice& slice) {
  const PeriodSql& sql = sql_for(resolution);
  Statement update = db.query(sql.update, slice.first_poll, slice.last_poll, slice.measured_cs,
                              slice.partial_cs, slice.listed, slice.cpus, slice.memory_time);
  bind_memory(update, slice.memory);
  update.bind(id).run();

  Statement put = db.query(sql.put_usage);
  for (const Usage& usage : slice.names) {
    const auto before = std::ranges::lower_bound(stored.names, usage.name, {}, &Usage::name);
    if (before != stored.names.end() && *before == usage) continue;
    put.bind(id, usage.name, usage.cpu_cs, usage.unknown_cs, usage.cpu_peak, usage.mem_kib,
             subtract_if_known(usage.mem_kib, usage.mem_low_kib), usage.count)
        .run();
  }
}

}  // namespace

std::vector<Period> read_periods(Connection& db, Resolution resolution, std::int64_t host_id, UnixTime from,
                                 UnixTime to, OptionalInt most) {
  std::vector<Period> periods;
  for (Statement row = db.query(sql_for(resolution).select, host_id, from, to);
       most != std::ssize(periods) && row.step();) {
    periods.push_back({row.number(), row.number() != 0,
                       Slice{.resolution = resolution,
                             .time = row.number(),
                             .first_poll = row.number(),
                             .last_poll = row.number(),
                             .measured_cs = row.number(),
                             .partial_cs = row.number(),
                             .listed = row.number() != 0,
                             .cpus = row.optional_int(),
                             .memory_time = row.number(),
                             .memory = read_memory(row)}});
  }
  return periods;
}

void read_usage(Connection& db, Period& period) {
  for (Statement row = db.query(sql_for(period.slice.resolution).select_usage, period.id); row.step();) {
    period.slice.names.push_back({row.number(), row.number(), row.number(), row.number(), row.optional_int(),
                                  row.optional_int(), row.optional_int()});
  }
}

Slice sum_polls(Connection& db, std::int64_t hour_id) {
  Slice sum;
  replay_hour(db, hour_id, true, [&](const Poll& poll, const Listing& listing) {
    sum.add(Slice::of_poll(poll, listing));
    return true;
  });
  return sum;
}

void roll_up_hour(Connection& db, std::int64_t host_id, std::int64_t hour_id) {
  const Slice hour = sum_polls(db, hour_id);
  write_period(db, Resolution::hour, hour_id, {}, hour);

  const UnixTime midnight = floor_to(hour.time, kDay);
  db.run("INSERT OR IGNORE INTO days (host_id, time) VALUES (?, ?)", host_id, midnight);
  Period day = read_periods(db, Resolution::day, host_id, midnight, midnight).at(0);
  read_usage(db, day);
  Slice sum = day.slice;
  sum.add(hour);
  write_period(db, Resolution::day, day.id, day.slice, sum);
}

}  // namespace hostwalk::storage
