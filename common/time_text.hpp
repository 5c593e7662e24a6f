#pragma once

#include <string>
#include <string_view>

#include "common/optional_int.hpp"

namespace hostwalk {

/// Reads ISO 8601 with or without an offset, `2026-12-24 03:00`, `yesterday 3pm`, `today`, `now`, a Unix
/// time, or a duration ago. Throws a UsageError that names `what`, also for a local time that a
/// daylight-saving change skips or repeats.
///
/// A time that comes again, such as `03:00`, `friday 3am` or `dec 24`, is the latest past one. For the end of
/// a window, give its `start`: if the latest one is before that, the first one after it is meant.
UnixTime parse_time(std::string_view text, UnixTime now, std::string_view what,
                    OptionalInt start = std::nullopt);

/// "2026-12-24T03:00:00Z"
std::string format_rfc3339(UnixTime time);

/// "2026-12-24 04:00:00", in the local time zone.
std::string format_local(UnixTime time);

/// The seconds by which local time is ahead of UTC at `time`.
std::int64_t utc_offset(UnixTime time);

UnixTime unix_now();

}  // namespace hostwalk
