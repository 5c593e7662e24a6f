#pragma once

#include <array>
#include <chrono>
#include <map>

#include "storage/records.hpp"

namespace hostwalk::collect {

/// Tells the operator how polling goes: progress on a terminal, a line for each round, and changes of status.
class RoundLog {
 public:
  /// `before` is the host's status at its last poll in this run.
  void add(std::int64_t round, const storage::PollRecord& record, std::optional<storage::Status> before,
           std::size_t hosts);
  std::size_t polls_in(std::int64_t round) const;
  void finish(std::int64_t round);

 private:
  using Clock = std::chrono::steady_clock;
  struct Tally {
    std::array<std::size_t, 6> by_status{};
    std::size_t polls = 0;
    std::size_t changes = 0;
  };

  std::map<std::int64_t, Tally> rounds_;
  Clock::time_point progress_shown_ = Clock::now();
};

}  // namespace hostwalk::collect
