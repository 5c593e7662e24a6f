#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "storage/write/writer.hpp"

namespace hostwalk::storage {

/// The thread that owns the Writer, behind a bounded queue; between writes, it packs and expires history.
/// Adding a poll never waits. While the disk is full or another program holds the lock, polls wait here;
/// those that do not fit are counted and become a gap.
class WriteQueue {
 public:
  static constexpr std::size_t kDefaultBytes = 128 << 20;

  /// `on_failure` is called, from the queue's thread, if writing can never resume.
  WriteQueue(Writer& writer, Retention retention, std::function<void()> on_failure,
             std::size_t most_bytes = kDefaultBytes);
  ~WriteQueue();

  void push(PollRecord record);

  void configure(const Retention& retention, Judge judge, Explain explain = {});

  /// From any thread. Runs `work` as Writer::change() does, after the polls that have been pushed and before
  /// those to come. It is tried again as they are. The future has any UsageError that it throws.
  std::future<void> change(std::function<void(Connection&)> work);

  /// From any thread. It is stored soon; after a crash, a destination may get its last things again.
  void save_cursor(const std::string& name, std::int64_t position);

  /// Why writing fails, if it does.
  std::string failure() const;

  /// Waits until all is written, for up to `patience`.
  void flush(std::chrono::milliseconds patience);

  /// Whether a working writer has fallen so far behind that new polls should wait a moment.
  bool is_behind() const;

  struct Counts {
    std::int64_t waiting = 0, lost = 0;
  };
  Counts counts() const;

  /// Writes what is left, trying for up to `patience`, and stops. Unless `tidy_for` is 0, it first finishes
  /// all packing that is due, and then expires for up to that long. Throws an Error if polls were lost.
  void finish(std::chrono::milliseconds patience, std::chrono::milliseconds tidy_for);

 private:
  struct Alerting {
    Judge judge;
    Explain explain;
  };

  struct Change {
    std::int64_t after_polls = 0;  ///< of all that were ever queued
    std::function<void(Connection&)> work;
    std::promise<void> done;
  };

  struct Gap {
    HostLabel host;
    UnixTime first = 0, last = 0;
    std::size_t polls = 0;
  };

  void run();
  std::vector<PollRecord> take_batch(std::chrono::steady_clock::time_point wait_until);
  bool write(const std::vector<PollRecord>& batch);
  bool keep_trying(const std::function<void()>& work);
  bool make_changes();
  static bool try_step(const std::function<bool()>& step);
  void pack_between_batches();
  bool tidy();
  void write_cursors();
  void enqueue(PollRecord record);
  void enqueue_gap(const Gap& gap);
  bool attempt(const std::function<void()>& work);

  Writer& writer_;
  std::function<void()> on_failure_;
  const std::size_t most_bytes_;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable written_;
  Retention retention_;
  std::shared_ptr<const Alerting> alerting_ = std::make_shared<const Alerting>();
  std::map<std::string, std::int64_t> cursors_;
  bool flushing_ = false;
  std::deque<PollRecord> waiting_;
  std::chrono::steady_clock::time_point waiting_since_;
  std::deque<Change> changes_;
  std::int64_t polls_taken_ = 0;  ///< from waiting_, ever
  std::size_t bytes_ = 0;         ///< of waiting_ and of the batch being written
  std::map<std::string, Gap> gaps_;
  Counts counts_;
  std::string failure_;  ///< why the last write failed, if it did
  bool broken_ = false;
  std::optional<std::chrono::steady_clock::time_point> give_up_at_;
  std::chrono::milliseconds tidy_for_{};
  std::thread thread_;
};

}  // namespace hostwalk::storage
