#include "common/time_text.hpp"

#include <array>
#include <chrono>
#include <ctime>
#include <set>

#include "common/error.hpp"
#include "common/text.hpp"
#include "common/written_time.hpp"

namespace hostwalk {
namespace {

constexpr std::int64_t kDay = 86'400;
constexpr UnixTime kEndOfYear9999 = 253'402'300'799;

/// The instants at which clocks read `wall`: none in a skipped hour, two in a repeated one.
std::set<UnixTime> instants(std::int64_t wall, OptionalInt offset) {
  if (offset) return {wall - *offset};
  std::set<UnixTime> found;
  for (const std::int64_t nearby : {wall - kDay, wall + kDay}) {
    const UnixTime candidate = wall - utc_offset(nearby);
    if (candidate + utc_offset(candidate) == wall) found.insert(candidate);
  }
  return found;
}

std::int64_t midnight(UnixTime now, OptionalInt offset) {
  return (now + offset.value_or(utc_offset(now))) / kDay * kDay;
}

UnixTime latest_past(std::int64_t clock, OptionalInt offset, UnixTime now) {
  for (std::int64_t day = midnight(now, offset);; day -= kDay) {
    const auto found = instants(day + clock, offset);
    if (const auto after = found.upper_bound(now); after != found.begin()) return *std::prev(after);
  }
}

UnixTime first_after(std::int64_t clock, OptionalInt offset, UnixTime start) {
  for (std::int64_t day = midnight(start, offset);; day += kDay) {
    const auto found = instants(day + clock, offset);
    if (const auto after = found.upper_bound(start); after != found.end()) return *after;
  }
}

std::string strftime_text(const char* format, const std::tm& parts) {
  std::array<char, 64> buffer{};
  return {buffer.data(), std::strftime(buffer.data(), buffer.size(), format, &parts)};
}

std::tm local_parts(UnixTime time) {
  const std::time_t seconds = time;
  std::tm parts{};
  localtime_r(&seconds, &parts);
  return parts;
}

std::chrono::sys_days calendar_day(std::int64_t wall) {
  return std::chrono::floor<std::chrono::days>(std::chrono::sys_seconds(std::chrono::seconds(wall)));
}

/// Looks for the written day from the midnight `start`, in steps of a day forwards or backwards, and returns
/// its midnight as if it were UTC.
std::int64_t find_day(const WrittenTime& time, std::int64_t start, std::int64_t step) {
  for (std::int64_t day = start;; day += step) {
    const std::chrono::year_month_day date(calendar_day(day));
    if (time.month_day ? date.month() / date.day() == time.month_day
                       : std::chrono::weekday(calendar_day(day)) == time.weekday)
      return day;
  }
}

/// The midnight of the day that `time` names, as if it were UTC. A day that comes again, such as "friday" or
/// "dec 24", is the latest one; if that is before `start`, it is the first one from then on.
std::int64_t day_of(const WrittenTime& time, UnixTime now, OptionalInt start) {
  const std::int64_t today = midnight(now, time.offset);
  if (time.days_back) return today - *time.days_back * kDay;
  if (time.year && time.month_day)
    return std::chrono::sys_days(*time.year / *time.month_day).time_since_epoch().count() * kDay;
  const auto is_ahead = [&](std::int64_t day, UnixTime of) {
    return day + time.clock.value_or(0) > of + time.offset.value_or(utc_offset(of));
  };
  const bool not_today = !time.month_day && (time.before_today || is_ahead(today, now));
  const std::int64_t latest = find_day(time, not_today ? today - kDay : today, -kDay);
  if (!start || time.before_today || is_ahead(latest, *start - 1)) return latest;
  const std::int64_t first = midnight(*start, time.offset);
  return find_day(time, time.month_day || is_ahead(first, *start) ? first : first + kDay, kDay);
}

/// The offset that the local zone has under a name such as "cest". Other zones' names are not unique.
OptionalInt local_offset_named(std::string_view name, UnixTime around) {
  for (const std::int64_t days : {0, -91, -182, -273}) {
    const std::tm parts = local_parts(around + days * kDay);
    if (lower(parts.tm_zone) == name) return parts.tm_gmtoff;
  }
  return std::nullopt;
}

/// "@1798000000", or without the "@" ten digits of seconds or thirteen of milliseconds.
OptionalInt read_unix_time(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const bool has_mark = text.starts_with('@');
  if (!has_mark && digits != 10 && digits != 13) return std::nullopt;
  const double seconds =
      parse_number<double>(text.substr(has_mark ? 1 : 0)).value_or(-1) / (digits == 13 ? 1000 : 1);
  return seconds >= 0 && seconds <= kEndOfYear9999 ? OptionalInt(static_cast<UnixTime>(seconds))
                                                   : std::nullopt;
}

}  // namespace

UnixTime parse_time(std::string_view text, UnixTime now, std::string_view what, OptionalInt start) {
  const auto not_a_time = [&] {
    return UsageError(
        "{}: '{}' is not a time such as 03:00, 'yesterday 3pm', '2026-12-24 03:00', @EPOCH or 2h", what,
        text);
  };
  const std::string spelling = lower(trim(text));
  if (spelling == "now") return now;
  const bool only_digits = spelling.find_first_not_of("0123456789") == std::string::npos;
  const bool is_dotted_clock = spelling.find_first_not_of("0123456789.") == std::string::npos &&
                               spelling.size() <= 5 && spelling.size() > 3 &&
                               spelling.find('.') == spelling.size() - 3;
  if (is_dotted_clock || (only_digits && spelling.size() > 1 && spelling.starts_with('0'))) {
    throw UsageError("{}: '{}' is ambiguous; write a time of day as 03:00, and a duration ago as 300s", what,
                     text);
  }
  if (const OptionalInt unix_time = read_unix_time(spelling)) return *unix_time;
  const bool is_basic_date = only_digits && spelling.size() == 8 && spelling.starts_with("20");
  if (const auto ago = read_time_ago(spelling); ago && !is_basic_date) return now - ago->count() / 1000;

  auto time = read_written_time(spelling);
  if (!time) throw not_a_time();
  if (!time->zone.empty()) {
    time->offset = local_offset_named(time->zone, now);
    if (!time->offset)
      throw UsageError("{}: '{}' is not a time in this machine's zone; give an offset such as +01:00", what,
                       text);
  }
  const std::int64_t clock = time->clock.value_or(0);
  if (!time->has_day()) {
    const UnixTime latest = latest_past(clock, time->offset, now);
    return start && latest < *start ? first_after(clock, time->offset, *start) : latest;
  }

  const std::int64_t day = day_of(*time, now, start);
  if (time->weekday && time->weekday != std::chrono::weekday(calendar_day(day)))
    throw UsageError("{}: in '{}', the date falls on another day of the week", what, text);
  const std::int64_t wall = day + clock;
  const auto found = instants(wall, time->offset);
  // A bare day means its first moment, even where the clocks change at midnight.
  if (!contains(spelling, ":") && clock == 0)
    return found.empty() ? wall - utc_offset(wall - kDay) : *found.begin();
  if (found.empty()) throw UsageError("{}: '{}' does not exist here: the clocks skipped it", what, text);
  if (found.size() > 1) {
    throw UsageError(
        "{}: '{}' happened twice here, as the clocks went back; add {} for the first or {} for the second",
        what, text, strftime_text("%z", local_parts(*found.begin())),
        strftime_text("%z", local_parts(*found.rbegin())));
  }
  return *found.begin();
}

std::string format_rfc3339(UnixTime time) {
  const std::time_t seconds = time;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  return strftime_text("%Y-%m-%dT%H:%M:%SZ", parts);
}

std::string format_local(UnixTime time) { return strftime_text("%Y-%m-%d %H:%M:%S", local_parts(time)); }

std::int64_t utc_offset(UnixTime time) { return local_parts(time).tm_gmtoff; }

UnixTime unix_now() { return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()); }

}  // namespace hostwalk
