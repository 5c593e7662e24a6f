#include "storage/format/column.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>

namespace hostwalk::storage {
namespace {

/// The places in a figure's list that SQL reads.
enum Part { kHigh = 0, kBase = 1, kPlace = 3, kWidth = 4, kStep = 5, kTotal = 6, kUnknownCs = 7 };

constexpr std::size_t kWidest = 19;

std::string sql_part(std::string_view json, std::string_view path, Part part) {
  return fmt::format("({} ->> '{}[{}]')", json, path, static_cast<int>(part));
}

/// `of_list` if the figure is a list, and else `of_number`, in which {0} stands for the number or NULL.
std::string sql_either(std::string_view json, std::string_view path, std::string_view of_list,
                       std::string_view of_number) {
  return fmt::format("iif(json_type({}, '{}') = 'array', {}, {})", json, path, of_list,
                     fmt::format(fmt::runtime(of_number), fmt::format("({} ->> '{}')", json, path)));
}

/// The changes of a figure, unless they would take `most_digits` or more. `number_of` gives a value's N.
template <typename NumberOf>
std::vector<std::int64_t> list_changes(Values values, NumberOf number_of, std::size_t most_digits) {
  std::vector<std::int64_t> changes;
  std::size_t digits = 0;
  std::int64_t before = kSeriesAbsent;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] == kSeriesAbsent || values[i] == before) continue;
    const std::uint64_t number = number_of(values[i]);
    const bool is_first = std::exchange(before, values[i]) == kSeriesAbsent;
    if (is_first && number == 1) continue;
    if (number >> 50 != 0) return {};
    changes.push_back(static_cast<std::int64_t>(number * values.size() + i));
    digits += fmt::format_int(changes.back()).size() + 1;
    if (digits >= most_digits) return {};
  }
  return changes;
}

}  // namespace

std::optional<Column> DigitWriter::find_twin(Values values) {
  constexpr std::size_t kMostTried = 2000;
  const auto first = static_cast<std::size_t>(
      std::ranges::find_if(values, [](std::int64_t value) { return value >= 0; }) - values.begin());
  // Twins tend to come in the same order, so the search starts after the last one.
  std::size_t place = last_twin_;
  for (std::size_t tried = 0; tried < std::min(with_digits_.size(), kMostTried); ++tried) {
    if (++place >= with_digits_.size()) place = 0;
    const Values stored = Values(their_values_).subspan(place * values.size(), values.size());
    const std::int64_t shift = values[first] - stored[first];
    const auto is_alike = [shift](std::int64_t own, std::int64_t theirs) {
      return own == kSeriesAbsent || own == (theirs < 0 ? kUnknownValue : theirs + shift);
    };
    Column twin = with_digits_[place];
    twin.base += shift;
    if (twin.base < 0 || !std::ranges::equal(values, stored, is_alike)) continue;
    last_twin_ = place;
    return twin;
  }
  return std::nullopt;
}

NewColumn DigitWriter::add(Values values, bool may_repeat) {
  std::int64_t lowest = INT64_MAX;
  std::int64_t highest = kUnknownValue;
  bool has_unknown = false;
  for (const std::int64_t value : values) {
    has_unknown |= value == kUnknownValue;
    if (value < 0) continue;
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  if (highest < 0 || (lowest == highest && !has_unknown)) return {{highest}};

  if (const auto twin = may_repeat ? find_twin(values) : std::nullopt) return {*twin};

  NewColumn column{{.base = lowest, .step = 0, .place = digits_}};
  for (std::size_t i = 0; i < values.size() && column.step != 1; ++i) {
    if (values[i] > lowest) column.step = std::gcd(column.step, values[i] - lowest);
  }
  column.step = std::max<std::int64_t>(column.step, 1);
  const auto number_of = [&](std::int64_t value) {
    return value < 0 ? 0 : static_cast<std::uint64_t>(value - lowest) / column.step + 1;
  };
  const std::size_t width = fmt::format_int(number_of(highest)).size();
  // Changes are read with every rollup, and digits are not, so they must save a good part.
  column.listed_changes = list_changes(values, number_of, values.size() * width * 3 / 4);
  column.changes = static_cast<std::uint32_t>(column.listed_changes.size());
  if (column.changes > 0) return column;

  column.width = static_cast<std::uint32_t>(width);
  bytes_.resize((digits_ + values.size() * column.width + 1) / 2);
  for (const std::int64_t value : values) {
    digits_ += column.width;
    std::size_t digit = digits_;
    for (std::uint64_t number = number_of(value); number > 0; number /= 10) {
      --digit;
      bytes_[digit / 2] = static_cast<char>(bytes_[digit / 2] | number % 10 << (digit % 2 == 0 ? 4 : 0));
    }
  }
  with_digits_.push_back(column);
  their_values_.insert(their_values_.end(), values.begin(), values.end());
  return column;
}

void write_figure(ListWriter& out, MetricKind kind, const Tally& tally, const NewColumn* column,
                  const Period& period) {
  const bool is_gauge = kind != MetricKind::counter;
  const bool moves = column != nullptr && column->moves();
  const OptionalInt base = column != nullptr && column->base >= 0 ? OptionalInt(column->base) : std::nullopt;
  const OptionalInt number = column != nullptr ? base : is_gauge || !tally.high ? tally.high : tally.total;
  if (!moves && tally == tally_of_number(kind, number, period.coverage)) {
    out.add(number);
    return;
  }
  const auto offset = [&](UnixTime time) {
    return time != 0 ? OptionalInt(time - period.start) : std::nullopt;
  };
  out.begin_list();
  out.add(tally.high);
  out.add(is_gauge && !moves ? tally.low : base);
  out.add(offset(tally.peak_time));
  const bool has_digits = moves && column->width > 0;
  if (moves && !has_digits) {
    out.begin_list();
    for (const std::int64_t change : column->listed_changes) out.add(change);
    out.end_list();
  } else {
    out.add(has_digits ? OptionalInt(column->place) : std::nullopt);
  }
  out.add(has_digits ? OptionalInt(column->width) : std::nullopt);
  out.add(moves ? OptionalInt(column->step) : std::nullopt);
  if (kind == MetricKind::gauge && moves && tally.low != base) out.add(tally.low);
  if (kind != MetricKind::gauge) {
    out.add(tally.total);
    out.add(is_gauge ? tally.readings : tally.unknown_cs);
  }
  if (tally.spike.until != 0) {
    out.add(offset(tally.spike.until));
    out.add(tally.spike.until - tally.spike.since);
    out.add(tally.spike.total);
  }
  out.end_list();
}

Tally read_listed_tally(ListReader& in, MetricKind kind, const Period& period) {
  const auto time = [&] {
    const OptionalInt offset = in.number();
    return offset ? period.start + *offset : 0;
  };
  Tally tally{in.number(), in.number(), time()};
  for (int part = kPlace; part <= kStep; ++part) in.skip();
  if (kind != MetricKind::gauge) {
    tally.total = in.number().value_or(0);
  } else if (!in.is_at_end()) {
    tally.low = in.number();
  }
  if (kind == MetricKind::averaged_gauge) tally.readings = in.number().value_or(0);
  if (kind == MetricKind::counter) {
    tally.low.reset();
    tally.unknown_cs = in.number().value_or(0);
    tally.spike.until = time();
    tally.spike.since = tally.spike.until - in.number().value_or(0);
    tally.spike.total = in.number().value_or(0);
  }
  in.leave_list();
  return tally;
}

std::optional<Column> read_column(ListReader& in, ColumnData& data) {
  if (!in.enter_list()) return Column{in.number().value_or(kUnknownValue)};
  in.number();
  Column column{in.number().value_or(kUnknownValue)};
  in.number();
  if (in.enter_list()) {
    column.place = data.changes.size();
    for (OptionalInt change; data.polls > 0 && (change = in.number()); ++column.changes)
      data.changes.push_back({*change % data.polls, *change / data.polls});
    in.leave_list();
    in.number();
  } else {
    column.place = in.number().value_or(0);
    column.width = static_cast<std::uint32_t>(in.number().value_or(0));
  }
  column.step = in.number().value_or(1);
  in.leave_list();
  const std::size_t room = 2 * data.digits.size();
  const bool fits =
      column.width <= kWidest && column.place <= room && data.polls * column.width <= room - column.place;
  return fits || column.width == 0 ? std::optional(column) : std::nullopt;
}

std::string sql_value_at(std::string_view json, std::string_view path) {
  const std::string width = sql_part(json, path, kWidth);
  const std::string first = fmt::format("({} + p.position * {})", sql_part(json, path, kPlace), width);
  const std::string from_digits = fmt::format(
      "CAST(substr(hex(substr(b.digits, {0} / 2 + 1, 10)), {0} % 2 + 1, {1}) AS INTEGER)", first, width);
  const std::string from_changes = fmt::format(
      "coalesce((SELECT value / b.polls FROM json_each({}, '{}[{}]') WHERE value % b.polls <= p.position "
      "ORDER BY key DESC), 1)",
      json, path, static_cast<int>(kPlace));
  return sql_either(
      json, path,
      fmt::format("{} + coalesce({}, 0) * (nullif(iif({}, {}, {}), 0) - 1)", sql_part(json, path, kBase),
                  sql_part(json, path, kStep), width, from_digits, from_changes),
      "{0}");
}

SqlTally sql_tally(MetricKind kind, std::string_view json, std::string_view path, bool is_detail) {
  if (kind != MetricKind::counter) return {sql_either(json, path, sql_part(json, path, kHigh), "{0}")};
  const std::string_view measured = is_detail ? "b.detailed_cs" : "b.measured_cs";
  return {
      sql_either(json, path, sql_part(json, path, kHigh),
                 fmt::format("(20000 * {{0}} + {0}) / (2 * {0})", measured)),
      sql_either(json, path, sql_part(json, path, kTotal), "coalesce({0}, 0)"),
      sql_either(json, path, sql_part(json, path, kUnknownCs),
                 fmt::format("iif({{0}} IS NULL, {}, 0){}", measured, is_detail ? "" : " - b.partial_cs"))};
}

}  // namespace hostwalk::storage
