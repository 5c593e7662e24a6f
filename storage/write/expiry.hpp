#pragma once

#include "model/slice.hpp"
#include "storage/sqlite/sqlite.hpp"
#include "storage/write/retention.hpp"

namespace hostwalk::storage {

/// Removes a few milliseconds' worth of what is too old, or over the size cap. Returns whether there was any.
/// Polls go a whole hour at a time and hours a whole day, each only once it is rolled up, so nothing that
/// stays depends on what goes. Call within a transaction.
bool expire_some(Connection& db, const Retention& retention, UnixTime now);

/// The bytes that are in use, without free pages and the log.
std::int64_t used_bytes(Connection& db);

}  // namespace hostwalk::storage
