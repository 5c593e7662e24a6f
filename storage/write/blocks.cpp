#include "storage/write/blocks.hpp"

#include "common/log.hpp"
#include "model/leaders.hpp"
#include "storage/sqlite/alert_rows.hpp"

namespace hostwalk::storage {
namespace {

void delete_poll_times_of(Connection& db, std::int64_t block_id) {
  db.run("DELETE FROM poll_times WHERE first_id = (SELECT first_id FROM blocks WHERE id = ?)", block_id);
}

/// Gives nothing for a damaged block, which must not stop the packing or the expiry of all others.
std::optional<StoredBlock> read_unless_damaged(Connection& db, std::int64_t id, bool with_digits) try {
  auto block = read_block(db, id);
  if (block && with_digits) read_digits(db, *block);
  return block;
} catch (const SqliteError& error) {
  if (!error.is_damage()) throw;
  log::error("{}", error.what());
  return std::nullopt;
}

/// A damaged block cannot be added to its day. It becomes a gap, like polls that could not be stored, or else
/// the day would lack it without a word.
void replace_with_gap(Connection& db, std::int64_t id, std::int64_t host_id, UnixTime hour) {
  delete_poll_times_of(db, id);
  db.run("DELETE FROM blocks WHERE id = ?", id);
  put_event(db, {hour, host_id, {"gap", "polls of this hour were damaged in the file, and are lost"}});
}

/// For an hour that is known to have blocks of that stage. Finding none means a damaged index, and throws, or
/// the caller would loop.
std::vector<std::int64_t> blocks_of_hour(Connection& db, std::int64_t host_id, Stage stage, UnixTime hour) {
  std::vector<std::int64_t> ids = block_ids(db, host_id, stage, hour, hour);
  if (ids.empty()) db.fail_as_damaged("a block is missing from an index");
  return ids;
}

}  // namespace

void put_block(Connection& db, std::int64_t host_id, const Block& block, Stage stage) {
  const Coverage& polls = block.coverage;
  tables().blocks.put(db, block.last_id, host_id, block.start, static_cast<int>(stage), block.first_id,
                      block.polls, polls.first_poll, polls.last_poll, polls.measured_cs, polls.partial_cs,
                      polls.listed, polls.cpus, polls.detailed_cs, Blob{block.host}, Blob{block.series},
                      checksum_of(block.digits), Blob{block.digits});
}

void add_to_day(Connection& db, std::int64_t host_id, const Block& block) {
  const UnixTime midnight = floor_to(block.start, kDay);
  StoredDay day{.host_id = host_id};
  Slice sum;
  try {
    if (auto stored = read_day(db, host_id, midnight, midnight)) {
      day = std::move(*stored);
      read_rollup(day, Parts::all(), sum);
    }
  } catch (const SqliteError& error) {
    if (!error.is_damage()) throw;
    // Adding to it would give wrong figures a right checksum.
    log::error("{}", error.what());
    return;
  }
  Slice hour;
  // Which commands lead in a day is known only at its end, so the day gets them when its hours expire.
  Parts parts = Parts::all();
  parts.dimensions[kByCommand] = false;
  read_rollup(block, parts, hour);
  sum.add(hour);
  static_cast<Block&>(day) = pack_rollup(midnight, sum);
  put_day(db, day);
}

Block store_polls(Connection& db, std::int64_t host_id, const BlockBuilder& polls, Stage stage) {
  Block block = polls.pack();
  put_block(db, host_id, block, stage);
  Statement insert = db.query("INSERT OR IGNORE INTO poll_times VALUES (?, ?, ?)");
  for (std::int64_t position = 0; position < block.polls; ++position)
    insert.bind(block.first_id, polls.headers()[position].time, position).run();
  return block;
}

void pack_hour(Connection& db, std::int64_t host_id, UnixTime hour, bool is_over) {
  const std::vector<std::int64_t> ids = blocks_of_hour(db, host_id, Stage::open, hour);
  if (ids.size() == 1 && !is_over) return;
  BlockBuilder builder;
  const auto finish = [&] {
    add_to_day(db, host_id, store_polls(db, host_id, std::exchange(builder, {}), Stage::finished));
  };
  for (const std::int64_t id : ids) {
    const auto block = read_unless_damaged(db, id, true);
    if (!block) {
      replace_with_gap(db, id, host_id, hour);
      continue;
    }
    // The polls of the first block keep their places, so their rows in poll_times can stay.
    if (!builder.empty()) db.run("DELETE FROM poll_times WHERE first_id = ?", block->first_id);
    db.run("DELETE FROM blocks WHERE id = ?", id);
    if (builder.add(*block)) continue;
    // A full block is finished at once, or it would be rewritten at every packing.
    finish();
    builder.add(*block);
  }
  if (builder.empty()) return;
  if (is_over) {
    finish();
  } else {
    store_polls(db, host_id, builder, Stage::open);
  }
}

void drop_polls_of_hour(Connection& db, std::int64_t host_id, UnixTime hour) {
  Slice sum;
  Slice part;
  OptionalInt first_id;
  std::int64_t last_id = 0;
  for (const std::int64_t id : blocks_of_hour(db, host_id, Stage::finished, hour)) {
    delete_poll_times_of(db, id);
    const auto block = read_unless_damaged(db, id, false);
    if (!block) {
      // Its day has it already. It stays damaged for every reader, until its hour expires too.
      db.run("UPDATE blocks SET stage = ? WHERE id = ?", static_cast<int>(Stage::expired), id);
      continue;
    }
    read_rollup(*block, Parts::all(), part);
    sum.add(part);
    first_id = first_id.value_or(block->first_id);
    last_id = id;
    db.run("DELETE FROM blocks WHERE id = ?", id);
  }
  if (!first_id) return;
  keep_leading_commands(sum);
  Block rollup = pack_rollup(hour, sum);
  rollup.first_id = *first_id;
  rollup.last_id = last_id;
  put_block(db, host_id, rollup, Stage::expired);
}

void drop_hours_of_day(Connection& db, std::int64_t host_id, UnixTime midnight) {
  const std::vector<std::int64_t> ids = block_ids(db, host_id, Stage::expired, midnight, midnight + kDay - 1);
  if (ids.empty()) db.fail_as_damaged("a block is missing from an index");
  Slice commands;
  Slice hour;
  Parts parts;
  parts.dimensions[kByCommand] = true;
  for (const std::int64_t id : ids) {
    if (const auto block = read_unless_damaged(db, id, false)) {
      read_rollup(*block, parts, hour);
      commands.add(hour);
    }
    db.run("DELETE FROM blocks WHERE id = ?", id);
    if (db.optional_int("SELECT changes()") == 0)
      db.fail_as_damaged("an index has a block that is not there");
  }
  try {
    auto day = read_day(db, host_id, midnight, midnight);
    if (!day) return;
    day->has_hours = false;
    if (!commands.series[kByCommand].empty()) {
      Slice sum;
      read_rollup(*day, Parts::all(), sum);
      add_series(sum.series[kByCommand], commands.series[kByCommand]);
      keep_leading_commands(sum);
      static_cast<Block&>(*day) = pack_rollup(midnight, sum);
    }
    put_day(db, *day);
  } catch (const SqliteError& error) {
    if (!error.is_damage()) throw;
    // It stays damaged, and expires in its turn.
    db.run("UPDATE days SET has_hours = 0 WHERE host_id = ? AND time = ?", host_id, midnight);
  }
}

}  // namespace hostwalk::storage
