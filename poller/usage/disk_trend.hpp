#pragma once

#include <span>
#include <vector>

#include "model/file_system.hpp"

/// The time until a file system is full. docs/numbers.md states the rules for users.
///
/// It follows the room that is left, and not the space in use, because a ZFS dataset also fills up when its
/// neighbours grow.
namespace hostwalk::usage {

struct RoomAt {
  std::int64_t time_ms = 0;
  std::int64_t room_kib = 0;

  bool operator==(const RoomAt&) const = default;
};

/// The last time that much space was freed, as log rotation does. Growth up to that level is likely to end in
/// the same way.
struct Freeing {
  RoomAt before;
  std::int64_t freed_kib = 0;
  std::int64_t fastest_kib_per_day = 0;  ///< of the growth that led to it

  bool operator==(const Freeing&) const = default;
};

/// What is remembered of one file system.
struct DiskTrend {
  std::string mount;
  std::vector<RoomAt> polls;
  /// The most room in each of the last hours and days, which a sawtooth does not change. The last of each is
  /// still in progress.
  std::vector<RoomAt> hours, days;
  std::optional<Freeing> freeing;
  std::int64_t fastest_kib_per_day = 0;  ///< since then
  bool was_filling = false;              ///< at the last poll, it had less than a day left

  /// Takes a reading, and fills in `use`'s full_in_seconds and trend_polls.
  void follow(RoomAt now, FileSystemUse& use);

  bool operator==(const DiskTrend&) const = default;
};

/// A file system as it was read.
struct DiskReading {
  FileSystemUse use;
  OptionalInt room_kib;
};

/// Follows each file system, and forgets those that have been away for a day.
std::vector<FileSystemUse> follow_disks(std::vector<DiskTrend>& trends, std::span<const DiskReading> disks,
                                        std::int64_t time_ms);

}  // namespace hostwalk::usage
