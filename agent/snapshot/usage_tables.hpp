#pragma once

#include "agent/settings.hpp"
#include "agent/snapshot/accounts.hpp"
#include "agent/snapshot/service_limits.hpp"

namespace hostwalk::agent {

/// The accounts by name, by user, by service and by command. Whatever is credited goes to all four, so the
/// sums of the first three agree.
class UsageTables {
 public:
  static constexpr std::size_t kMostCommands = 48;

  explicit UsageTables(const Settings& settings);

  void credit(const Owner& owner, std::size_t metric, std::int64_t amount);
  /// For a process that has ended, after its use is credited.
  void offer_busiest(const Owner& owner, const Busiest& process);

  /// Call before a scan's use is credited.
  void expire();

  /// `before` and `now` are the last scan and this one. For `of_ended`, see Accounts::end_interval().
  ByDimension<std::vector<AccountRow>> end_interval(const Processes& before, const Processes& now,
                                                    std::int64_t time_cs,
                                                    const std::map<std::string, ServiceLimit>& limits,
                                                    const Running& of_ended);

 private:
  const std::string& label_of(const Owner& owner, Dimension dimension);

  ByDimension<std::optional<Accounts>> accounts_;
  std::map<Owner, std::string> command_labels_;  ///< which take a while to make
};

}  // namespace hostwalk::agent
