#include "common/written_time.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "common/duration.hpp"
#include "common/text.hpp"

namespace hostwalk {
namespace {

constexpr auto kMonthNames =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                     "september", "october", "november", "december"});
constexpr auto kWeekdayNames = std::to_array<std::string_view>(
    {"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"});

/// Takes pieces off the front of a lower-case time. To look ahead, take from a copy.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }

  bool take(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  /// Takes as many of these characters as there are.
  std::string_view take_all(std::string_view any_of) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(any_of));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_letters() { return take_all("abcdefghijklmnopqrstuvwxyz"); }

  bool take_word(std::string_view word) { return TimeScanner(*this).take_letters() == word && take(word); }

  /// Takes one of `names`, or its first three letters or more, and gives its index.
  std::optional<unsigned> take_name(std::span<const std::string_view> names) {
    const std::string_view word = TimeScanner(*this).take_letters();
    for (unsigned index = 0; word.size() >= 3 && index < names.size(); ++index) {
      if (!names[index].starts_with(word)) continue;
      take(word);
      take(".");
      return index;
    }
    return std::nullopt;
  }

  std::size_t digits_ahead() const { return TimeScanner(*this).take_all("0123456789").size(); }

  std::optional<int> number(std::size_t digits, int most) {
    if (digits_ahead() < digits) return std::nullopt;
    const auto value = parse_number<int>(rest_.substr(0, digits));
    rest_.remove_prefix(digits);
    return value <= most ? value : std::nullopt;
  }

  /// A number of one or two digits.
  std::optional<int> short_number(int most) { return number(digits_ahead() == 1 ? 1 : 2, most); }

 private:
  std::string_view rest_;
};

// Each scan_ function reads one part of a time. If it returns false, the caller discards both arguments.

bool scan_relative_day(TimeScanner& in, WrittenTime& time) {
  if (time.has_day()) return false;
  if (in.take("yesterday")) {
    time.days_back = 1;
  } else if (in.take("today")) {
    time.days_back = 0;
  }
  return time.has_day();
}

bool scan_weekday(TimeScanner& in, WrittenTime& time) {
  if (time.weekday || time.days_back) return false;
  time.before_today = in.take("last ");
  const auto index = in.take_name(kWeekdayNames);
  if (index) time.weekday = std::chrono::weekday(*index);
  return index.has_value();
}

/// "2026-12-24", "2026/12/24" or "20261224".
bool scan_numeric_date(TimeScanner& in, WrittenTime& time) {
  if (time.month_day || time.days_back) return false;
  const auto year = in.number(4, 9999);
  const std::string_view separator = in.take("/") ? "/" : "-";
  if (separator == "-") in.take("-");
  const auto month = in.number(2, 12);
  in.take(separator);
  const auto day = in.number(2, 31);
  if (!year || !month || !day) return false;
  time.year = std::chrono::year(*year);
  time.month_day = std::chrono::month(*month) / *day;
  return true;
}

bool scan_year(TimeScanner& in, WrittenTime& time) {
  if (time.year || !time.month_day || in.digits_ahead() != 4) return false;
  time.year = std::chrono::year(in.number(4, 9999).value_or(0));
  // In "dec 24 0300", the number is not a year.
  return time.year >= std::chrono::year(1970) && time.year < std::chrono::year(2100);
}

/// "dec 24", "december 24th", "24 dec", or as in a web server's log, "24/dec/2026:".
bool scan_named_date(TimeScanner& in, WrittenTime& time) {
  if (time.month_day || time.days_back) return false;
  auto month = in.take_name(kMonthNames);
  in.take_all(" -");
  const auto day = in.digits_ahead() <= 2 ? in.short_number(31) : std::nullopt;
  if (!day || in.take(":")) return false;
  for (const std::string_view ending : {"st", "nd", "rd", "th"}) in.take_word(ending);
  if (!month) {
    in.take_all(" ./-");
    in.take("of ");
    month = in.take_name(kMonthNames);
  }
  if (!month) return false;
  time.month_day = std::chrono::month(*month + 1) / *day;
  if (!in.take("/") && !in.take("-")) return true;
  const bool has_year = scan_year(in, time);
  in.take(":");
  return has_year;
}

/// "3", "03:00", "030000" or "03:00:00.250", in seconds.
std::optional<std::int64_t> take_clock_digits(TimeScanner& in) {
  const auto hour = in.short_number(23);
  // Much of Europe writes half past three as 3.30.
  const bool dotted = in.take(".");
  const auto next_part = [&] { return in.take(":") || in.digits_ahead() > 0 ? in.number(2, 59) : 0; };
  const bool has_minute = dotted || in.digits_ahead() > 0 || TimeScanner(in).take(":");
  const auto minute = dotted ? in.number(2, 59) : next_part();
  const auto second = dotted && in.take(".") ? in.number(2, 59) : next_part();
  if (has_minute && (in.take(".") || in.take(","))) in.take_all("0123456789");
  if (!hour || !minute || !second) return std::nullopt;
  return *hour * 3600 + *minute * 60 + *second;
}

bool scan_clock(TimeScanner& in, WrittenTime& time) {
  constexpr std::int64_t kNoon = 43'200;
  if (time.clock) return false;
  if (in.take_word("noon")) {
    time.clock = kNoon;
    return true;
  }
  const bool has_colon = contains(TimeScanner(in).take_all("0123456789:"), ":");
  time.clock = take_clock_digits(in);
  if (!time.clock) return false;
  in.take_all(" ");
  const bool am = in.take_word("am") || in.take("a.m.") || in.take("a.m");
  const bool pm = !am && (in.take_word("pm") || in.take("p.m.") || in.take("p.m"));
  if (am || pm) {
    const bool is_twelve_hour = *time.clock < kNoon + 3600 && (am || *time.clock >= 3600);
    time.clock = *time.clock % kNoon + (pm ? kNoon : 0);
    return is_twelve_hour;
  }
  // Bare digits are a time of day only where they cannot be a day or a year: "24 dec 15" could be either.
  return has_colon || time.days_back || time.year;
}

bool scan_zone(TimeScanner& in, WrittenTime& time) {
  if (!time.clock || time.offset || !time.zone.empty()) return false;
  const std::string_view name = in.take_letters();
  if (name == "z" || name == "utc" || name == "gmt") {
    time.offset = 0;
  } else if (!name.empty()) {
    time.zone = name;
    return name.size() >= 3 && name.size() <= 4;
  }
  const int sign = in.take("+") ? 1 : in.take("-") ? -1 : 0;
  if (sign == 0) return !name.empty();
  const auto size = take_clock_digits(in);
  if (size) time.offset = sign * *size;
  return size.has_value();
}

bool scan_filler(TimeScanner& in, WrittenTime& time) {
  return in.take(" ") || in.take(", ") || in.take_word("at") || in.take_word("on") ||
         (time.has_day() && !time.clock && in.take_word("t"));
}

/// The suffix that try_parse_duration() has for a unit as people write it; empty for any other word.
std::string_view duration_suffix(std::string_view word) {
  constexpr auto kSpellings = std::to_array<std::string_view>(
      {"ms", "s sec secs second seconds", "m min mins minute minutes", "h hr hrs hour hours", "d day days",
       "w wk wks week weeks", "y yr yrs year years"});
  for (const std::string_view spellings : kSpellings) {
    const auto words = split(spellings, " ");
    if (std::ranges::find(words, word) != words.end()) return words.front();
  }
  return {};
}

}  // namespace

std::optional<WrittenTime> read_written_time(std::string_view text) {
  // With a day, midnight could be its start or its end, so the word is only read by itself.
  if (text == "midnight") return WrittenTime{.clock = 0};
  WrittenTime time;
  for (TimeScanner in(text); !in.done();) {
    const auto scans = [&](bool (*scan)(TimeScanner&, WrittenTime&)) {
      TimeScanner rest = in;
      WrittenTime more = time;
      if (!scan(rest, more)) return false;
      in = rest;
      time = more;
      return true;
    };
    constexpr std::array kParts{scan_filler,     scan_relative_day, scan_weekday, scan_numeric_date,
                                scan_named_date, scan_year,         scan_clock,   scan_zone};
    if (std::ranges::none_of(kParts, scans)) return std::nullopt;
  }
  if (!time.has_day() && !time.clock) return std::nullopt;
  if (time.month_day && !(time.year ? (*time.year / *time.month_day).ok() : time.month_day->ok()))
    return std::nullopt;
  return time;
}

std::optional<std::chrono::milliseconds> read_time_ago(std::string_view text) {
  if (text.ends_with("ago")) text = trim(text.substr(0, text.size() - 3));
  TimeScanner in(text);
  const bool from_now = in.take("now");
  in.take_all(" ");
  if (!in.take("-") && from_now) return std::nullopt;
  in.take_all(" ");
  std::string duration;
  while (!in.done()) {
    const std::string_view amount = in.take("half an hour")           ? "30m"
                                    : in.take("an ") || in.take("a ") ? "1"
                                                                      : in.take_all("0123456789.");
    if (amount.empty()) return std::nullopt;
    duration += amount;
    in.take_all(" ");
    // A bare number is seconds, but "0300" is more likely a time of day.
    if (in.done() && duration == amount && amount.size() > 1 && amount.starts_with('0') && amount[1] != '.')
      return std::nullopt;
    if (in.done()) break;
    const std::string_view suffix = duration_suffix(in.take_letters());
    if (suffix.empty()) return std::nullopt;
    duration += suffix;
    in.take_all(" ,");
    in.take("and ");
  }
  return try_parse_duration(duration);
}

}  // namespace hostwalk
