#pragma once

#include "model/slice.hpp"
#include "storage/sqlite/sqlite.hpp"

/// Reads the history tables of storage version 1. `.schema` on tests/data/version-1.db shows and explains
/// them.
namespace hostwalk::storage::version_1 {

/// A row of hours or days.
struct Period {
  std::int64_t id = 0, host_id = 0;
  bool has_detail = false;  ///< its polls, or its hours, are still kept
  Slice rollup;             ///< without series; empty() for an hour in progress
};

/// Visits all rows of hours, or of days, in the order in which they were written.
void for_each_period(Connection& db, Resolution resolution, const std::function<void(Period&)>& visit);

/// Fills in the series of a period's rollup. Version 1 did not keep the times of peaks.
void read_usage(Connection& db, Period& period);

/// Visits an hour's polls in order, each with all of its names. `node_label` gives a NUMA node's label.
void replay_hour(Connection& db, std::int64_t hour_id, const std::function<LabelId(std::int64_t)>& node_label,
                 const std::function<void(Poll&)>& visit);

}  // namespace hostwalk::storage::version_1
