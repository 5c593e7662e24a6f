#pragma once

#include <array>
#include <unordered_map>

#include "agent/snapshot/process.hpp"

namespace hostwalk::agent {

/// The figures of some running processes. One that is unknown for any of them is unknown for all.
struct Running {
  Running();
  explicit Running(const Process& process);

  Figures figures;  ///< as Process::figures() gives them
  std::int64_t threads = 0;
  OptionalInt pss_kib = 0;

  std::int64_t count() const { return figures[kCount].value_or(0); }
  void add(const Running& more);
};

/// The process that stands for a command.
struct Busiest {
  int pid = 0;
  std::shared_ptr<const Identity> identity;  ///< null if it ended unseen
  std::int64_t cpu_ns = 0, rss_kib = 0;      ///< the CPU is that of the last interval

  bool is_busier_than(const Busiest& other) const {
    return std::tie(cpu_ns, rss_kib) > std::tie(other.cpu_ns, other.rss_kib);
  }
};

/// A row of one of HOSTWALK-MIB's tables by name, user, service or command. Its figures include the counters.
struct AccountRow : Running {
  std::string label;
  std::uint32_t number = 0;  ///< new whenever a label gets a row, and so whenever its counters start from 0
  OptionalInt cpu_percent_hundredths;
  Busiest busiest;
};

/// The counters for each label of one dimension, which never fall while the label has its row.
///
/// The rows are limited in number. With too many labels, the least busy are added up under kOverflowName.
/// What is credited goes into a counter only when the rows are chosen, so each interval's use is in exactly
/// one row.
class Accounts {
 public:
  Accounts(Dimension dimension, std::size_t most_rows, std::chrono::milliseconds expiry)
      : dimension_(dimension), most_rows_(most_rows), expiry_cs_(expiry.count() / 10) {}

  /// In nanoseconds or in bytes.
  void credit(const std::string& label, std::size_t metric, std::int64_t amount);
  void offer_busiest(const std::string& label, const Busiest& process);

  /// Drops the labels whose last process ended long ago. Call before a scan's use is credited.
  void expire();

  /// Call for all running processes before end_interval().
  void add_running(const std::string& label, const Running& processes);
  /// For a figure that is not a sum over processes. For a counter, 0 says that it is known.
  void set_figure(const std::string& label, std::size_t metric, OptionalInt figure);

  /// The rows are in the order of their index: commands by their number, and others by length and then by
  /// bytes. `of_ended` are the figures of a label that has no process, which say what is known of those that
  /// exited.
  std::vector<AccountRow> end_interval(std::int64_t time_cs, const Running& of_ended = {});

 private:
  using Counters = std::array<std::int64_t, kMostMetrics>;
  struct Account {
    std::uint32_t number = 0;  ///< 0 unless it had a row at the end of the last interval
    Counters counters{};       ///< as in that row, in nanoseconds or bytes
    Counters credited{};       ///< since then
    std::array<std::int64_t, 2> cpu_ns_at_marks{};
    double recent_cores = 0;        ///< its highest effort, fading with time
    OptionalInt busy_at_cs;         ///< the end of the last interval in which it was busy
    std::int64_t active_at_cs = 0;  ///< when it last had a process or used something
    bool is_large = false;          ///< among the first in memory, swap or open files
    Running running;
    Busiest busiest;

    /// What was credited, as if it were all CPU.
    std::int64_t effort_ns() const;
  };
  using Map = std::unordered_map<std::string, Account>;

  void note_activity(std::int64_t time_cs);
  void mark_large();
  void keep_busiest(std::int64_t time_cs);
  void limit_labels_without_row();
  void move_to_overflow(const std::vector<Map::iterator>& entries);

  Dimension dimension_;
  std::size_t most_rows_;
  std::int64_t expiry_cs_;
  Map accounts_;
  std::uint32_t last_number_ = 0;
  OptionalInt last_time_cs_;
  /// The times of two earlier scans. Percentages count from the older.
  std::optional<std::array<std::int64_t, 2>> marks_cs_;
};

}  // namespace hostwalk::agent
