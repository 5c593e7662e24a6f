#pragma once

#include "agent/linux/files.hpp"

/// The files of one process.
namespace hostwalk::agent {

inline constexpr std::int64_t kNsPerCs = 10'000'000;

/// /proc/PID/stat without the name.
struct ProcessStat {
  char state = 'S';
  bool is_kernel_thread = false;
  bool is_exiting = false;  ///< its first thread has begun to exit, or is a zombie
  int parent = 0;
  int threads = 1;
  std::int64_t start_cs = 0;
  std::int64_t cpu_ns = 0;
  std::int64_t children_ns = 0;  ///< of the children that it has waited for
  std::int64_t rss_kib = 0;

  /// A zombie with threads is a live process whose first thread has ended.
  bool is_dead() const { return (state == 'Z' || state == 'X') && threads <= 1; }
};

struct NamedStat {
  std::string_view name;
  ProcessStat stat;
};

/// The name may hold anything, also ") " and a newline.
std::optional<NamedStat> parse_stat(std::string_view text);

struct UserIds {
  OptionalInt real, effective;
};

/// From /proc/PID/status.
UserIds parse_user_ids(std::string_view status);

/// From /proc/PID/statm. Newer kernels count resident pages on each CPU. They add those counts up for statm,
/// but give only an estimate in stat, which can be a tenth too low for a small process.
OptionalInt parse_rss_kib(std::string_view statm);

/// What went to and from the disks, in bytes.
struct DiskIo {
  std::int64_t read = 0;
  /// The kernel counts a page when it is changed, and takes it off again if it is deleted before it is
  /// written.
  std::int64_t written = 0, cancelled = 0;
};

/// From /proc/PID/io.
std::optional<DiskIo> parse_io(std::string_view io);

/// A thread's times from its schedstat, in nanoseconds.
struct SchedulerTimes {
  OptionalInt running_ns, waiting_ns;
};
SchedulerTimes parse_schedstat(std::string_view schedstat);

/// The process's CPU clock, which costs a sixth of reading stat. Nothing if it is gone.
OptionalInt read_cpu_clock_ns(int pid);

}  // namespace hostwalk::agent
