#pragma once

#include "model/poll_record.hpp"

namespace hostwalk {

/// A time in which some alerts are not sent.
struct Silence {
  std::int64_t id = 0;
  std::vector<std::string> hosts, tags, alerts;  ///< globs; an empty list stands for all
  UnixTime since = 0, until = 0;
  std::string reason;

  /// For at least some of its alerts.
  bool covers(const HostLabel& host) const;
  bool covers(const HostLabel& host, const std::string& alert) const;
};

/// Of those that cover the alert and last beyond `now`, the one that lasts longest; null if there is none.
const Silence* find_silence(std::span<const Silence> silences, const HostLabel& host,
                            const std::string& alert, UnixTime now);

}  // namespace hostwalk
