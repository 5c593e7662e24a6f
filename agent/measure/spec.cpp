#include "agent/measure/spec.hpp"

#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk::agent {
namespace {

std::chrono::seconds parse_period(std::string_view word) {
  const std::string_view digits = word.substr(0, word.find_first_not_of("0123456789"));
  const std::string_view unit = word.substr(digits.size());
  const std::int64_t factor = unit.empty() || unit == "s" ? 1 : unit == "m" ? 60 : unit == "h" ? 3600 : 0;
  const std::int64_t seconds = factor * parse_number<std::int32_t>(digits).value_or(0);
  if (seconds <= 0 || seconds > INT32_MAX) {
    throw UsageError("--memory-usage: '{}' is not begin, timed, end, all, or a period such as 15, 30m or 2h",
                     word);
  }
  return std::chrono::seconds(seconds);
}

}  // namespace

Spec parse_spec(std::string_view text) {
  if (text.empty() || text.starts_with(':') || text.ends_with(':') || contains(text, "::"))
    throw UsageError("--memory-usage: '{}' has an empty part; write all, begin:end or timed:15", text);
  Spec spec;
  bool is_timed = false;
  for (const std::string_view word : split(text, ":")) {
    const auto is = [&](std::string_view name) { return name.starts_with(word); };
    const bool begin = is("begin") || is("all");
    const bool timed = is("timed") || is("all");
    const bool end = is("end") || is("exit") || is("all");
    if (!begin && !timed && !end && std::exchange(spec.period, parse_period(word)))
      throw UsageError("--memory-usage: '{}' is a second period", word);
    spec.begin |= begin;
    spec.end |= end;
    is_timed |= timed;
  }
  if (is_timed && !spec.period) spec.period = std::chrono::seconds(1);
  return spec;
}

}  // namespace hostwalk::agent
