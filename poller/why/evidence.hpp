#pragma once

#include "model/attribution.hpp"
#include "model/slice.hpp"
#include "poller/why/episodes.hpp"

/// What the rules of `why` look at: a few figures of one host, around the time that was asked about.
namespace hostwalk::why {

// The rules' limits. CPU is in percent of a core; the others are percentages of the whole.
inline constexpr Rule kCpuRule{.rise = 25, .factor = 2};
inline constexpr Rule kWaitRule{.rise = 10};  ///< I/O wait, steal and throttling
inline constexpr Rule kIoPressureRule{.rise = 20};
inline constexpr double kSaturatedPercent = 90;
inline constexpr double kShortOfMemoryPercent = 90;
inline constexpr double kMemoryPressurePercent = 10;
inline constexpr double kSwappingKibPerSecond = 1024;
inline constexpr double kNearlyFullPercent = 90;
inline constexpr double kFullPercent = 99;

// Places in kHostMetrics.
inline constexpr std::size_t kIoWait = host_metric_index("iowait_percent");
inline constexpr std::size_t kIoPressure = host_metric_index("pressure_io_percent");
inline constexpr std::size_t kSteal = host_metric_index("steal_percent");
inline constexpr std::size_t kMemoryPressure = host_metric_index("pressure_some");
inline constexpr std::size_t kSwapUsed = host_metric_index("swap_used_kib");
inline constexpr std::size_t kSwapIn = host_metric_index("swap_in_kib_per_second");
inline constexpr std::size_t kSwapOut = host_metric_index("swap_out_kib_per_second");

/// A command, name, service or user that may be behind something.
struct Suspect {
  Dimension dimension = kByName;
  LabelId label = 0;
  Attribution who;  ///< a service or a user has only that part
  Trace cpu, io, throttled;

  const std::string& title() const {
    return dimension == kByService ? who.service : dimension == kByUser ? who.user : who.command;
  }
};

struct DiskPoint {
  UnixTime since = 0, until = 0;
  FileSystemUse use;
};

struct Disk {
  LabelId label = 0;
  std::string mount;
  std::vector<DiskPoint> points;
};

struct Evidence {
  /// The polls that were asked about.
  UnixTime since = 0, until = 0;
  bool is_moment = false;  ///< and not a window
  std::int64_t interval_seconds = 60;
  OptionalInt cpus;
  /// The agent cannot tell cache from memory in use, so its being nearly full says nothing by itself.
  bool memory_may_be_cache = false;

  Trace busy;  ///< all CPUs together, where 100 is one core
  Trace iowait, io_pressure, steal, memory_used, memory_pressure;
  Trace swapping;  ///< KiB a second
  std::vector<Suspect> suspects;
  std::vector<Disk> disks;

  /// Picks what is high enough in the sum of the polls that were asked about to be worth following. Returns
  /// false if nothing is, so that no rule can find anything.
  bool pick_from(const Slice& asked, const LabelText& text_of);
  /// Sorted.
  std::vector<LabelId> labels() const;

  /// These add to the traces, and are called in the order of time.
  void add(const Poll& poll);
  void add(const Slice& expired);

 private:
  /// Returns the time that the polls stand for; nothing if they lie before those that have been added.
  std::optional<Point> move_on(UnixTime first_poll, UnixTime last_poll);

  UnixTime last_poll_ = 0;
  OptionalInt last_swap_used_kib_;
};

}  // namespace hostwalk::why
