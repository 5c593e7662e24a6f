#include "poller/alerts/condition.hpp"

#include <cmath>

#include "common/duration.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "model/process_name.hpp"
#include "poller/collect/file_systems.hpp"

namespace hostwalk::alerts {
namespace {

struct Measurement {
  std::optional<double> value;
  double perhaps_more = 0;  ///< where the host has too many names, those that match may be in the overflow
  std::string label;        ///< if the value is that of one series among those that match
  std::string unread;       ///< a file system that matches, and whose figures are unknown
  bool is_gone = false;     ///< as in Judgement
};

/// Only some services have limits, and those do not add up. So it is the highest of any that matches.
Measurement measure_limit(const Condition& condition, const Slice& slice, const LabelText& text_of) {
  Measurement highest{.is_gone = !slice.series[condition.per].empty() &&
                                 find_overflow(slice, text_of, condition.per) == nullptr};
  for (const Usage& usage : slice.series[condition.per]) {
    if (!condition.pattern.empty() && !matches(condition.pattern, text_of(usage.label))) continue;
    highest.is_gone = false;
    if (const auto value = slice.value(usage, condition.quantity->of_processes->first); value > highest.value)
      highest = {.value = value, .label = text_of(usage.label)};
  }
  return highest;
}

/// The sum over the labels that match, or without a pattern the host's total.
Measurement measure_processes(const Condition& condition, const Slice& slice, const LabelText& text_of,
                              const Matches& found) {
  const Measure& measure = *condition.quantity->of_processes;
  const std::string& pattern = condition.pattern;
  const auto value_of = [&](const Usage& usage) {
    return measure.value([&](std::size_t metric) { return slice.value(usage, metric); });
  };
  // Part of a table may lack some of a name's processes.
  if (!slice.listed) return {};
  if (measure.metric().only_for) return measure_limit(condition, slice, text_of);
  if (pattern.empty()) return {value_of(slice.usage_of(kHostTotal))};
  std::optional<double> total;
  bool is_one_name = false;
  for (const Usage* const usage : found.series) {
    is_one_name |= text_of(usage->label) == pattern;
    const auto value = value_of(*usage);
    if (!value && measure.metric().needs_our_agent && usage->tallies[kCount].high > 0) return {};
    add_known(total, value);
  }
  Measurement sum{found.series.empty() ? value_of(found.stand_ins.absent) : total};
  const Usage* const overflow = found.stand_ins.overflow;
  if (overflow != nullptr && !is_one_name && !matches(pattern, text_of(overflow->label)))
    sum.perhaps_more = value_of(*overflow).value_or(HUGE_VAL);
  return sum;
}

/// The worst of the file systems that match.
Measurement measure_disks(const Condition& condition, const Slice& slice, const LabelText& text_of) {
  const Quantity& quantity = *condition.quantity;
  // A list that is at its limit may have been cut.
  const std::size_t listed = slice.series[kByFileSystem].size();
  Measurement worst{.is_gone = listed > 0 && listed < collect::kMostFileSystems};
  for (const Usage& usage : slice.series[kByFileSystem]) {
    const std::string& mount = text_of(usage.label);
    if (!condition.pattern.empty() && !matches(condition.pattern, mount)) continue;
    worst.is_gone = false;
    const FileSystemUse use = FileSystemUse::of(usage);
    if (!use.used_percent) worst.unread = mount;
    const auto value = quantity.of_disk(use);
    if (value &&
        (!worst.value || (quantity.is_worse_when_low() ? value < worst.value : value > worst.value))) {
      worst.value = value;
      worst.label = mount;
    }
  }
  return worst;
}

std::string describe(const Condition& condition, const Measurement& measured) {
  const Quantity& quantity = *condition.quantity;
  if (std::isinf(*measured.value))
    return condition.pattern.empty() ? "no file system is filling up"
                                     : condition.pattern + " is not filling up";
  const std::string amount = format_amount(quantity.unit, *measured.value);
  if (quantity.of_processes == nullptr)
    return fmt::format(fmt::runtime(quantity.sentence), amount, measured.label);
  const std::string_view noun = quantity.of_processes->noun;
  std::string who = measured.label.empty() ? condition.pattern : measured.label;
  const bool is_total = who.empty();
  if (condition.per == kByUser && !is_total) who.insert(0, "user ");
  if (quantity.unit == Unit::number)
    return fmt::format("{} has {}", is_total ? "the host" : who,
                       counted(std::llround(*measured.value), noun));
  if (quantity.is_of(kMemLimit)) return fmt::format("{} has {} {}", who, amount, noun);
  const std::string_view verb = quantity.is_of(kWait) || quantity.is_of(kThrottled) ? "spend" : "use";
  return fmt::format("{} {}{} {}{}{}", is_total ? "all processes" : who, verb, is_total ? "" : "s", amount,
                     noun.empty() ? "" : " ", noun);
}

}  // namespace

std::string format_amount(Unit unit, double value) {
  if (unit == Unit::percent) return fmt::format("{:.1f}%", value);
  if (unit == Unit::kib_per_second) return (value < 0.5 ? "0 KiB" : format_kib(std::llround(value))) + "/s";
  if (unit == Unit::hours) return format_duration(std::chrono::seconds(std::llround(value * kHour)));
  return unit == Unit::kib ? format_kib(std::llround(value)) : fmt::format("{}", to_hundredths(value));
}

Range range_for(const Quantity& quantity, std::string written, std::string_view what) {
  Range range(std::move(written), what);
  if (quantity.is_worse_when_low() && range.raises_alert(HUGE_VAL)) {
    throw UsageError(
        "{}: '{}' would raise an alert when there is much time left; for under 24 hours, write 24:", what,
        range.text());
  }
  return range;
}

Judgement judge_figure(const Condition& condition, const Slice& slice, const LabelText& text_of) {
  std::vector<const Usage*> series;
  for (const Usage& usage : slice.series[condition.per]) {
    if (usage.label != kHostTotal && matches(condition.pattern, text_of(usage.label)))
      series.push_back(&usage);
  }
  return judge_matches(condition, slice, text_of, {series, StandIns(slice, text_of, condition.per)}, true);
}

StandIns::StandIns(const Slice& slice, const LabelText& text_of, Dimension per)
    : absent(slice.usage_of(/*label=*/-1, per)), overflow(find_overflow(slice, text_of, per)) {}

Judgement judge_matches(const Condition& condition, const Slice& slice, const LabelText& text_of,
                        const Matches& found, bool with_text) {
  const Quantity& quantity = *condition.quantity;
  const Measurement measured = quantity.of_processes != nullptr
                                   ? measure_processes(condition, slice, text_of, found)
                               : quantity.of_disk != nullptr ? measure_disks(condition, slice, text_of)
                                                             : Measurement{quantity.of_host(slice)};
  if (!measured.value) return {.is_gone = measured.is_gone};
  const double perhaps_more = measured.perhaps_more;
  Judgement judgement{to_hundredths(*measured.value),
                      with_text ? describe(condition, measured) : std::string()};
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
  if (!measured.unread.empty() && judgement.level == 0)
    return {.text =
                fmt::format("the size of {} is unknown; of the others, {}", measured.unread, judgement.text)};
  if (perhaps_more > 0 && !(has_range && is_certain)) {
    return {.text =
                fmt::format("'{}' is unknown: the host has too many names, and it may be among those in {}",
                            condition.pattern, kOverflowName)};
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
