#include "agent/snapshot/worker.hpp"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <thread>

#include "common/log.hpp"

namespace hostwalk::agent {
namespace {

using namespace std::chrono_literals;

/// Later requests do not each wait again for a snapshot that is this late.
constexpr auto kLongestWait = 600ms;
/// Until then the last snapshot stands in, as an empty table would look like a host on which everything has
/// died.
constexpr auto kLongestStandIn = 1min;
/// A snapshot that takes this long may soon be late, and is made ahead of time.
constexpr auto kSlowSnapshot = 500ms;
/// Requests that follow each other more closely than this are taken to be one poll.
constexpr auto kShortestPollGap = 1s;

}  // namespace

/// Shared with the threads, as those that were left behind may outlive the Worker.
struct Worker::State : std::enable_shared_from_this<State> {
  std::shared_ptr<ReadGuard> guard;
  Job job;

  std::mutex mutex;
  std::condition_variable changed;
  Snapshot snapshot;
  Clock::time_point made_at;
  Clock::duration cost{};
  std::optional<Clock::time_point> wanted_since;
  std::optional<Clock::time_point> last_asked_at, last_poll_at, next_poll_at;
  bool stopping = false;
  bool stopped = false;

  void start_thread() {
    // Signals are for the thread that waits for SNMP requests.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    std::thread([self = shared_from_this()] {
      try {
        self->run();
      } catch (const ReadGuard::Abandoned&) {
        log::debug("a stuck read has come back");
      }
    }).detach();
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void run() {
    std::unique_lock lock(mutex);
    auto tend_at = Clock::now();
    while (!stopping) {
      const auto start = Clock::now();
      if (job.tend && start >= tend_at) {
        tend_at = start + job.tend_every;
        lock.unlock();
        job.tend();
        lock.lock();
      } else if (wanted_since || start >= head_start_at()) {
        if (start >= head_start_at()) next_poll_at.reset();
        lock.unlock();
        Snapshot made = job.make();
        lock.lock();
        snapshot = std::move(made);
        made_at = Clock::now();
        cost = made_at - start;
        wanted_since.reset();
        changed.notify_all();
      } else {
        changed.wait_until(lock, std::min(job.tend ? tend_at : start + 1h, head_start_at()));
      }
    }
    stopped = true;
    changed.notify_all();
  }

  /// When to start a snapshot for it to be ready just before the next poll.
  Clock::time_point head_start_at() const {
    return next_poll_at && cost > kSlowSnapshot ? *next_poll_at - cost - 200ms : Clock::time_point::max();
  }

  void note_request() {
    const auto now = Clock::now();
    const auto asked_before = std::exchange(last_asked_at, now);
    if (asked_before && now - *asked_before < kShortestPollGap) return;
    if (last_poll_at) next_poll_at = now + (now - *last_poll_at);
    last_poll_at = now;
    if (cost > kSlowSnapshot) changed.notify_all();
  }

  void want() {
    wanted_since = wanted_since.value_or(Clock::now());
    changed.notify_all();
  }
};

Worker::Worker(std::shared_ptr<ReadGuard> guard, Job job) : state_(std::make_shared<State>()) {
  state_->guard = std::move(guard);
  state_->job = std::move(job);
  state_->start_thread();
}

Worker::~Worker() {
  std::unique_lock lock(state_->mutex);
  state_->stopping = true;
  state_->changed.notify_all();
  while (!state_->changed.wait_for(lock, 50ms, [&] { return state_->stopped; }) &&
         !state_->guard->abandon_if_stuck(true)) {
  }
}

void Worker::prepare() {
  const std::scoped_lock lock(state_->mutex);
  state_->want();
}

Worker::Snapshot Worker::fresh(Clock::time_point deadline) {
  State& state = *state_;
  std::unique_lock lock(state.mutex);
  state.note_request();
  const auto fresh_for = std::clamp<Clock::duration>(4 * state.cost, state.job.fresh_for, 1s);
  if (state.snapshot && Clock::now() - state.made_at <= fresh_for) return state.snapshot;

  state.want();
  deadline = std::min(deadline, *state.wanted_since + kLongestWait);
  do {
    watch();
  } while (!state.changed.wait_until(lock, std::min(deadline, Clock::now() + 25ms), [&] {
    return !state.wanted_since;
  }) && Clock::now() < deadline);
  if (!state.wanted_since) return state.snapshot;
  log::warn_once("late", "a reading took too long to wait for, so the one before was served");
  return Clock::now() - *state.wanted_since < kLongestStandIn ? state.snapshot : nullptr;
}

void Worker::watch() {
  const auto stuck = state_->guard->abandon_if_stuck();
  if (!stuck) return;
  log::warn_once("stuck " + *stuck,
                 fmt::format("reading {} hangs; going on without it until it answers", *stuck));
  state_->start_thread();
}

}  // namespace hostwalk::agent
