#include "storage/write_queue.hpp"

#include "common/log.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"

namespace hostwalk::storage {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A commit costs as much as dozens of polls, so they are gathered for a moment.
constexpr auto kGatherTime = 200ms;
constexpr std::size_t kBatchSize = 500;
constexpr auto kRetryTime = 500ms;

}  // namespace

WriteQueue::WriteQueue(Writer& writer, std::function<void()> on_failure, std::size_t most_bytes)
    : writer_(writer),
      on_failure_(std::move(on_failure)),
      most_bytes_(most_bytes),
      thread_([this] { run(); }) {}

WriteQueue::~WriteQueue() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    give_up_at_ = Clock::now();
  }
  wake_.notify_one();
  thread_.join();
}

void WriteQueue::push(PollRecord record) {
  const std::scoped_lock lock(mutex_);
  if (bytes_ > 0 && bytes_ + record.bytes() > most_bytes_) {
    if (gaps_.empty())
      log::error("the queue of unwritten polls is full; further polls are lost until writing resumes");
    Gap& gap = gaps_.try_emplace(record.host.name, Gap{record.host, record.time}).first->second;
    gap.last = record.time;
    ++gap.polls;
    ++counts_.lost;
    return;
  }
  if (const auto gap = gaps_.extract(record.host.name)) enqueue_gap(gap.mapped());
  enqueue(std::move(record));
  if (waiting_.size() <= 2 || waiting_.size() == kBatchSize) wake_.notify_one();
}

void WriteQueue::enqueue(PollRecord record) {
  bytes_ += record.bytes();
  ++counts_.waiting;
  waiting_.push_back(std::move(record));
}

void WriteQueue::enqueue_gap(const Gap& gap) {
  const std::string text =
      fmt::format("{} from {} on could not be stored", counted(gap.polls, "poll"), format_rfc3339(gap.first));
  enqueue(
      {.host = gap.host, .time = gap.last, .status = Status::lost, .error = text, .events = {{"gap", text}}});
}

bool WriteQueue::is_behind() const {
  const std::scoped_lock lock(mutex_);
  return failure_.empty() && bytes_ > most_bytes_ / 8;
}

WriteQueue::Counts WriteQueue::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

void WriteQueue::finish(std::chrono::milliseconds patience) {
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, gap] : std::exchange(gaps_, {})) enqueue_gap(gap);
    give_up_at_ = Clock::now() + patience;
  }
  wake_.notify_one();
  thread_.join();
  if (counts_.waiting > 0)
    throw Error("{} not stored: {}", counted(counts_.waiting + counts_.lost, "poll"), failure_);
  if (counts_.lost > 0)
    throw Error("{} not stored, as the queue was full; `hostwalk events` shows the gaps",
                counted(counts_.lost, "poll"));
}

std::vector<PollRecord> WriteQueue::take_batch() {
  std::unique_lock lock(mutex_);
  wake_.wait(lock, [&] { return give_up_at_ || !waiting_.empty(); });
  wake_.wait_for(lock, kGatherTime, [&] { return give_up_at_ || waiting_.size() >= kBatchSize; });
  const auto end = waiting_.begin() + static_cast<std::ptrdiff_t>(std::min(waiting_.size(), kBatchSize));
  std::vector<PollRecord> batch(std::make_move_iterator(waiting_.begin()), std::make_move_iterator(end));
  waiting_.erase(waiting_.begin(), end);
  return batch;
}

bool WriteQueue::attempt(const std::function<void()>& work) {
  std::string failure;
  bool broken = false;
  try {
    work();
  } catch (const SqliteError& error) {
    failure = error.what();
    broken = error.is_damage();
  } catch (const std::exception& error) {
    failure = error.what();
    broken = true;
  }
  const std::scoped_lock lock(mutex_);
  if (failure.empty() && !failure_.empty())
    log::info("writing resumes; {} waited and {} lost", counted(counts_.waiting, "poll"), counts_.lost);
  if (!failure.empty() && failure != failure_ && !broken)
    log::error("cannot write to {}; polling goes on, and polls wait in memory", failure);
  failure_ = failure;
  broken_ = broken;
  return failure.empty();
}

void WriteQueue::run() {
  for (auto batch = take_batch(); !batch.empty(); batch = take_batch()) {
    while (!attempt([&] { writer_.write(batch); })) {
      if (broken_) {
        on_failure_();
        return;
      }
      std::unique_lock lock(mutex_);
      if (give_up_at_ && Clock::now() >= *give_up_at_) return;
      lock.unlock();
      std::this_thread::sleep_for(kRetryTime);
    }
    std::size_t bytes = 0;
    for (const PollRecord& record : batch) bytes += record.bytes();
    const std::scoped_lock lock(mutex_);
    bytes_ -= bytes;
    counts_.waiting -= std::ssize(batch);
    counts_.written += std::ssize(batch);
  }
}

}  // namespace hostwalk::storage
