#pragma once

#include <set>

#include "poller/collect/host_figures.hpp"
#include "poller/collect/name_table.hpp"
#include "poller/collect/process_names.hpp"
#include "poller/collect/stock_commands.hpp"
#include "poller/config/settings.hpp"
#include "poller/usage/tracker.hpp"

namespace hostwalk::collect {

/// Polls one host: reads what its agent offers, and turns that into a record for the store.
class HostPoller {
 public:
  /// `baseline` is what the last stored poll left, if there was one.
  HostPoller(snmp::Channel& channel, HostLabel label, std::string_view baseline);

  snmp::Task<PollRecord> poll(const config::PollSettings& settings);

  /// After the configuration was read again.
  void reconfigure(HostLabel label);

  // What the last poll found.
  const std::optional<Facts>& facts() const { return facts_; }
  const std::optional<std::string>& agent_version() const { return agent_version_; }
  const AgentOffer& agent_offer() const { return offer_; }
  /// For the constructor of a successor. A poll changes it only as it ends, so one that is dropped loses
  /// nothing.
  const std::string& baseline() const { return packed_baseline_; }

 private:
  snmp::Task<bool> read_clocks();
  /// Returns the failure, if it leaves us without knowing what kind of host this is.
  snmp::Task<std::optional<snmp::Failure>> refresh_facts(bool by_name);
  snmp::Task<usage::UsageByName> read_by_process(const config::PollSettings& settings,
                                                 std::optional<usage::HostTicks> host_ticks);
  snmp::Task<usage::UsageByName> read_by_name(const config::PollSettings& settings);
  snmp::Task<> add_memory(HostReading host, OptionalInt elapsed_cs, bool was_paused);
  void add_load(const HostReading& host, OptionalInt elapsed_cs);
  snmp::Task<> add_file_systems(bool from_our_agent, const config::PollSettings& settings);
  PollRecord take_record() { return std::move(*std::exchange(record_, nullptr)); }
  void put_counters_away();
  void remember_request_size();
  void keep_failure(const config::PollSettings& settings);
  bool was_paused(const config::PollSettings& settings) const;
  void say_once(std::string_view topic, std::string_view message);
  PollRecord unanswered(const snmp::Failure& failure, const config::PollSettings& settings);

  snmp::Channel& channel_;
  snmp::Client client_;
  HostLabel label_;
  usage::Tracker tracker_;
  usage::RequestSize request_size_;
  usage::ActivityCounters activity_;
  usage::CpuCounters cpu_;
  std::vector<usage::DiskTrend> disks_;
  ProcessNames names_;
  StockCommands commands_;

  usage::Clocks clocks_;
  std::chrono::milliseconds away_at_greeting_{};
  std::optional<std::string> agent_version_;  ///< if our agent is there
  AgentOffer offer_;
  std::size_t usual_names_ = 0;  ///< the rows of its table by name at the last poll
  std::optional<Facts> facts_;
  std::int64_t facts_due_ms_ = 0;
  int failed_polls_ = 0;
  std::set<std::string_view> said_;

  /// Between polls, the counters of the last reading are only here, where they take a third of the room.
  std::string packed_baseline_;
  std::unique_ptr<PollRecord> record_;  ///< of the poll under way
};

}  // namespace hostwalk::collect
