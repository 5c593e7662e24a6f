#pragma once

#include "model/slice.hpp"
#include "storage/format/number_lists.hpp"

/// How one figure of one series is stored in a block.
///
/// A figure that did not move is one number, or null if it was never known. Any other is a list:
///
///     [high, base, peak, place, width, step, total, unknown_cs, spike until, spike seconds, spike total]
///
/// `place`, `width` and `step` say where its value at each poll is in the block's digits: `width` decimal
/// digits for each poll, from digit number `place` on. Digits of 0 mean unknown, and any other number N means
/// base + step * (N - 1). Without a `width`, the value is `base` at every poll. The rest is its Tally, with
/// times counted from the start of the block's hour or day. A gauge's base is its lowest value, and its list
/// ends with `step`.
namespace hostwalk::storage {

/// Where a figure's value at each poll is.
struct Column {
  std::int64_t base = kUnknownValue;
  std::int64_t step = 1;
  std::size_t place = 0, width = 0;

  bool moves() const { return width > 0; }
  /// A figure, or kUnknownValue.
  std::int64_t at(std::size_t poll, std::string_view digits) const {
    if (!moves()) return base;
    std::uint64_t number = 0;
    for (std::size_t digit = place + poll * width, end = digit + width; digit < end; ++digit)
      number = number * 10 + (static_cast<unsigned char>(digits[digit / 2]) >> (digit % 2 == 0 ? 4 : 0) & 15);
    return number == 0 ? kUnknownValue : static_cast<std::int64_t>(base + step * (number - 1));
  }
};

/// Builds a block's digits, two to a byte.
class DigitWriter {
 public:
  /// The value of a series that is absent does not matter: a figure that is otherwise constant stays so.
  Column add(Values values);
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  std::size_t digits_ = 0;
};

/// What the figures of a block are read against.
struct Period {
  UnixTime start = 0;
  Coverage coverage;
};

/// The tally that a figure stands for when it is stored as one number, or as null. For a counter the number
/// is its total, so that suits a single poll, and a counter that stood still.
inline Tally tally_of_number(MetricKind kind, OptionalInt number, const Coverage& coverage) {
  if (kind == MetricKind::gauge) return {number, number, number ? coverage.first_poll : 0};
  if (!number) return {.unknown_cs = coverage.measured_cs - coverage.partial_cs};
  if (coverage.measured_cs <= 0) return {};
  if (number == 0) return {.high = 0, .unknown_cs = -coverage.partial_cs};
  const Spike spike{coverage.last_poll - std::max<std::int64_t>(coverage.measured_cs / 100, 1),
                    coverage.last_poll, *number};
  return {
      peak_rate(*number, coverage.measured_cs), {}, coverage.last_poll, *number, -coverage.partial_cs, spike};
}

/// `column` is null in a rollup, which has no polls.
void write_figure(ListWriter& out, MetricKind kind, const Tally& tally, const Column* column,
                  const Period& period);

/// Reads a figure that is a list, once that has been entered.
Tally read_listed_tally(ListReader& in, MetricKind kind, const Period& period);

inline Tally read_tally(ListReader& in, MetricKind kind, const Period& period) {
  return in.enter_list() ? read_listed_tally(in, kind, period)
                         : tally_of_number(kind, in.number(), period.coverage);
}

/// Nothing if its digits would lie outside `digits`.
std::optional<Column> read_column(ListReader& in, std::size_t polls, std::string_view digits);

/// An SQL expression for the value, at the poll numbered `position`, of the figure at `path` in the JSON text
/// `json`.
std::string sql_value_at(std::string_view json, std::string_view path, std::string_view position,
                         std::string_view digits);

/// SQL expressions for the parts of a figure's tally. `block` is the name of a row with measured_cs and
/// partial_cs.
struct SqlTally {
  std::string high, total, unknown_cs;
};
SqlTally sql_tally(MetricKind kind, std::string_view json, std::string_view path, std::string_view block);

}  // namespace hostwalk::storage
