#pragma once

#include <map>

#include "agent/snapshot/process.hpp"

namespace hostwalk::agent {

/// Finds the CPU of exited processes without exit records: it is the growth of their parents' children's
/// time, less what they were credited with while they ran.
class ParentDebts {
 public:
  /// By the parent's PID, in nanoseconds. Call for each scan but the first.
  std::map<int, std::int64_t> uncredited(const Processes& before, const Processes& now);

 private:
  /// CPU that is credited, and will show in a process's children's time.
  struct Debt {
    std::int64_t ns = 0;
    std::int64_t carried_ns = 0;  ///< from the scan before
    bool may_go_to_ancestors = false;
  };

  void pass_debts_up(const Processes& before, const Processes& now);

  std::map<int, Debt> debts_;
};

}  // namespace hostwalk::agent
