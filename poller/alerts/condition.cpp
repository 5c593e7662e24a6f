#include "poller/alerts/condition.hpp"

#include <cmath>

#include "common/error.hpp"
#include "common/report.hpp"
#include "common/text.hpp"

namespace hostwalk::alerts {
namespace {

constexpr auto kMetricNames =
    std::to_array<std::string_view>({"cpu", "mem", "count", "memory-used", "swap-used"});

}  // namespace

Metric parse_metric(std::string_view text, std::string_view what) {
  const auto* const found = std::ranges::find(kMetricNames, text);
  if (found == kMetricNames.end())
    throw UsageError("{}: unknown metric '{}'; {}", what, text, suggest(text, kMetricNames));
  return static_cast<Metric>(found - kMetricNames.begin());
}

std::string_view to_text(Metric metric) { return kMetricNames.at(static_cast<std::size_t>(metric)); }

std::optional<double> host_percent(Metric metric, const Memory& memory) {
  return metric == Metric::swap_used ? swap_used_percent(memory) : used_percent(memory);
}

std::string describe(Metric metric, const std::string& process, double value) {
  const std::string uses = process.empty() ? "all processes use" : process + " uses";
  switch (metric) {
    case Metric::cpu: return fmt::format("{} {:.1f}% CPU", uses, value);
    case Metric::mem: return fmt::format("{} {}", uses, format_kib(std::llround(value)));
    case Metric::count:
      return fmt::format("{} has {}", process.empty() ? "the host" : process,
                         counted(std::llround(value), "process"));
    case Metric::memory_used: return fmt::format("{:.1f}% of the memory is in use", value);
    case Metric::swap_used: break;
  }
  return fmt::format("{:.1f}% of the swap is in use", value);
}

Range::Range(std::string written, std::string_view what)
    : text_(std::move(written)), inside_(text_.starts_with('@')) {
  const auto number = [&](std::string_view digits) {
    const auto value = parse_number<double>(digits);
    if (!value || !std::isfinite(*value))
      throw UsageError("{}: '{}' is not a range such as 80, 2:, ~:5, 10:20 or @10:20", what, text_);
    return *value;
  };
  const std::string_view bounds = std::string_view(text_).substr(inside_ ? 1 : 0);
  const std::size_t colon = bounds.find(':');
  if (colon == std::string_view::npos || bounds == ":") {
    high_ = number(bounds);
  } else {
    const std::string_view start = bounds.substr(0, colon);
    low_ = start == "~" ? -high_ : start.empty() ? 0 : number(start);
    if (colon + 1 < bounds.size()) high_ = number(bounds.substr(colon + 1));
  }
  if (low_ > high_) throw UsageError("{}: the range '{}' starts above its end", what, text_);
}

}  // namespace hostwalk::alerts
