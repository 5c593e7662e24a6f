#include "storage/write/write_queue.hpp"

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
constexpr auto kFirstTidy = 2s;
constexpr std::chrono::milliseconds kTidyEvery = 30s;
constexpr std::chrono::milliseconds kBetweenSteps = 5ms;

}  // namespace

WriteQueue::WriteQueue(Writer& writer, Retention retention, std::function<void()> on_failure,
                       std::size_t most_bytes)
    : writer_(writer),
      on_failure_(std::move(on_failure)),
      most_bytes_(most_bytes),
      retention_(retention),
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
  const bool was_empty = waiting_.empty();
  if (const auto gap = gaps_.extract(record.host.name)) enqueue_gap(gap.mapped());
  enqueue(std::move(record));
  if (was_empty || waiting_.size() == kBatchSize) wake_.notify_one();
}

void WriteQueue::enqueue(PollRecord record) {
  if (waiting_.empty()) waiting_since_ = Clock::now();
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

void WriteQueue::configure(const Retention& retention, Judge judge, Explain explain) {
  const std::scoped_lock lock(mutex_);
  retention_ = retention;
  alerting_ = std::make_shared<const Alerting>(Alerting{std::move(judge), std::move(explain)});
}

std::future<void> WriteQueue::change(std::function<void(Connection&)> work) {
  const std::scoped_lock lock(mutex_);
  changes_.push_back({polls_taken_ + std::ssize(waiting_), std::move(work)});
  wake_.notify_one();
  return changes_.back().done.get_future();
}

/// Those whose turn has come. Returns false if it had to give up.
bool WriteQueue::make_changes() {
  std::unique_lock lock(mutex_);
  while (!changes_.empty() && changes_.front().after_polls <= polls_taken_) {
    Change& next = changes_.front();
    lock.unlock();
    std::exception_ptr refusal;
    const bool is_done = keep_trying([&] {
      try {
        writer_.change(next.work);
      } catch (const UsageError&) {
        refusal = std::current_exception();
      }
    });
    if (!is_done) return false;
    refusal ? next.done.set_exception(refusal) : next.done.set_value();
    lock.lock();
    changes_.pop_front();
    written_.notify_all();
  }
  return true;
}

void WriteQueue::save_cursor(const std::string& name, std::int64_t position) {
  const std::scoped_lock lock(mutex_);
  cursors_[name] = position;
  wake_.notify_one();
}

void WriteQueue::write_cursors() {
  std::unique_lock lock(mutex_);
  auto cursors = std::exchange(cursors_, {});
  lock.unlock();
  if (cursors.empty() || attempt([&] { writer_.save_cursors(cursors); })) return;
  lock.lock();
  cursors_.merge(cursors);  // newer ones stay
}

std::string WriteQueue::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

void WriteQueue::flush(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  flushing_ = true;
  wake_.notify_one();
  written_.wait_for(lock, patience, [&] { return (counts_.waiting == 0 && changes_.empty()) || broken_; });
}

bool WriteQueue::is_behind() const {
  const std::scoped_lock lock(mutex_);
  return failure_.empty() && bytes_ > most_bytes_ / 3;
}

WriteQueue::Counts WriteQueue::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

void WriteQueue::finish(std::chrono::milliseconds patience, std::chrono::milliseconds tidy_for) {
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, gap] : std::exchange(gaps_, {})) enqueue_gap(gap);
    give_up_at_ = Clock::now() + patience;
    tidy_for_ = tidy_for;
  }
  wake_.notify_one();
  thread_.join();
  if (counts_.waiting > 0)
    throw Error("{} not stored: {}", counted(counts_.waiting + counts_.lost, "poll"), failure_);
  if (counts_.lost > 0)
    throw Error("{} not stored, as the queue was full; `hostwalk events` shows the gaps",
                counted(counts_.lost, "poll"));
}

std::vector<PollRecord> WriteQueue::take_batch(Clock::time_point wait_until) {
  std::unique_lock lock(mutex_);
  if (!wake_.wait_until(lock, wait_until, [&] {
        return give_up_at_ || !waiting_.empty() || !cursors_.empty() || !changes_.empty();
      }))
    return {};
  // Polls that came while the last batch was written or packed have been gathering since then.
  const auto gathered_at = (waiting_.empty() ? Clock::now() : waiting_since_) + kGatherTime;
  wake_.wait_until(lock, std::min(wait_until, gathered_at), [&] {
    return give_up_at_ || !changes_.empty() || (flushing_ && !waiting_.empty()) ||
           waiting_.size() >= kBatchSize;
  });
  auto count = static_cast<std::int64_t>(std::min(waiting_.size(), kBatchSize));
  if (!changes_.empty()) count = std::min(count, changes_.front().after_polls - polls_taken_);
  polls_taken_ += count;
  const auto end = waiting_.begin() + count;
  std::vector<PollRecord> batch(std::make_move_iterator(waiting_.begin()), std::make_move_iterator(end));
  waiting_.erase(waiting_.begin(), end);
  waiting_since_ = Clock::now();  // for any that are left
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

/// Returns false if it had to give up.
bool WriteQueue::keep_trying(const std::function<void()>& work) {
  while (!attempt(work)) {
    if (const std::scoped_lock lock(mutex_); broken_ || (give_up_at_ && Clock::now() >= *give_up_at_))
      return false;
    // Expiry may be what makes room.
    if (!tidy()) std::this_thread::sleep_for(kRetryTime);
  }
  return true;
}

bool WriteQueue::write(const std::vector<PollRecord>& batch) {
  const auto alerting = [&] {
    const std::scoped_lock lock(mutex_);
    return alerting_;
  }();
  if (!keep_trying([&] { writer_.write(batch, alerting->judge, alerting->explain); })) return false;
  std::size_t bytes = 0;
  for (const PollRecord& record : batch) bytes += record.bytes();
  const std::scoped_lock lock(mutex_);
  bytes_ -= bytes;
  counts_.waiting -= std::ssize(batch);

  written_.notify_all();
  return true;
}

/// One step of upkeep. Returns whether there may be more to do.
bool WriteQueue::try_step(const std::function<bool()>& step) {
  try {
    return step();
  } catch (const std::exception& error) {
    // A lock or a full disk is for the next write to report.
    const auto* const of_sqlite = dynamic_cast<const SqliteError*>(&error);
    log::write(of_sqlite == nullptr || of_sqlite->is_damage() ? log::Level::error : log::Level::debug,
               fmt::format("cannot pack or expire now: {}", error.what()));
    return false;
  }
}

/// Polls go first: packing stops when a batch is full, or when the waiting ones have been gathered long
/// enough.
void WriteQueue::pack_between_batches() {
  const auto end = Clock::now() + kGatherTime;
  const auto has_time = [&] {
    const std::scoped_lock lock(mutex_);
    return waiting_.size() < kBatchSize && !give_up_at_ && (waiting_.empty() || Clock::now() < end);
  };
  while (has_time() && try_step([&] { return writer_.pack_some(); })) {
  }
}

bool WriteQueue::tidy() {
  std::unique_lock lock(mutex_);
  const Retention retention = retention_;
  lock.unlock();
  return try_step([&] { return writer_.tidy(retention, unix_now()); });
}

void WriteQueue::run() {
  auto tidy_at = Clock::now() + kFirstTidy;
  while (true) {
    const std::vector<PollRecord> batch = take_batch(tidy_at);
    if ((!batch.empty() && !write(batch)) || !make_changes()) {
      if (broken_) on_failure_();
      return;
    }
    write_cursors();
    pack_between_batches();
    std::unique_lock lock(mutex_);
    const bool is_ending = give_up_at_.has_value();
    if (is_ending && waiting_.empty() && changes_.empty()) break;
    // A step between any two batches, unless they are piling up.
    if (is_ending || Clock::now() < tidy_at || waiting_.size() >= kBatchSize) continue;
    lock.unlock();
    tidy_at = Clock::now() + (tidy() ? kBetweenSteps : kTidyEvery);
  }
  write_cursors();
  if (tidy_for_.count() == 0) return;
  // A run from cron is the only chance for this, so it takes as long as it takes.
  while (try_step([&] { return writer_.pack_some() || writer_.finish_hours(unix_now()); })) {
  }
  for (const auto end = Clock::now() + tidy_for_; Clock::now() < end && tidy();) {
  }
}

}  // namespace hostwalk::storage
