#pragma once

#include "storage/sqlite/rows.hpp"

/// Takes blocks through their stages. Call these within a transaction.
///
/// A poll is first stored as an open block of its own. Now and then a host's open blocks are packed into one,
/// and when their hour is over that one is finished. So an hour is packed a little at a time, and every poll
/// is in exactly one block at every moment.
namespace hostwalk::storage {

/// Packs and stores polls that are in no block yet. A finished block must be added to its day as well.
Block store_polls(Connection& db, std::int64_t host_id, const BlockBuilder& polls, Stage stage);

/// Stores a block as it is.
void put_block(Connection& db, std::int64_t host_id, const Block& block, Stage stage);

/// Adds the rollup of a block to its day.
void add_to_day(Connection& db, std::int64_t host_id, const Block& block);

/// Packs the host's open blocks of one hour. If `is_over`, it finishes them.
void pack_hour(Connection& db, std::int64_t host_id, UnixTime hour, bool is_over);

/// Replaces the host's finished blocks of one hour with their rollup.
void drop_polls_of_hour(Connection& db, std::int64_t host_id, UnixTime hour);

/// Deletes the rollups of the host's hours in one day. Their leading commands go into the day's rollup.
void drop_hours_of_day(Connection& db, std::int64_t host_id, UnixTime midnight);

}  // namespace hostwalk::storage
