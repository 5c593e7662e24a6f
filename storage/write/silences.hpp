#pragma once

#include "storage/sqlite/alert_rows.hpp"

/// Starting and ending silences. For use within Writer::change().
namespace hostwalk::storage {

/// Returns the id that it was given.
std::int64_t start_silence(Connection& db, Silence silence);

/// Releases the alerts that it held back. Throws a UsageError if there is no such silence.
void end_silence(Connection& db, std::int64_t id, UnixTime now);

/// Each of the host's alerts that is held back, and that no silence covers any more, gets an event, and so is
/// sent. The writer calls it at each poll, so when a silence runs out, only what that poll still finds is
/// sent.
void release_alerts(Connection& db, const Host& host, Alerts& alerts, std::span<const Silence> silences,
                    UnixTime now);

}  // namespace hostwalk::storage
