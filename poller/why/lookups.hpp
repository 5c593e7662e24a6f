#pragma once

#include "poller/query/fleet.hpp"
#include "poller/why/finding.hpp"

namespace hostwalk::why {

/// The reads of one host's history that `why` makes.
class Lookups {
 public:
  Lookups(query::Fleet& fleet, const query::FleetHost& host) : fleet_(fleet), host_(host) {}

  /// `picked` with its traces filled in, from `before` seconds before what was asked about to `after` after
  /// it.
  Evidence follow(const Evidence& picked, std::int64_t before, std::int64_t after);

  /// A figure that is high all through the traces looks usual, but may have risen before they begin. Returns
  /// how many seconds further back to read to see that rise, or nothing if the figure was as high then.
  OptionalInt lookback_for_earlier_rise(const Evidence& evidence);

  /// What grew most up to `time`, since the memory in use was ten points lower.
  std::optional<Growth> growth_until(UnixTime time);

  /// For a finding about CPU, I/O, steal or throttling.
  Recurrence recurrence_of(const Finding& finding);

 private:
  query::Fleet& fleet_;
  const query::FleetHost& host_;
};

}  // namespace hostwalk::why
