#include "agent/linux/read_guard.hpp"

#include <utility>

namespace hostwalk::agent {

std::optional<std::uint64_t> ReadGuard::enter(const std::string& what) {
  const std::scoped_lock lock(mutex_);
  if (stuck_.contains(what)) return std::nullopt;
  current_ = &what;
  since_ = std::chrono::steady_clock::now();
  return generation_;
}

void ReadGuard::leave(const std::string& what, std::uint64_t generation) {
  const std::scoped_lock lock(mutex_);
  if (generation == generation_) {
    current_ = nullptr;
    return;
  }
  stuck_.erase(what);
  throw Abandoned();
}

std::optional<std::string> ReadGuard::abandon_if_stuck(std::chrono::milliseconds limit) {
  const std::scoped_lock lock(mutex_);
  const bool at_any_cost = limit.count() == 0;
  if (current_ == nullptr || std::chrono::steady_clock::now() - since_ < limit ||
      (stuck_.size() >= kMostStuck && !at_any_cost))
    return std::nullopt;
  ++generation_;
  return *stuck_.insert(*std::exchange(current_, nullptr)).first;
}

}  // namespace hostwalk::agent
