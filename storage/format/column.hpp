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
/// times counted from the start of the block's hour or day. A gauge's list ends with `step`, and then its
/// lowest value if that is not its base. That of an averaged gauge goes on with the sum of its readings and
/// their number.
///
/// Figures may share their digits, each with a base of its own. So a service or a command that rises and
/// falls as one name does takes none.
///
/// A figure that changes at only a few polls takes no digits. Its `place` is a list of its changes, each of
/// which is N * (the block's polls) + the position of the poll. Before the first change, N is 1.
namespace hostwalk::storage {

/// From the poll at `position` on, a figure has this number N.
struct Change {
  std::size_t position = 0;
  std::uint64_t number = 0;
};

/// What the columns of one block point into.
struct ColumnData {
  std::size_t polls = 0;
  std::string_view digits;
  std::vector<Change> changes;
};

/// Where a figure's value at each poll is.
struct Column {
  std::int64_t base = kUnknownValue;
  std::int64_t step = 1;
  std::size_t place = 0;  ///< of its first digit, or of its first change
  std::uint32_t width = 0, changes = 0;

  bool moves() const { return width > 0 || changes > 0; }
  /// A figure, or kUnknownValue.
  std::int64_t at(std::size_t poll, const ColumnData& data) const {
    if (!moves()) return base;
    std::uint64_t number = changes > 0 ? 1 : 0;
    for (std::size_t i = place; i < place + changes && data.changes[i].position <= poll; ++i)
      number = data.changes[i].number;
    for (std::size_t digit = place + poll * width, end = digit + width; digit < end; ++digit)
      number =
          number * 10 + (static_cast<unsigned char>(data.digits[digit / 2]) >> (digit % 2 == 0 ? 4 : 0) & 15);
    return number == 0 ? kUnknownValue : static_cast<std::int64_t>(base + step * (number - 1));
  }
};

/// A column that is being written.
struct NewColumn : Column {
  std::vector<std::int64_t> listed_changes;  ///< as they are stored
};

/// Builds a block's digits, two to a byte.
class DigitWriter {
 public:
  /// The value of a series that is absent does not matter: a figure that is otherwise constant stays so.
  /// With `may_repeat`, it looks for an earlier figure with the same ups and downs, and takes no digits of
  /// its own.
  NewColumn add(Values values, bool may_repeat = false);
  const std::string& bytes() const { return bytes_; }

 private:
  std::optional<Column> find_twin(Values values);

  std::string bytes_;
  std::vector<Column> with_digits_;
  std::vector<std::int64_t> their_values_;  ///< one column after the other
  std::size_t last_twin_ = 0;
  std::size_t digits_ = 0;
};

/// What the figures of a block are read against.
struct Period {
  UnixTime start = 0;
  Coverage coverage;

  Period of_details() const { return {start, coverage.of_details()}; }
};

/// The tally that a figure stands for when it is stored as one number, or as null. For a counter the number
/// is its total, so that suits a single poll, and a counter that stood still.
inline Tally tally_of_number(MetricKind kind, OptionalInt number, const Coverage& coverage) {
  if (kind != MetricKind::counter)
    return number ? Tally::of_reading(kind, *number, coverage.first_poll) : Tally();
  if (!number) return {.unknown_cs = coverage.measured_cs - coverage.partial_cs};
  if (coverage.measured_cs <= 0) return {};
  if (number == 0) return {.high = 0, .unknown_cs = -coverage.partial_cs};
  const Spike spike{coverage.last_poll - std::max<std::int64_t>(coverage.measured_cs / 100, 1),
                    coverage.last_poll, *number};
  return {
      peak_rate(*number, coverage.measured_cs), {}, coverage.last_poll, *number, -coverage.partial_cs, spike};
}

/// `column` is null in a rollup, which has no polls.
void write_figure(ListWriter& out, MetricKind kind, const Tally& tally, const NewColumn* column,
                  const Period& period);

/// Reads a figure that is a list, once that has been entered.
Tally read_listed_tally(ListReader& in, MetricKind kind, const Period& period);

inline Tally read_tally(ListReader& in, MetricKind kind, const Period& period) {
  return in.enter_list() ? read_listed_tally(in, kind, period)
                         : tally_of_number(kind, in.number(), period.coverage);
}

/// Adds its changes to `data`. Nothing if its digits would lie outside those of `data`.
std::optional<Column> read_column(ListReader& in, ColumnData& data);

/// An SQL expression for the value of the figure at `path` in the JSON text `json`. It is for the poll `p`, a
/// row of poll_times, of the block `b`.
std::string sql_value_at(std::string_view json, std::string_view path);

/// SQL expressions for the parts of a figure's tally in the block `b`.
struct SqlTally {
  std::string high, total, unknown_cs;
};
SqlTally sql_tally(MetricKind kind, std::string_view json, std::string_view path, bool is_detail);

}  // namespace hostwalk::storage
