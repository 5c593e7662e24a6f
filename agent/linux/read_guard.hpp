#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>

#include <string>

namespace hostwalk::agent {

/// A read of /proc, or of a network mount, can hang for good, and no signal ends it. All that can be done is
/// to leave that thread behind and carry on in another. The guard makes that safe: it knows when a thread is
/// inside such a call, and a thread that was left behind never runs the caller's code again.
class ReadGuard {
 public:
  /// Unwinds a thread that was left behind. Nothing but the top of that thread may catch it.
  struct Abandoned {};

  static constexpr std::chrono::milliseconds kUsualPatience{200};
  /// For calls that can be slow without being stuck.
  static constexpr std::chrono::milliseconds kLongPatience{3000};

  /// Runs `call`, which must touch nothing but its own copies and the calling thread's stack. Gives nothing,
  /// at once, while an earlier call for `what` is stuck, and for a minute after, so that work always gets
  /// past it.
  template <typename Call>
  auto run(const std::string& what, Call call, std::chrono::milliseconds patience = kUsualPatience)
      -> std::optional<decltype(call())> {
    const auto generation = enter(what, patience);
    if (!generation) return std::nullopt;
    auto result = call();
    leave(what, *generation);
    return result;
  }

  /// Leaves behind a call that has outlasted its patience, or any if `at_once`, and returns what it was for.
  /// The caller then owns whatever that thread was working on.
  std::optional<std::string> abandon_if_stuck(bool at_once = false);

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::size_t kMostStuckThreads = 64;

  std::optional<std::uint64_t> enter(const std::string& what, std::chrono::milliseconds patience);
  void leave(const std::string& what, std::uint64_t generation);

  std::mutex mutex_;
  std::uint64_t generation_ = 0;
  const std::string* current_ = nullptr;
  Clock::time_point stuck_at_;
  std::map<std::string, Clock::time_point> avoided_until_;
  std::size_t stuck_threads_ = 0;
};

}  // namespace hostwalk::agent
