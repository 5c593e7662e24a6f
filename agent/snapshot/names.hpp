#pragma once

#include <array>
#include <unordered_map>

#include "agent/snapshot/process.hpp"

namespace hostwalk::agent {

/// A row of HOSTWALK-MIB's table by name.
struct NameTotals {
  std::string name;
  std::int64_t count = 0;
  std::int64_t threads = 0;
  std::int64_t cpu_cs = 0;
  Figure cpu_percent_hundredths;
  std::int64_t rss_kib = 0;
  Figure pss_kib = 0;  ///< unknown if that of any process is
};

/// A CPU counter for each name, which never falls while the name is there. The names are bounded in number:
/// one without processes expires, or makes room, and what still does not fit goes under kOverflowName.
class NameAccounts {
 public:
  NameAccounts(std::size_t most_names, std::chrono::milliseconds expiry)
      : most_names_(most_names), expiry_cs_(expiry.count() / 10) {}

  void credit(const std::string& name, std::int64_t cpu_ns);

  /// Drops dead names. Call before a scan's CPU is credited.
  void expire();

  /// In the order of their index: by length, and then by bytes.
  std::vector<NameTotals> totals(const Processes& processes, std::int64_t time_cs);

 private:
  struct Account {
    std::int64_t cpu_ns = 0;
    std::array<std::int64_t, 2> cpu_ns_at_marks{};
    std::int64_t active_at_cs = 0;
    bool active = true;  ///< since the last totals; so nobody can have read its last CPU yet
    NameTotals totals;
  };

  Account& account(const std::string& name);

  std::size_t most_names_;
  std::int64_t expiry_cs_;
  std::unordered_map<std::string, Account> accounts_;
  std::int64_t last_time_cs_ = 0;
  std::optional<std::array<std::int64_t, 2>>
      marks_cs_;  ///< two earlier scans; percentages count from the older
};

}  // namespace hostwalk::agent
