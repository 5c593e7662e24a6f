#pragma once

#include <limits>
#include <string>

#include "poller/alerts/quantity.hpp"

/// What checks and watches have in common: how a figure is judged.
namespace hostwalk::alerts {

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
  std::string pattern;                       ///< a name, a mount point or a glob; empty for all of the host's
  std::vector<std::optional<Range>> ranges;  ///< from the mildest to the worst
  Dimension per = kByName;                   ///< whether `pattern` is a name, a user or a service
};

struct Judgement {
  std::optional<double> value;  ///< rounded as every output gives it; infinite for a disk that is not filling
  /// "nginx uses 12.5% CPU". Without a value it is the reason for that, or empty if there is no special one.
  std::string text;
  /// 0 if all is well; else the number, from 1, of the worst range that raises an alert.
  std::size_t level = 0;
  /// There is no value because the host has told of its services or file systems, and none of them matches.
  bool is_gone = false;
};

/// Throws a UsageError that names `what` if the range is the wrong way round for the quantity.
Range range_for(const Quantity& quantity, std::string written, std::string_view what);

Judgement judge_figure(const Condition& condition, const Slice& slice, const LabelText& text_of);

/// What stands in for a name, user or service that a slice lacks.
struct StandIns {
  StandIns(const Slice& slice, const LabelText& text_of, Dimension per);

  Usage absent;           ///< the figures of one that was not running
  const Usage* overflow;  ///< kOverflowName, which it may have been added to; or null
};

struct Matches {
  std::span<const Usage* const> series;  ///< those whose labels match a condition's pattern
  const StandIns& stand_ins;
};

/// As judge_figure(), for a caller who judges many conditions on one slice, and has found the matches for all
/// at once. The text takes longer than the rest.
Judgement judge_matches(const Condition& condition, const Slice& slice, const LabelText& text_of,
                        const Matches& found, bool with_text);

/// "12.5%", "1.5 GiB", "3"
std::string format_amount(Unit unit, double value);

}  // namespace hostwalk::alerts
