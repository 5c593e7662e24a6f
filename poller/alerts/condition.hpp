#pragma once

#include <limits>
#include <string>

#include "model/measure.hpp"
#include "model/slice.hpp"

/// What checks and watches have in common: the figures that they can be about, and how one is judged.
namespace hostwalk::alerts {

/// A figure that can be checked or watched: a measure of processes, or a share of the host's memory.
struct Quantity {
  std::string_view name;
  Unit unit = Unit::percent;
  const Measure* of_processes = nullptr;
  std::optional<double> (*of_memory)(const Memory&) = nullptr;
  std::string_view whole;  ///< what a share is of, for sentences

  bool is_counter() const {
    return of_processes != nullptr && of_processes->metric().kind == MetricKind::counter;
  }
  bool is_of(std::size_t metric) const { return of_processes != nullptr && of_processes->first == metric; }

  /// What its names stand for, given the option `per`. Throws a UsageError that names `what`.
  Dimension dimension_for(const std::optional<std::string>& per, std::string_view what) const;
};

/// Throws a UsageError that names `what`.
const Quantity& find_quantity(std::string_view name, std::string_view what);
/// For help: "cpu, mem (KiB), ...".
std::string list_quantities();

/// A range as the Monitoring Plugins guidelines define it: `80`, `2:`, `~:5`, `10:20`, `@10:20`.
class Range {
 public:
  /// Throws a UsageError that names `what`.
  Range(std::string written, std::string_view what);

  bool raises_alert(double value) const { return (value >= low_ && value <= high_) == inside_; }
  /// Whether all values from `least` to `most` get the same verdict.
  bool is_same_for(double least, double most) const {
    return most < low_ || least > high_ || (least >= low_ && most <= high_);
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  double low_ = 0;
  double high_ = std::numeric_limits<double>::infinity();
  bool inside_ = false;
};

struct Condition {
  const Quantity* quantity = nullptr;
  std::string process;                       ///< a name or a glob; empty for all of the host's
  std::vector<std::optional<Range>> ranges;  ///< from the mildest to the worst
  Dimension per = kByName;                   ///< whether `process` is a name, a user or a service
};

struct Judgement {
  std::optional<double> value;  ///< rounded as every output gives it
  /// "nginx uses 12.5% CPU". Without a value it is the reason for that, or empty if there is no special one.
  std::string text;
  std::size_t level =
      0;  ///< 0 if all is well; else the number, from 1, of the worst range that raises an alert
};

Judgement judge_figure(const Condition& condition, const Slice& slice, const LabelText& text_of);

/// "12.5%", "1.5 GiB", "3"
std::string format_amount(Unit unit, double value);

}  // namespace hostwalk::alerts
