#include "storage/write/blocks.hpp"

#include "common/log.hpp"

namespace hostwalk::storage {
namespace {

void delete_block(Connection& db, const StoredBlock& block) {
  db.run("DELETE FROM poll_times WHERE first_id = ?", block.first_id);
  db.run("DELETE FROM blocks WHERE id = ?", block.last_id);
}

/// One damaged row must not stop the packing or the expiry of all others. So it is reported, and moved on to
/// the `next` stage as it is. It stays damaged for every reader, until it expires.
std::optional<StoredBlock> read_or_pass_on(Connection& db, std::int64_t id, Stage next) {
  try {
    auto block = read_block(db, id);
    if (block && next != Stage::expired) read_digits(db, *block);
    return block;
  } catch (const SqliteError& error) {
    if (!error.is_damage()) throw;
    log::error("{}", error.what());
    db.run("UPDATE blocks SET stage = ? WHERE id = ?", static_cast<int>(next), id);
    return std::nullopt;
  }
}

}  // namespace

void put_block(Connection& db, std::int64_t host_id, const Block& block, Stage stage) {
  const Coverage& polls = block.coverage;
  tables().blocks.put(db, block.last_id, host_id, block.start, static_cast<int>(stage), block.first_id,
                      block.polls, polls.first_poll, polls.last_poll, polls.measured_cs, polls.partial_cs,
                      polls.listed, polls.cpus, Blob{block.host}, Blob{block.series},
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
  read_rollup(block, Parts::all(), hour);
  sum.add(hour);
  static_cast<Block&>(day) = pack_rollup(midnight, sum);
  put_day(db, day);
}

Block store_polls(Connection& db, std::int64_t host_id, const BlockBuilder& polls, Stage stage) {
  Block block = polls.pack();
  put_block(db, host_id, block, stage);
  Statement insert = db.query("INSERT OR IGNORE INTO poll_times VALUES (?, ?, ?)");
  for (std::int64_t position = 0; position < block.polls; ++position)
    insert.bind(block.first_id, polls.polls()[position].time, position).run();
  return block;
}

void pack_hour(Connection& db, std::int64_t host_id, UnixTime hour, bool is_over) {
  const std::vector<std::int64_t> ids = block_ids(db, host_id, Stage::open, hour, hour);
  if (ids.size() == 1 && !is_over) return;
  BlockBuilder builder;
  const auto finish = [&] {
    add_to_day(db, host_id, store_polls(db, host_id, std::exchange(builder, {}), Stage::finished));
  };
  for (const std::int64_t id : ids) {
    const auto block = read_or_pass_on(db, id, Stage::finished);
    if (!block) continue;
    // The polls of the first block keep their places, so their rows in poll_times can stay.
    if (!builder.empty()) db.run("DELETE FROM poll_times WHERE first_id = ?", block->first_id);
    db.run("DELETE FROM blocks WHERE id = ?", id);
    const BlockPolls polls(*block, Parts::all());
    for (std::size_t position = 0; position < polls.headers().size(); ++position) {
      Poll poll = polls.poll(position);
      if (builder.add(poll)) continue;
      // A full block is finished at once, or it would be rewritten at every packing.
      finish();
      builder.add(poll);
    }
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
  for (const std::int64_t id : block_ids(db, host_id, Stage::finished, hour, hour)) {
    const auto block = read_or_pass_on(db, id, Stage::expired);
    if (!block) continue;
    read_rollup(*block, Parts::all(), part);
    sum.add(part);
    first_id = first_id.value_or(block->first_id);
    last_id = id;
    delete_block(db, *block);
  }
  if (!first_id) return;
  Block rollup = pack_rollup(hour, sum);
  rollup.first_id = *first_id;
  rollup.last_id = last_id;
  put_block(db, host_id, rollup, Stage::expired);
}

}  // namespace hostwalk::storage
