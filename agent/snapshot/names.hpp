#pragma once

#include <array>
#include <unordered_map>

#include "agent/snapshot/process.hpp"

namespace hostwalk::agent {

/// A row of HOSTWALK-MIB's table by name.
struct NameTotals {
  std::string name;
  Figures figures = zeros();  ///< in the order of kProcessMetrics
  std::int64_t threads = 0;
  OptionalInt cpu_percent_hundredths;
  OptionalInt pss_kib = 0;  ///< unknown if that of any process is

  std::int64_t count() const { return figures[kCount].value_or(0); }
  /// Adds the gauges of more processes. One that is unknown for any of them is unknown for the name.
  void add(const Figures& gauges, std::int64_t more_threads, OptionalInt more_pss_kib);
};

/// A CPU counter for each name, which never falls while the name has its row.
///
/// The rows are limited in number. With too many names, the least busy are added up under kOverflowName.
/// CPU goes into a counter only when the rows are chosen, so each interval's CPU is in exactly one row.
class NameAccounts {
 public:
  NameAccounts(std::size_t most_names, std::chrono::milliseconds expiry)
      : most_names_(most_names), expiry_cs_(expiry.count() / 10) {}

  void credit(const std::string& name, std::int64_t cpu_ns);

  /// Drops the names whose last process ended long ago. Call before a scan's CPU is credited.
  void expire();

  /// Ends an interval. The rows are in the order of their index: by length, and then by bytes.
  std::vector<NameTotals> totals(const Processes& processes, std::int64_t time_cs);

 private:
  struct Account {
    bool has_row = false;         ///< in the last totals
    std::int64_t counter_ns = 0;  ///< as in the last totals
    std::int64_t new_cpu_ns = 0;  ///< credited since then
    std::array<std::int64_t, 2> counter_ns_at_marks{};
    double recent_cores = 0;        ///< its highest use of CPU, fading with time
    OptionalInt busy_at_cs;         ///< the end of the last interval in which it was busy
    std::int64_t active_at_cs = 0;  ///< when it last had a process or used CPU
    NameTotals totals;
  };
  using Accounts = std::unordered_map<std::string, Account>;

  void note_activity(std::int64_t time_cs);
  void keep_busiest(std::int64_t time_cs);
  void limit_names_without_row();
  void move_to_overflow(const std::vector<Accounts::iterator>& entries);

  std::size_t most_names_;
  std::int64_t expiry_cs_;
  Accounts accounts_;
  OptionalInt last_time_cs_;
  /// The times of two earlier scans. Percentages count from the older.
  std::optional<std::array<std::int64_t, 2>> marks_cs_;
};

}  // namespace hostwalk::agent
