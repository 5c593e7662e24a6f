#pragma once

#include <map>

#include "agent/snapshot/process.hpp"

namespace hostwalk::agent {

/// A counter that the kernel adds to a process's parent when that has waited for the process.
struct InheritedCounter {
  std::size_t metric = 0;
  std::int64_t (*own)(const Process&);        ///< the part that is credited to the process directly
  std::int64_t (*inherited)(const Process&);  ///< the figure that grows by what its children had
};

/// Finds what exited processes used without exit records: it is the growth of what their parents have
/// inherited, less what they were credited with while they ran.
class ParentDebts {
 public:
  explicit ParentDebts(InheritedCounter counter) : counter_(counter) {}

  std::size_t metric() const { return counter_.metric; }

  /// By the parent's PID. Call for each scan but the first.
  std::map<int, std::int64_t> uncredited(const Processes& before, const Processes& now);

 private:
  /// What has been credited, and will show in what a process inherits.
  struct Debt {
    std::int64_t amount = 0;
    std::int64_t carried = 0;  ///< from the scan before
    bool may_go_to_ancestors = false;
  };

  void pass_debts_up(const Processes& before, const Processes& now);

  InheritedCounter counter_;
  std::map<int, Debt> debts_;
};

}  // namespace hostwalk::agent
