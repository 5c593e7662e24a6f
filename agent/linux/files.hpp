#pragma once

#include <map>
#include <memory>
#include <vector>

#include "agent/linux/read_guard.hpp"
#include "common/file.hpp"
#include "common/optional_int.hpp"

namespace hostwalk::agent {

/// Reads under /proc or /sys, or under a folder that stands in for one, through a guard.
class Root {
 public:
  static constexpr std::size_t kLargestFile = 16 << 20;

  Root(std::string path, std::shared_ptr<ReadGuard> guard);

  /// The error is EAGAIN while a read of that file is stuck.
  FileContent read(const std::string& name, std::size_t most = kLargestFile,
                   std::chrono::milliseconds patience = ReadGuard::kUsualPatience) const;

  /// For a file that every host has: if it cannot be read, the log says so once, and what is then absent.
  std::optional<std::string> read_expected(const std::string& name, std::string_view needed_for) const;

  /// The numbers N of a folder's entries that are called `prefix`N, in order; nothing if it cannot be read.
  std::optional<std::vector<int>> list_numbered(const std::string& folder, std::string_view prefix) const;

  /// The names of a folder's entries, in no order; nothing if it cannot be read.
  std::optional<std::vector<std::string>> list(const std::string& folder) const;

  /// As stat() gives it.
  OptionalInt size_of(const std::string& name) const;
  bool exists(const std::string& name) const;

  /// Whether this is the /proc of our own PID namespace, so that its PIDs mean the same to system calls.
  bool is_own_proc() const;

  const std::string& path() const { return path_; }
  ReadGuard& guard() const { return *guard_; }

 private:
  std::string path_;
  Descriptor folder_;
  std::shared_ptr<ReadGuard> guard_;
};

/// The lines "Key: 123 kB" or "key 123" of a file such as meminfo or vmstat.
class KeyedFigures {
 public:
  /// The key is word number `key_word`, from 0, and the figure is the last number on the line.
  explicit KeyedFigures(std::string_view text, std::size_t key_word = 0);

  OptionalInt operator[](std::string_view key) const;

 private:
  std::map<std::string, std::int64_t, std::less<>> figures_;
};

/// A count or a size from the kernel: never negative, and small enough to add up.
OptionalInt parse_figure(std::string_view text);

std::int64_t page_kib();

}  // namespace hostwalk::agent
