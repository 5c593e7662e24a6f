#pragma once

#include <chrono>

#include "storage/sqlite/sqlite.hpp"

namespace hostwalk::storage {

/// Keeps SQLite's write-ahead log small.
///
/// SQLite can start the log afresh only at a moment when no reader uses it. Readers that always overlap, as
/// those of a web page can, never leave such a moment. So when the log has grown large, the writer pauses
/// until the readers that began before have ended. Those that begin meanwhile do not need the log.
class LogKeeper {
 public:
  explicit LogKeeper(Connection& db);
  LogKeeper(const LogKeeper&) = delete;
  /// Leaves everything in the main file, unless a reader is in the way.
  ~LogKeeper();

  void after_commit();

 private:
  Connection& db_;
  std::int64_t page_bytes_;
  std::int64_t pages_in_log_ = 0;
  std::chrono::steady_clock::time_point next_pause_;
};

}  // namespace hostwalk::storage
