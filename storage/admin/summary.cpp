#include "storage/admin/inspection.hpp"
#include "storage/sqlite/database_file.hpp"
#include "storage/sqlite/rows.hpp"

namespace hostwalk::storage {
namespace {

/// The host's hour with the most polls since `since`, as it is or will be packed.
Block fullest_hour(Connection& db, std::int64_t host_id, UnixTime since) {
  const UnixTime hour =
      *db.optional_int(R"(SELECT time FROM blocks WHERE host_id = ? AND stage IN (0, 1) AND time > ?
                                            GROUP BY time ORDER BY sum(polls) DESC, time DESC LIMIT 1)",
                       host_id, since);
  BlockBuilder builder;
  for (const Stage stage : {Stage::finished, Stage::open}) {
    for (StoredBlock& block : read_blocks(db, host_id, stage, hour, hour)) {
      read_digits(db, block);
      if (!builder.add(block)) return builder.pack();
    }
  }
  return builder.pack();
}

/// From a sample of the hosts: the size of a packed hour, and the rate of polls in the last day.
OptionalInt growth_per_day(Connection& db, UnixTime last_poll) {
  constexpr std::size_t kSampleSize = 100;
  // Measured: a block's other columns, its index entries and the unused end of its pages; a row of
  // poll_times.
  constexpr double kBytesAroundBlock = 450, kBytesForPollTime = 15;
  const UnixTime since = last_poll - kDay - kHour;
  const auto hosts = db.numbers("SELECT id FROM hosts WHERE last_poll > ?", since);
  const std::size_t stride = hosts.size() / kSampleSize + 1;
  double bytes = 0;
  double sampled = 0;
  for (std::size_t i = 0; i < hosts.size(); i += stride) {
    // Each host's own rate, so that one which was added a moment ago counts in full.
    const OptionalInt polls_per_day =
        db.optional_int(R"(SELECT 86400 * (sum(polls) - 1) / (max(last_poll) - min(first_poll))
                                                         FROM blocks WHERE host_id = ? AND stage IN (0, 1) AND time > ?)",
                        hosts[i], since);
    if (!polls_per_day) continue;
    const Block hour = fullest_hour(db, hosts[i], since);
    const auto polls = static_cast<double>(*polls_per_day);
    const double rollups =
        std::clamp(polls / static_cast<double>(hour.polls), 1.0, polls > 24 * 400 ? polls / 400 : 24.0) + 1;
    bytes += rollups * (static_cast<double>(hour.host.size() + hour.series.size()) + kBytesAroundBlock) +
             polls * (static_cast<double>(hour.digits.size()) / static_cast<double>(hour.polls) +
                      kBytesForPollTime);
    ++sampled;
  }
  if (sampled == 0) return std::nullopt;
  return std::llround(bytes / sampled * static_cast<double>(hosts.size()));
}

/// The earliest poll in the oldest hour of these stages. Blocks are verified, as in any query.
OptionalInt first_poll_of(Connection& db, std::initializer_list<Stage> stages) {
  OptionalInt first;
  for (const Stage stage : stages) {
    for (const std::int64_t id : db.numbers(R"(SELECT id FROM blocks WHERE stage = ?1
          AND time = (SELECT min(time) FROM blocks WHERE stage = ?1) ORDER BY first_poll LIMIT 1)",
                                            static_cast<int>(stage)))
      keep_lowest(first, OptionalInt(read_block(db, id).value().coverage.first_poll));
  }
  return first;
}

}  // namespace

Summary summarise(const std::string& path) {
  const std::int64_t version = *open_as_it_is(path).optional_int("PRAGMA user_version");
  Connection db = open_for_reading(path);
  db.run("BEGIN");
  Summary summary{.schema = version,
                  .size_bytes = size_of(path) + size_of(path + "-wal"),
                  .hosts = *db.optional_int("SELECT count(*) FROM hosts"),
                  .names = *db.optional_int("SELECT count(*) FROM names"),
                  .polls = *db.optional_int("SELECT count(*) FROM poll_times"),
                  .first_poll = db.optional_int(R"(SELECT min(first_poll) FROM days WHERE has_hours = 0
                                                   AND time = (SELECT min(time) FROM days WHERE has_hours = 0))"),
                  .last_poll = db.optional_int("SELECT max(last_poll) FROM hosts"),
                  .polls_since = first_poll_of(db, {Stage::open, Stage::finished}),
                  .hours_since = first_poll_of(db, {Stage::expired})};
  keep_lowest(summary.hours_since, summary.polls_since);
  keep_lowest(summary.first_poll, summary.hours_since);
  if (summary.last_poll) summary.growth_bytes_per_day = growth_per_day(db, *summary.last_poll);
  return summary;
}

}  // namespace hostwalk::storage
