#pragma once

#include "common/memo.hpp"
#include "poller/alerts/watches.hpp"

namespace hostwalk::alerts {

/// Judges polls by the watches, and is a Judge for the store. It has no I/O and no clock. For one thread.
class Watcher {
 public:
  explicit Watcher(std::vector<Watch> watches) : watches_(std::move(watches)) {}

  /// Brings a host's alerts up to date with one poll, and returns the events for those that fire or clear.
  /// What the poll does not tell changes nothing.
  std::vector<Event> operator()(const PollRecord& poll, WatchState& state);

 private:
  class PollToJudge;

  /// The places of the watches whose patterns match a name, user or service. Hosts share most of those, so it
  /// is remembered.
  const std::vector<std::size_t>& places_of_watches_on(const std::string& label);

  std::vector<Watch> watches_;
  Memo<std::vector<std::size_t>> places_by_label_;
};

}  // namespace hostwalk::alerts
