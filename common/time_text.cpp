#include "common/time_text.hpp"

#include <array>
#include <chrono>
#include <ctime>
#include <set>

#include "common/duration.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk {
namespace {

constexpr std::int64_t kDay = 86'400;
constexpr UnixTime kEndOfYear9999 = 253'402'300'799;

/// Takes pieces off the front of a lower-case time.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }

  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void skip(std::string_view any_of) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(any_of), rest_.size()));
  }

  std::size_t digits_ahead() const { return std::min(rest_.find_first_not_of("0123456789"), rest_.size()); }

  std::optional<int> number(std::size_t digits, int most) {
    if (digits_ahead() < digits) return std::nullopt;
    const auto value = parse_number<int>(rest_.substr(0, digits));
    rest_.remove_prefix(digits);
    return value <= most ? value : std::nullopt;
  }

 private:
  std::string_view rest_;
};

/// The date's midnight, as if it were UTC.
Figure scan_date(Scanner& in) {
  const auto year = in.number(4, 9999);
  in.take("-");
  const auto month = in.number(2, 12);
  in.take("-");
  const auto day = in.number(2, 31);
  if (!year || !month || !day) return std::nullopt;
  const auto date = std::chrono::year(*year) / *month / *day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() * kDay;
}

/// Seconds since midnight.
Figure scan_clock(Scanner& in) {
  const auto hour = in.number(in.digits_ahead() == 1 ? 1 : 2, 23);
  const auto next_part = [&] { return in.take(":") || in.digits_ahead() > 0 ? in.number(2, 59) : 0; };
  const auto minute = next_part();
  const auto second = next_part();
  if (in.take(".") || in.take(",")) in.skip("0123456789");
  if (!hour || !minute || !second) return std::nullopt;
  return *hour * 3600 + *minute * 60 + *second;
}

Figure scan_offset(Scanner& in) {
  if (in.take("z") || in.take("utc")) return 0;
  const int sign = in.take("+") ? 1 : in.take("-") ? -1 : 0;
  const auto size = sign != 0 ? scan_clock(in) : std::nullopt;
  return size ? Figure(sign * *size) : std::nullopt;
}

/// The instants at which clocks read `wall`: none in a skipped hour, two in a repeated one.
std::set<UnixTime> instants(std::int64_t wall, Figure offset) {
  if (offset) return {wall - *offset};
  std::set<UnixTime> found;
  for (const std::int64_t nearby : {wall - kDay, wall + kDay}) {
    const UnixTime candidate = wall - utc_offset(nearby);
    if (candidate + utc_offset(candidate) == wall) found.insert(candidate);
  }
  return found;
}

std::int64_t midnight(UnixTime now, Figure offset) {
  return (now + offset.value_or(utc_offset(now))) / kDay * kDay;
}

UnixTime latest_past(std::int64_t clock, Figure offset, UnixTime now) {
  for (std::int64_t day = midnight(now, offset);; day -= kDay) {
    const auto found = instants(day + clock, offset);
    if (const auto after = found.upper_bound(now); after != found.begin()) return *std::prev(after);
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

}  // namespace

UnixTime parse_time(std::string_view text, UnixTime now, std::string_view what) {
  const auto not_a_time = [&] {
    return UsageError(
        "{}: '{}' is not a time such as 03:00, 'yesterday 03:00', '2026-12-24 03:00', @EPOCH or 2h", what,
        text);
  };
  const std::string lowered = lower(trim(text));
  std::string_view spelling = lowered;
  if (spelling == "now") return now;
  if (spelling.starts_with('@')) {
    const auto epoch = parse_number<double>(spelling.substr(1));
    if (epoch >= 0 && epoch <= kEndOfYear9999) return static_cast<UnixTime>(*epoch);
    throw not_a_time();
  }
  if (spelling.ends_with("ago")) spelling = trim(spelling.substr(0, spelling.size() - 3));
  const bool is_basic_date =
      spelling.size() == 8 && spelling.starts_with("20") && parse_number<int>(spelling);
  if (const auto ago = try_parse_duration(spelling); ago && !is_basic_date) return now - ago->count() / 1000;

  Scanner in(spelling);
  const Figure days_back = in.take("yesterday") ? Figure(1) : in.take("today") ? Figure(0) : std::nullopt;
  const bool has_date = !days_back && in.digits_ahead() >= 4;
  const Figure date = has_date ? scan_date(in) : std::nullopt;
  if (has_date && !date) throw not_a_time();
  const bool has_day = days_back || date;
  if (has_day) in.skip(" t");
  if (!has_day && !contains(spelling, ":")) throw not_a_time();
  const Figure clock = in.done() ? 0 : scan_clock(in);
  in.skip(" ");
  const bool has_offset = !in.done();
  const Figure offset = has_offset ? scan_offset(in) : std::nullopt;
  if ((has_offset && !offset) || !clock || !in.done()) throw not_a_time();
  if (!has_day) return latest_past(*clock, offset, now);

  const std::int64_t wall = (date ? *date : midnight(now, offset) - *days_back * kDay) + *clock;
  const auto found = instants(wall, offset);
  // A bare day means its first moment, even where the clocks change at midnight.
  if (!contains(spelling, ":") && *clock == 0)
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
