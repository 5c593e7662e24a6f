#pragma once

#include <array>
#include <chrono>
#include <map>

#include "model/poll_record.hpp"

namespace hostwalk::collect {

/// Tells the operator how polling goes: progress on a terminal, a line for each round, and changes of status.
class RoundLog {
 public:
  /// A poll of `round` starts, `lateness` after it was due.
  void begin(std::int64_t round, std::chrono::milliseconds lateness, bool is_late);
  /// It has ended. `before` is the host's status at its last poll in this run.
  void add(std::int64_t round, const PollRecord& record, std::optional<Status> before, std::size_t hosts);
  /// It has ended, and does not count.
  void drop(std::int64_t round);

  std::size_t polls_in(std::int64_t round) const;
  bool is_under_way(std::int64_t round) const;

  /// Logs the round's line, and returns the longest lateness of its polls.
  std::chrono::milliseconds finish(std::int64_t round);

 private:
  using Clock = std::chrono::steady_clock;
  struct RoundCounts {
    std::array<std::size_t, 6> by_status{};
    std::size_t polls = 0;
    std::size_t under_way = 0;
    std::size_t changes = 0;
    std::size_t late = 0;
    std::chrono::milliseconds lateness{};
  };

  std::map<std::int64_t, RoundCounts> rounds_;
  Clock::time_point progress_shown_ = Clock::now();
};

}  // namespace hostwalk::collect
