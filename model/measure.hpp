#pragma once

#include <string>
#include <vector>

#include "model/metrics.hpp"

namespace hostwalk {

/// What processes can be ranked, checked and watched by: a metric, or the sum of two.
struct Measure {
  std::string_view name;
  std::size_t first = kCpu;
  std::optional<std::size_t> second;
  std::string_view noun;

  const Metric& metric() const { return kProcessMetrics[first]; }

  /// `value_of` gives the value of a metric. A sum is unknown if either part is.
  template <typename ValueOf>
  std::optional<double> value(ValueOf value_of) const {
    const std::optional<double> one = value_of(first);
    if (!second || !one) return one;
    const std::optional<double> other = value_of(*second);
    return other ? std::optional(*one + *other) : std::nullopt;
  }
};

/// One for each metric that is an amount, and "io" for reads and writes together. The first is CPU.
const std::vector<Measure>& measures();

/// For --per and the like: name, user or service. Throws a UsageError that names `what`.
Dimension parse_dimension(std::string_view text, std::string_view what);

}  // namespace hostwalk
