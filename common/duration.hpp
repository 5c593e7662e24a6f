#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace hostwalk {

/// `90`, `90s`, `15m`, `2h`, `7d`, `4w`, `5y`, `1h30m`; also `500ms` and `1.5s`. At most 100 years.
std::optional<std::chrono::milliseconds> try_parse_duration(std::string_view text);

/// As above, but it must be at least `least`. Throws a UsageError that names `what`.
std::chrono::milliseconds parse_duration(std::string_view text, std::string_view what,
                                         std::chrono::milliseconds least);

/// The two largest units: "45s", "1h30m", "12d4h".
std::string format_duration(std::chrono::milliseconds duration);

}  // namespace hostwalk
