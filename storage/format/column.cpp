#include "storage/format/column.hpp"

#include <fmt/format.h>

#include <numeric>

namespace hostwalk::storage {
namespace {

/// The places in a figure's list that SQL reads.
enum Part { kHigh = 0, kBase = 1, kPlace = 3, kWidth = 4, kStep = 5, kTotal = 6, kUnknownCs = 7 };

constexpr std::size_t kWidest = 19;

std::string sql_part(std::string_view json, std::string_view path, Part part) {
  return fmt::format("json_extract({}, '{}[{}]')", json, path, static_cast<int>(part));
}

/// `of_list` if the figure is a list, and else `of_number`, in which {0} stands for the number or NULL.
std::string sql_either(std::string_view json, std::string_view path, std::string_view of_list,
                       std::string_view of_number) {
  return fmt::format("iif(json_type({}, '{}') = 'array', {}, {})", json, path, of_list,
                     fmt::format(fmt::runtime(of_number), fmt::format("json_extract({}, '{}')", json, path)));
}

}  // namespace

Column DigitWriter::add(Values values) {
  std::int64_t lowest = INT64_MAX;
  std::int64_t highest = kUnknownValue;
  bool has_unknown = false;
  for (const std::int64_t value : values) {
    has_unknown |= value == kUnknownValue;
    if (value < 0) continue;
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  if (highest < 0 || (lowest == highest && !has_unknown)) return {highest};

  Column column{.base = lowest, .step = 0, .place = digits_};
  for (std::size_t i = 0; i < values.size() && column.step != 1; ++i) {
    if (values[i] > lowest) column.step = std::gcd(column.step, values[i] - lowest);
  }
  column.step = std::max<std::int64_t>(column.step, 1);
  const auto number_of = [&](std::int64_t value) {
    return value < 0 ? 0 : static_cast<std::uint64_t>(value - lowest) / column.step + 1;
  };
  column.width = fmt::format_int(number_of(highest)).size();
  bytes_.resize((digits_ + values.size() * column.width + 1) / 2);
  for (const std::int64_t value : values) {
    digits_ += column.width;
    std::size_t digit = digits_;
    for (std::uint64_t number = number_of(value); number > 0; number /= 10) {
      --digit;
      bytes_[digit / 2] = static_cast<char>(bytes_[digit / 2] | number % 10 << (digit % 2 == 0 ? 4 : 0));
    }
  }
  return column;
}

void write_figure(ListWriter& out, MetricKind kind, const Tally& tally, const Column* column,
                  const Period& period) {
  const bool is_gauge = kind == MetricKind::gauge;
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
  out.add(is_gauge ? tally.low : base);
  out.add(offset(tally.peak_time));
  out.add(moves ? OptionalInt(column->place) : std::nullopt);
  out.add(moves ? OptionalInt(column->width) : std::nullopt);
  out.add(moves ? OptionalInt(column->step) : std::nullopt);
  if (!is_gauge) {
    out.add(tally.total);
    out.add(tally.unknown_cs);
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
  if (kind == MetricKind::counter) {
    tally.low.reset();
    for (int part = kPlace; part <= kStep; ++part) in.number();
    tally.total = in.number().value_or(0);
    tally.unknown_cs = in.number().value_or(0);
    tally.spike.until = time();
    tally.spike.since = tally.spike.until - in.number().value_or(0);
    tally.spike.total = in.number().value_or(0);
  }
  in.leave_list();
  return tally;
}

std::optional<Column> read_column(ListReader& in, std::size_t polls, std::string_view digits) {
  if (!in.enter_list()) return Column{in.number().value_or(kUnknownValue)};
  in.number();
  Column column{in.number().value_or(kUnknownValue)};
  in.number();
  column.place = in.number().value_or(0);
  column.width = in.number().value_or(0);
  column.step = in.number().value_or(1);
  in.leave_list();
  const std::size_t room = 2 * digits.size();
  const bool fits =
      column.width <= kWidest && column.place <= room && polls * column.width <= room - column.place;
  return fits ? std::optional(column) : std::nullopt;
}

std::string sql_value_at(std::string_view json, std::string_view path, std::string_view position,
                         std::string_view digits) {
  const std::string width = sql_part(json, path, kWidth);
  const std::string first = fmt::format("({} + {} * {})", sql_part(json, path, kPlace), position, width);
  const std::string number = fmt::format(
      "CAST(substr(hex(substr({0}, {1} / 2 + 1, 10)), {1} % 2 + 1, {2}) AS INTEGER)", digits, first, width);
  return sql_either(json, path,
                    fmt::format("{} + iif({}, {} * (nullif({}, 0) - 1), 0)", sql_part(json, path, kBase),
                                width, sql_part(json, path, kStep), number),
                    "{0}");
}

SqlTally sql_tally(MetricKind kind, std::string_view json, std::string_view path, std::string_view block) {
  if (kind == MetricKind::gauge) return {sql_either(json, path, sql_part(json, path, kHigh), "{0}")};
  return {sql_either(json, path, sql_part(json, path, kHigh),
                     fmt::format("(20000 * {{0}} + {0}.measured_cs) / (2 * {0}.measured_cs)", block)),
          sql_either(json, path, sql_part(json, path, kTotal), "coalesce({0}, 0)"),
          sql_either(json, path, sql_part(json, path, kUnknownCs),
                     fmt::format("iif({{0}} IS NULL, {0}.measured_cs, 0) - {0}.partial_cs", block))};
}

}  // namespace hostwalk::storage
