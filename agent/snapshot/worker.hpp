#pragma once

#include <functional>
#include <memory>

#include "agent/linux/read_guard.hpp"

namespace hostwalk::agent {

/// A thread that makes snapshots of one kind on demand, so that the thread that answers SNMP never reads a
/// file. If a read hangs, the work starts again on a new thread, without that file.
///
/// If a snapshot takes longer than a request can wait, each poll would get the one that the poll before it
/// asked for. So a slow worker starts ahead of the next poll, which it expects after the same pause as the
/// last.
class Worker {
 public:
  using Clock = std::chrono::steady_clock;
  using Snapshot = std::shared_ptr<const void>;

  struct Job {
    /// Both must be safe to start again after any guarded call.
    std::function<Snapshot()> make;
    std::function<void()> tend;  ///< if set, runs every `tend_every`, also when nobody asks for snapshots
    std::chrono::milliseconds tend_every{};
    std::chrono::milliseconds fresh_for{};  ///< grows to up to a second where a snapshot is costly
  };

  Worker(std::shared_ptr<ReadGuard> guard, Job job);
  Worker(const Worker&) = delete;
  /// Does not wait for a read that hangs.
  ~Worker();

  /// Starts a snapshot without waiting for it.
  void prepare();

  /// A fresh snapshot if one can be had by `deadline`; else the last one, unless the new one is long overdue;
  /// else null.
  Snapshot fresh(Clock::time_point deadline);

  /// Call now and then, so that a stuck read is noticed also when nobody asks.
  void watch();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace hostwalk::agent
