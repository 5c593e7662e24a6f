#pragma once

#include <chrono>

#include "common/optional_int.hpp"

namespace hostwalk::storage {

/// How long history is kept at each resolution. No coarser one is kept for less than a finer one.
struct Retention {
  std::chrono::milliseconds polls = std::chrono::days(14);
  std::chrono::milliseconds hours = std::chrono::days(90);
  std::chrono::milliseconds days = std::chrono::days(5 * 365);
  OptionalInt max_bytes;
};

}  // namespace hostwalk::storage
