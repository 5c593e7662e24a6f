#include "storage/write/log_keeper.hpp"

#include <sqlite3.h>

namespace hostwalk::storage {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t kCopyAtBytes = 12 << 20;
constexpr std::int64_t kPauseAtBytes = 20 << 20;
constexpr auto kLongestPause = 5s;
/// A reader that outlasts a pause may stay for hours, and must not cost a pause at each write.
constexpr auto kAfterUselessPause = 60s;

}  // namespace

LogKeeper::LogKeeper(Connection& db) : db_(db), page_bytes_(*db.optional_int("PRAGMA page_size")) {
  db.run("PRAGMA journal_size_limit = 33554432");
  // This replaces SQLite's own checkpoints.
  sqlite3_wal_hook(
      db.handle(),
      [](void* pages_in_log, sqlite3*, const char*, int pages) {
        *static_cast<std::int64_t*>(pages_in_log) = pages;
        return SQLITE_OK;
      },
      &pages_in_log_);
}

LogKeeper::~LogKeeper() {
  sqlite3_wal_hook(db_.handle(), nullptr, nullptr);
  db_.checkpoint(SQLITE_CHECKPOINT_TRUNCATE, 0ms);
}

void LogKeeper::after_commit() {
  const std::int64_t bytes = std::exchange(pages_in_log_, 0) * page_bytes_;
  if (bytes < kCopyAtBytes) return;
  if (bytes < kPauseAtBytes || std::chrono::steady_clock::now() < next_pause_) {
    db_.checkpoint(SQLITE_CHECKPOINT_PASSIVE, 0ms);
  } else if (!db_.checkpoint(SQLITE_CHECKPOINT_RESTART, kLongestPause)) {
    next_pause_ = std::chrono::steady_clock::now() + kAfterUselessPause;
  }
}

}  // namespace hostwalk::storage
