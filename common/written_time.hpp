#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

/// The spellings of a time. time_text.cpp decides which moment one of them means.
namespace hostwalk {

/// A day, a time of day or both, with only the parts that were written.
struct WrittenTime {
  std::optional<int> days_back;  ///< 0 for "today", 1 for "yesterday"
  std::optional<std::chrono::year> year;
  std::optional<std::chrono::month_day> month_day;
  std::optional<std::chrono::weekday> weekday;
  bool before_today = false;           ///< "last friday"
  std::optional<std::int64_t> clock;   ///< seconds since midnight
  std::optional<std::int64_t> offset;  ///< seconds ahead of UTC
  std::string_view zone;               ///< a name such as "cet", within the text that was read

  bool has_day() const { return days_back || month_day || weekday; }
};

/// Reads lower-case text such as "2026-12-24t03:00z", "yesterday 3pm" or "thu dec 24 03:00:00 cet 2026".
std::optional<WrittenTime> read_written_time(std::string_view text);

/// Reads lower-case text such as "2h", "-2h", "now-2h", "an hour ago" or "1 hour and 30 minutes ago".
std::optional<std::chrono::milliseconds> read_time_ago(std::string_view text);

}  // namespace hostwalk
