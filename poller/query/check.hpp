#pragma once

#include "poller/query/fleet.hpp"

namespace hostwalk::query {

/// The options of `hostwalk check`, as they were written.
struct CheckOptions {
  std::optional<std::string> host, name, per, metric, warning, critical, since, max_age;
};

struct CheckResult {
  int status = 3;  ///< 0 OK, 1 WARNING, 2 CRITICAL, 3 UNKNOWN
  std::string line;
};

/// A monitoring plugin over the stored history. Throws an Error for whatever makes the answer UNKNOWN.
CheckResult check(std::span<const std::string> databases, const CheckOptions& options, UnixTime now);

CheckResult unknown(std::string_view cause);

}  // namespace hostwalk::query
