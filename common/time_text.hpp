#pragma once

#include <string>
#include <string_view>

#include "common/figure.hpp"

namespace hostwalk {

/// Reads ISO 8601 with or without an offset, `2026-12-24 03:00`, `03:00` (the latest past one), `yesterday
/// 03:00`, `today`, `now`, `@EPOCH`, or a duration ago. Throws a UsageError that names `what`, also for a
/// local time that a daylight-saving change skips or repeats.
UnixTime parse_time(std::string_view text, UnixTime now, std::string_view what);

/// "2026-12-24T03:00:00Z"
std::string format_rfc3339(UnixTime time);

/// "2026-12-24 04:00:00", in the local time zone.
std::string format_local(UnixTime time);

/// The seconds by which local time is ahead of UTC at `time`.
std::int64_t utc_offset(UnixTime time);

UnixTime unix_now();

}  // namespace hostwalk
