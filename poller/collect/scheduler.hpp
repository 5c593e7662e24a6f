#pragma once

#include <boost/asio/steady_timer.hpp>
#include <list>
#include <unordered_map>

#include "poller/collect/lag_watch.hpp"
#include "poller/collect/round_log.hpp"
#include "poller/collect/schedule.hpp"
#include "poller/config/targets.hpp"
#include "poller/snmp/session.hpp"

namespace hostwalk::collect {

/// Polls each host when it is due, with a ceiling on the polls under way. All on one Asio thread.
class Scheduler {
 public:
  struct Outlet {
    std::function<void(PollRecord)> store;
    std::function<bool()> is_behind;  ///< new polls wait while this holds
    std::function<void()> finished;   ///< every host has had its `count` polls
    /// Gets a text for the operator, and how long that holds unless it is said again.
    std::function<void(const std::string&, Millis)> falls_behind;
  };

  /// Without a `count` it runs for ever. `baselines` are the stored ones, by host name.
  Scheduler(snmp::Network& network, Outlet outlet, std::optional<std::int64_t> count,
            std::unordered_map<std::string, std::string> baselines);
  Scheduler(const Scheduler&) = delete;
  ~Scheduler();

  /// Starts, or changes what is polled. A host that stays keeps its counters and its phase.
  void configure(const std::vector<config::Target>& targets, config::PollSettings settings);

  /// Whether every host's last poll was ok.
  bool all_ok() const;

  /// Starts no more polls, and drops those under way.
  void stop();

  /// For any thread.
  struct Counts {
    std::atomic<std::int64_t> rounds = 0;
    std::atomic<std::int64_t> polls = 0;
    std::atomic<std::int64_t> late_polls = 0;
    std::atomic<std::int64_t> lateness_ms =
        0;  ///< the longest that a poll of the rounds that ended last waited for its turn
  };
  const Counts& counts() const { return counts_; }

 private:
  struct Host;

  void plan(const std::shared_ptr<Host>& host, std::size_t hosts, Millis now, Millis wall_clock);
  void start_due_polls();
  void advance_rounds(Millis now);
  void start(const std::shared_ptr<Host>& host, Millis due);
  void complete(const std::shared_ptr<Host>& host, PollRecord record);
  void finish_rounds(std::int64_t last);

  snmp::Network& network_;
  Outlet outlet_;
  std::optional<std::int64_t> count_;
  std::unordered_map<std::string, std::string> baselines_;
  std::shared_ptr<const config::PollSettings> settings_;

  std::unordered_map<std::string, std::shared_ptr<Host>> hosts_;
  std::multimap<Millis, std::shared_ptr<Host>> due_;
  std::list<Host*> recently_started_;  ///< polls under way that began only just now, oldest first
  std::size_t most_recently_started_ = 0;
  std::size_t running_ = 0;
  boost::asio::steady_timer timer_;
  std::optional<Millis> timer_set_for_;

  bool stopped_ = false;
  RoundLog log_;
  LagWatch lag_;
  std::int64_t round_ = 1;  ///< a daemon's: the interval whose polls are starting now
  Millis round_ends_{};
  Counts counts_;
};

}  // namespace hostwalk::collect
