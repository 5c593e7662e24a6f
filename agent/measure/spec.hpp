#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace hostwalk::agent {

/// When to take samples.
struct Spec {
  bool begin = false, end = false;
  std::optional<std::chrono::seconds> period;

  bool operator==(const Spec&) const = default;
};

/// Such as "all", "begin:end" or "timed:15". Throws a UsageError that names the wrong part.
Spec parse_spec(std::string_view text);

}  // namespace hostwalk::agent
