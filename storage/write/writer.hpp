#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <span>

#include "storage/sqlite/alert_rows.hpp"
#include "storage/sqlite/database_file.hpp"
#include "storage/write/log_keeper.hpp"
#include "storage/write/name_table.hpp"
#include "storage/write/retention.hpp"

namespace hostwalk::storage {

/// What may be behind an alert that fires with a host's latest poll, as a text to follow the alert's own. The
/// connection shows that poll already.
using Explain = std::function<std::string(Connection&, const Host&, std::string_view topic)>;

/// The only read-write connection to a database. For one thread at a time.
class Writer {
 public:
  explicit Writer(const std::string& path) : file_(open_for_writing(path)), log_(file_.db) {}

  /// Each host's last counters, by its name.
  std::unordered_map<std::string, std::string> baselines();

  /// Stores all of the records, each with its host's counters, or else none of them.
  void write(std::span<const PollRecord> records, const Judge& judge = {}, const Explain& explain = {});

  /// Runs `work` in a transaction. It may change hosts, alerts and silences, as Roster does.
  void change(const std::function<void(Connection&)>& work);

  void save_cursors(const std::map<std::string, std::int64_t>& cursors);

  /// One short step of packing the hosts whose turn has come. Returns false if there was none. Each host has
  /// a turn every twelve polls, at a time of its own, so that the work is spread evenly, also at the turn of
  /// an hour.
  bool pack_some();

  /// One short step of finishing the hours that ended by `time`, whether or not their hosts' turns have come.
  /// Returns whether there may be more to do.
  bool finish_hours(UnixTime time);

  /// One short step of packing, finishing the hours of hosts that are no longer polled, or expiring. Returns
  /// whether there may be more to do.
  bool tidy(const Retention& retention, UnixTime now);

 private:
  /// What the file says about a host. It is read again after a rollback.
  struct HostState {
    Host row;
    Alerts alerts;
  };

  void transaction(const std::function<void()>& work);
  void write_one(const PollRecord& record, const Judge& judge, const Explain& explain);
  Poll poll_to_store(const PollRecord& record, Host& host);
  HostState& find_host(const std::string& name);
  void write_events(HostState& host, const PollRecord& record, const Judge& judge, const Explain& explain);
  std::string explanation(const Host& host, std::string_view topic, const Explain& explain);
  const std::vector<Silence>& silences();
  Connection& db() { return file_.db; }

  WritableDatabase file_;
  LogKeeper log_;
  std::unordered_map<std::string, HostState> hosts_;
  std::optional<std::vector<Silence>> silences_;  ///< read when they are needed
  NameTable names_;
  OptionalInt last_poll_id_;
  std::chrono::steady_clock::duration explaining_{};  ///< the time that it has taken in this write()
  std::deque<std::int64_t> packing_due_;              ///< hosts' ids, in the order in which their turns came
  std::unordered_map<std::int64_t, UnixTime> hour_in_progress_;  ///< of each of those hosts
};

}  // namespace hostwalk::storage
