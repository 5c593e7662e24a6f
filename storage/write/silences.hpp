#pragma once

#include "storage/sqlite/alert_rows.hpp"

/// Starting and ending silences. For use within Writer::change().
namespace hostwalk::storage {

/// Returns the id that it was given.
std::int64_t start_silence(Connection& db, Silence silence);

/// Each alert that it covered, that still fires and that no other silence covers, gets an event, and so is
/// sent. Throws a UsageError if there is no such silence.
void end_silence(Connection& db, std::int64_t id, UnixTime now);

}  // namespace hostwalk::storage
