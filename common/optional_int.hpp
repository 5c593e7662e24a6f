#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

namespace hostwalk {

/// A figure: a whole number that may be unknown. Unknown is never zero.
using OptionalInt = std::optional<std::int64_t>;

/// Seconds since the Unix epoch.
using UnixTime = std::int64_t;

/// Unknown if either side is.
inline OptionalInt add_if_known(OptionalInt a, OptionalInt b) {
  return a && b ? OptionalInt(*a + *b) : std::nullopt;
}

/// Unknown if either side is, and never negative.
inline OptionalInt subtract_if_known(OptionalInt a, OptionalInt b) {
  return a && b ? OptionalInt(std::max<std::int64_t>(*a - *b, 0)) : std::nullopt;
}

/// Adds what is known: `total` stays unknown only until the first known part.
template <typename T>
void add_known(std::optional<T>& total, const std::optional<T>& part) {
  if (part) total = total.value_or(0) + *part;
}

template <typename T>
void keep_highest(std::optional<T>& highest, const std::optional<T>& value) {
  if (value && (!highest || *value > *highest)) highest = value;
}

template <typename T>
void keep_lowest(std::optional<T>& lowest, const std::optional<T>& value) {
  if (value && (!lowest || *value < *lowest)) lowest = value;
}

/// As every output gives a fraction. Halves round up, as they do in the SQL views. Adding zero turns -0 into
/// 0.
inline double to_hundredths(double value) { return std::round(value * 100 + 1e-7) / 100 + 0.0; }

/// Unknown if the figure is, or if there is nothing to divide by.
template <typename Figure, typename Divisor>
std::optional<double> divide_if_known(const Figure& figure, Divisor divisor) {
  const std::optional<double> known = figure;
  return known && divisor > 0 ? std::optional(*known / static_cast<double>(divisor)) : std::nullopt;
}

/// Unknown if either side is, or if there is no whole.
inline std::optional<double> percent(OptionalInt part, OptionalInt whole) {
  if (!part || !whole || *whole <= 0) return std::nullopt;
  return 100.0 * static_cast<double>(*part) / static_cast<double>(*whole);
}

}  // namespace hostwalk
