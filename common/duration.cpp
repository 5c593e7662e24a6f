#include "common/duration.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

struct TimeUnit {
  std::string_view suffix;
  milliseconds length;
  bool printed = true;
};

constexpr std::array kTimeUnits{TimeUnit{"y", 365 * 24h, false},
                                TimeUnit{"w", 7 * 24h, false},
                                TimeUnit{"d", 24h},
                                TimeUnit{"h", 1h},
                                TimeUnit{"m", 1min},
                                TimeUnit{"s", 1s},
                                TimeUnit{"ms", 1ms}};

}  // namespace

std::optional<milliseconds> try_parse_duration(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789.";
  if (text.empty()) return std::nullopt;
  double total_ms = 0;
  for (bool first = true; !text.empty(); first = false) {
    const auto digits = text.substr(0, text.find_first_not_of(kDigits));
    text.remove_prefix(digits.size());
    auto suffix = text.substr(0, text.find_first_of(kDigits));
    text.remove_prefix(suffix.size());
    if (suffix.empty() && first) suffix = "s";

    const auto amount = parse_number<double>(digits);
    const auto* const unit = std::ranges::find(kTimeUnits, suffix, &TimeUnit::suffix);
    if (!amount || unit == kTimeUnits.end()) return std::nullopt;
    total_ms += *amount * static_cast<double>(unit->length.count());
  }
  if (total_ms > 100 * static_cast<double>(kTimeUnits.front().length.count())) return std::nullopt;
  return milliseconds(std::llround(total_ms));
}

milliseconds parse_duration(std::string_view text, std::string_view what, milliseconds least) {
  const auto duration = try_parse_duration(trim(text));
  if (!duration) throw UsageError("{}: '{}' is not a duration such as 90s, 15m, 2h, 7d or 1h30m", what, text);
  if (*duration < least) throw UsageError("{}: '{}' is less than {}", what, text, format_duration(least));
  return *duration;
}

std::string format_duration(milliseconds duration) {
  std::string text;
  int units_left = 2;
  for (const TimeUnit& unit : kTimeUnits) {
    if (!unit.printed || (text.empty() && duration < unit.length)) continue;
    if (duration >= unit.length) text += fmt::format("{}{}", duration / unit.length, unit.suffix);
    duration %= unit.length;
    if (--units_left == 0) break;
  }
  return text.empty() ? "0s" : text;
}

}  // namespace hostwalk
