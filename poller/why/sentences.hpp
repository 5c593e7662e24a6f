#pragma once

#include "poller/why/finding.hpp"

namespace hostwalk::why {

std::string_view to_text(Kind kind);

/// What a finding's sentences need to know of the question.
struct Setting {
  OptionalInt cpus;
  std::int64_t interval_seconds = 60;
  /// Times on the local day of this one need no date. Without it, all have one.
  OptionalInt day;
};

/// A finding in plain sentences, with its figures.
std::string describe(const Finding& finding, const Setting& setting);

}  // namespace hostwalk::why
