#pragma once

#include "model/slice.hpp"
#include "storage/sqlite/sqlite.hpp"

/// The hours and days tables, and their rollups.
namespace hostwalk::storage {

/// A row of hours or days.
struct Period {
  std::int64_t id = 0;
  bool has_detail = true;  ///< its polls, or its hours, are still kept
  Slice slice;             ///< without names; empty() for an hour that is not rolled up yet
};

/// A host's hours or days that start from `from` to `to`, in order: the first `most`, or all.
std::vector<Period> read_periods(Connection& db, Resolution resolution, std::int64_t host_id, UnixTime from,
                                 UnixTime to, OptionalInt most = {});

/// Fills in the period's names.
void read_usage(Connection& db, Period& period);

/// The sum of an hour's polls.
Slice sum_polls(Connection& db, std::int64_t hour_id);

/// Stores that sum, and adds it to the day. The hour takes no more polls.
void roll_up_hour(Connection& db, std::int64_t host_id, std::int64_t hour_id);

}  // namespace hostwalk::storage
