#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace hostwalk::exports {

/// Passes on what is stored, to one destination.
class Shipment {
 public:
  virtual ~Shipment() = default;

  /// Sends the next thing after the cursor and moves that on. Returns false if there was none. Throws an
  /// Error if it must be tried again. Gives up soon once `cancelled` holds.
  virtual bool ship_next(const std::atomic<bool>& cancelled) = 0;

  /// From any thread, when the poller is about to stop: whatever waits to be gathered must go now.
  virtual void stop_waiting() {}

  /// For the log: no secrets.
  virtual std::string destination() const = 0;
};

/// Stores a cursor by its name.
using SaveCursor = std::function<void(const std::string& name, std::int64_t position)>;

/// Keeps a shipment going on a thread of its own, so that a slow destination delays no poll and no other
/// destination.
class Follower {
 public:
  Follower(std::unique_ptr<Shipment> shipment, std::chrono::milliseconds longest_backoff);
  ~Follower();

  /// Tries at once, and ends when all is sent. No attempt starts after the deadline.
  void hurry(std::chrono::steady_clock::time_point deadline);

  /// After `hurry`. Warns if something stays unsent.
  void await_end(std::chrono::steady_clock::time_point limit);

 private:
  void run();

  std::unique_ptr<Shipment> shipment_;
  std::chrono::milliseconds longest_backoff_;
  std::atomic<bool> cancelled_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  bool all_sent_ = false;
  bool ended_ = false;
  std::thread thread_;
};

}  // namespace hostwalk::exports
