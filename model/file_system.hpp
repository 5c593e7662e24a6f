#pragma once

#include <string>

#include "model/metrics.hpp"

namespace hostwalk {

struct Slice;
struct Usage;

/// How many polls it takes to say whether a file system grows steadily.
inline constexpr std::int64_t kPollsForTrend = 10;

/// A file system at one poll. Percentages are in hundredths.
struct FileSystemUse {
  std::string mount;  ///< valid UTF-8
  OptionalInt total_kib, used_kib;
  /// As `df` gives it where the agent tells what is reserved for root, and otherwise used_kib of total_kib.
  OptionalInt used_percent;
  OptionalInt inodes_used_percent;
  OptionalInt full_in_seconds;   ///< unknown unless it grows steadily
  std::int64_t trend_polls = 1;  ///< how many polls were there to judge that by, up to kPollsForTrend

  /// Over several polls, each figure is the worst that it was. `mount` is left for the caller.
  static FileSystemUse of(const Usage& usage);
  /// These two are in the order of kFileSystemMetrics.
  static FileSystemUse of(const Figures& figures);
  Figures figures() const;

  bool operator==(const FileSystemUse&) const = default;
};

/// Whether a mount point is one that systems keep for devices, the kernel's interfaces, read-only images,
/// containers' layers or removable media. It is for agents that do not tell a file system's kind.
bool is_pseudo_or_removable(std::string_view mount);

/// The series with the highest used_percent, or null.
const Usage* fullest_file_system(const Slice& slice);

}  // namespace hostwalk
