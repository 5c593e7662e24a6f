#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <set>
#include <string>

namespace hostwalk::agent {

/// A read of /proc, or of a network mount, can hang for good, and no signal ends it. All that can be done is
/// to leave that thread behind and carry on in another. The guard makes that safe: it knows when a thread is
/// inside such a call, and a thread that was left behind never runs the caller's code again.
class ReadGuard {
 public:
  /// Unwinds a thread that was left behind. Nothing but the top of that thread may catch it.
  struct Abandoned {};

  /// Runs `call`, which must touch nothing but its own copies and the calling thread's stack. Gives nothing,
  /// at once, while an earlier call for `what` is still stuck.
  template <typename Call>
  auto run(const std::string& what, Call call) -> std::optional<decltype(call())> {
    const auto generation = enter(what);
    if (!generation) return std::nullopt;
    auto result = call();
    leave(what, *generation);
    return result;
  }

  /// Leaves behind a call that has taken `limit` or longer, and returns what it was for. The caller then owns
  /// whatever that thread was working on.
  std::optional<std::string> abandon_if_stuck(std::chrono::milliseconds limit);

 private:
  /// Each one costs a thread.
  static constexpr std::size_t kMostStuck = 64;

  std::optional<std::uint64_t> enter(const std::string& what);
  void leave(const std::string& what, std::uint64_t generation);

  std::mutex mutex_;
  std::uint64_t generation_ = 0;
  const std::string* current_ = nullptr;
  std::chrono::steady_clock::time_point since_;
  std::set<std::string> stuck_;
};

}  // namespace hostwalk::agent
