#pragma once

#include "storage/sqlite/rows.hpp"
#include "storage/write/retention.hpp"

namespace hostwalk::storage {

/// Removes a few milliseconds' worth of what is too old, or over the size cap. Returns whether there was any.
/// Call it within a transaction. `on_forgetting` is called if names or hosts may have been deleted.
///
/// Polls go an hour at a time, and hours a day at a time, each only once the next coarser rollup has them. So
/// nothing that stays depends on what goes.
bool expire_some(Connection& db, const Retention& retention, UnixTime now,
                 const std::function<void()>& on_forgetting);

}  // namespace hostwalk::storage
