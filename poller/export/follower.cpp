#include "poller/export/follower.hpp"

#include <utility>

#include "common/log.hpp"

namespace hostwalk::exports {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

Follower::Follower(std::unique_ptr<Shipment> shipment, std::chrono::milliseconds longest_backoff)
    : shipment_(std::move(shipment)), longest_backoff_(longest_backoff), thread_([this] { run(); }) {}

Follower::~Follower() {
  {
    const std::scoped_lock lock(mutex_);
    cancelled_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Follower::hurry(Clock::time_point deadline) {
  const std::scoped_lock lock(mutex_);
  shipment_->stop_waiting();
  deadline_ = deadline;
  changed_.notify_all();
}

void Follower::await_end(Clock::time_point limit) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, limit, [&] { return ended_; });
  if (!all_sent_)
    log::warning("not all was sent to {}; the next run sends the rest", shipment_->destination());
}

void Follower::run() {
  constexpr std::chrono::milliseconds kLookEvery = 250ms;
  std::chrono::milliseconds pause = kLookEvery;
  std::string failure;
  std::unique_lock lock(mutex_);
  while (!cancelled_ && !all_sent_ && !(deadline_ && Clock::now() >= *deadline_)) {
    const auto deadline = deadline_;
    const Clock::time_point start = Clock::now();
    bool shipped = false;
    lock.unlock();
    try {
      shipped = shipment_->ship_next(cancelled_);
      if (!std::exchange(failure, {}).empty())
        log::info("sending to {} works again", shipment_->destination());
      pause = kLookEvery;
    } catch (const std::exception& error) {
      if (std::exchange(failure, error.what()) != error.what() && !cancelled_)
        log::warning("cannot send to {}: {}; trying again", shipment_->destination(), failure);
      pause = std::min(2 * pause, longest_backoff_);
    }
    lock.lock();
    all_sent_ = deadline && !shipped && failure.empty();
    if (!shipped && !all_sent_) {
      changed_.wait_until(lock, std::min(start + pause, deadline.value_or(start + pause)),
                          [&] { return cancelled_ || deadline_ != deadline; });
    }
  }
  ended_ = true;
  changed_.notify_all();
}

}  // namespace hostwalk::exports
