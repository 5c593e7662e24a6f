#include "agent/linux/read_guard.hpp"

#include <utility>

namespace hostwalk::agent {

std::optional<std::uint64_t> ReadGuard::enter(const std::string& what, std::chrono::milliseconds patience) {
  const auto now = Clock::now();
  const std::scoped_lock lock(mutex_);
  if (const auto avoided = avoided_until_.find(what);
      avoided != avoided_until_.end() && now < avoided->second)
    return std::nullopt;
  current_ = &what;
  stuck_at_ = now + patience;
  return generation_;
}

void ReadGuard::leave(const std::string& what, std::uint64_t generation) {
  const std::scoped_lock lock(mutex_);
  if (generation == generation_) {
    current_ = nullptr;
    return;
  }
  --stuck_threads_;
  avoided_until_[what] = Clock::now() + std::chrono::minutes(1);
  throw Abandoned();
}

std::optional<std::string> ReadGuard::abandon_if_stuck(bool at_once) {
  const auto now = Clock::now();
  const std::scoped_lock lock(mutex_);
  if (current_ == nullptr || (!at_once && (now < stuck_at_ || stuck_threads_ >= kMostStuckThreads)))
    return std::nullopt;
  ++generation_;
  ++stuck_threads_;
  std::erase_if(avoided_until_, [&](const auto& avoided) { return avoided.second <= now; });
  avoided_until_[*current_] = Clock::time_point::max();
  return *std::exchange(current_, nullptr);
}

}  // namespace hostwalk::agent
