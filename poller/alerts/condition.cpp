#include "poller/alerts/condition.hpp"

#include <cmath>

#include "common/error.hpp"
#include "common/text.hpp"
#include "model/process_name.hpp"

namespace hostwalk::alerts {
namespace {

const std::vector<Quantity>& quantities() {
  static const std::vector<Quantity> all = [] {
    std::vector<Quantity> list;
    list.reserve(kProcessMetrics.size() + 2);
    for (std::size_t i = 0; i < kProcessMetrics.size(); ++i)
      list.push_back({kProcessMetrics[i].name, kProcessMetrics[i].unit, i});
    list.push_back({.name = "memory-used", .of_memory = used_percent, .whole = "the memory"});
    list.push_back({.name = "swap-used", .of_memory = swap_used_percent, .whole = "the swap"});
    return list;
  }();
  return all;
}

struct Measurement {
  std::optional<double> value;
  double perhaps_more = 0;  ///< where the host has too many names, those that match may be in the overflow
};

/// The sum over the names that match, or without a pattern the host's total.
Measurement measure_processes(std::size_t metric, const std::string& pattern, const Slice& slice,
                              const LabelText& text_of) {
  // Part of a table may lack some of a name's processes.
  if (!slice.listed) return {};
  if (pattern.empty()) return {slice.value(slice.usage_of(kHostTotal), metric)};
  std::optional<double> total;
  bool has_match = false;
  bool is_one_name = false;
  for (const Usage& usage : slice.names()) {
    if (usage.label == kHostTotal || !matches(pattern, text_of(usage.label))) continue;
    has_match = true;
    is_one_name |= text_of(usage.label) == pattern;
    const auto value = slice.value(usage, metric);
    if (!value && kProcessMetrics[metric].needs_our_agent && usage.tallies[kCount].high > 0) return {};
    add_known(total, value);
  }
  constexpr LabelId kNoSuchName = -1;
  Measurement sum{has_match ? total : slice.value(slice.usage_of(kNoSuchName), metric)};
  const Usage* const overflow = find_overflow(slice, text_of);
  if (overflow != nullptr && !is_one_name && !matches(pattern, text_of(overflow->label)))
    sum.perhaps_more = slice.value(*overflow, metric).value_or(HUGE_VAL);
  return sum;
}

std::string describe(const Condition& condition, double value) {
  const Quantity& quantity = *condition.quantity;
  const std::string amount = format_amount(quantity.unit, value);
  if (!quantity.process_metric) return fmt::format("{} of {} is in use", amount, quantity.whole);
  const std::string_view noun = kProcessMetrics[*quantity.process_metric].noun;
  const bool is_total = condition.process.empty();
  if (quantity.unit == Unit::number)
    return fmt::format("{} has {}", is_total ? "the host" : condition.process,
                       counted(std::llround(value), noun));
  return fmt::format("{} {}{}{}", is_total ? "all processes use" : condition.process + " uses", amount,
                     noun.empty() ? "" : " ", noun);
}

}  // namespace

const Quantity& find_quantity(std::string_view name, std::string_view what) {
  std::vector<std::string_view> names;
  for (const Quantity& quantity : quantities()) {
    if (quantity.name == name) return quantity;
    names.push_back(quantity.name);
  }
  throw UsageError("{}: unknown metric '{}'; {}", what, name, suggest(name, names));
}

std::string list_quantities() {
  std::vector<std::string> names;
  for (const Quantity& quantity : quantities())
    names.push_back(fmt::format("{}{}", quantity.name, quantity.unit == Unit::kib ? " (KiB)" : ""));
  return join(names, ", ");
}

std::string format_amount(Unit unit, double value) {
  if (unit == Unit::percent) return fmt::format("{:.1f}%", value);
  return unit == Unit::kib ? format_kib(std::llround(value)) : std::to_string(std::llround(value));
}

Judgement judge_figure(const Condition& condition, const Slice& slice, const LabelText& text_of) {
  const Quantity& quantity = *condition.quantity;
  const auto [value, perhaps_more] =
      quantity.process_metric ? measure_processes(*quantity.process_metric, condition.process, slice, text_of)
                              : Measurement{quantity.of_memory(memory_of(slice.fullest))};
  if (!value) return {};
  Judgement judgement{to_hundredths(*value), describe(condition, *value)};
  // With an overflow there is a verdict only if it is the same whatever that holds.
  bool has_range = false;
  bool is_certain = true;
  for (std::size_t i = 0; i < condition.ranges.size(); ++i) {
    const std::optional<Range>& range = condition.ranges[i];
    if (!range) continue;
    has_range = true;
    is_certain &= range->is_same_for(*judgement.value, *judgement.value + perhaps_more);
    if (range->raises_alert(*judgement.value)) judgement.level = i + 1;
  }
  if (perhaps_more > 0 && !(has_range && is_certain)) {
    return {.text =
                fmt::format("'{}' is unknown: the host has too many names, and it may be among those in {}",
                            condition.process, kOverflowName)};
  }
  if (perhaps_more > 0) judgement.text += fmt::format(", apart from any in {}", kOverflowName);
  return judgement;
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
