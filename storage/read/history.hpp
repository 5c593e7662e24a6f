#pragma once

#include "storage/sqlite/alert_rows.hpp"

namespace hostwalk::storage {

/// The polls from `since` to `until`, both included.
struct Window {
  UnixTime since = 0;
  UnixTime until = 253'402'300'799;
};

/// What a reader is after. It decides which parts of a slice are filled in, and which polls count: one that
/// found the agent's process table cached says nothing new about processes, but has fresh memory figures.
enum class Subject {
  processes,
  busy_processes,  ///< the same, but names that used no CPU may be left out, which is faster
  users,
  services,
  commands,       ///< with the names, which stand for the commands that have no series
  all_processes,  ///< in every dimension
  host,           ///< its memory and load
  numa_nodes,
  file_systems,
  overview,  ///< host and file_systems, and of busy_processes only the CPU
  everything,
  times
};

/// For one of kProcessDimensions.
Subject subject_of(Dimension dimension);

/// How a reader wants a window of one host's history.
struct Visit {
  Window window;
  Subject subject = Subject::processes;
  /// Whether polls from `first` to `last` may come as one slice. The more may, the less has to be read.
  std::function<bool(UnixTime first, UnixTime last)> may_join;
  std::function<void(const Slice&)> take;
  std::function<bool(LabelId)> wants_label;  ///< optional
  /// Optional. It is called now and then with a time: no further slice will have a poll before it.
  std::function<void(UnixTime)> reach;
  /// Optional. It gets the single polls in place of `take`, which is several times as fast.
  std::function<void(Poll&)> take_poll;
};

/// Reads a database as it was at one moment, without blocking its writer. Whatever it reads is verified, so
/// damage gives an Error that names it.
class History {
 public:
  explicit History(const std::string& path);
  /// Reads through the writer's connection, within its transaction. release() does nothing then.
  explicit History(Connection& borrowed) : db_(borrowed) {}

  const std::string& path() const { return db_.path(); }
  Connection& connection() { return db_; }

  /// Lets go of the moment, so that the writer can reuse its log while a slow reader is busy elsewhere. The
  /// next read sees the file as it is by then. It may be called from a Visit's functions.
  void release();

  /// By name.
  std::vector<Host> hosts();
  const std::string& label(LabelId id) { return labels_.of(db_, id); }
  std::vector<StoredEvent> events(Window window);
  /// Those of one host. The window is widened to hold the start and the end of each outage that it touches.
  std::vector<StoredEvent> events_around(const Host& host, Window window);
  /// The events with which the outage and the alerts began that had not ended before `time`.
  std::vector<StoredEvent> events_open_at(const Host& host, UnixTime time);
  /// For a poll that was not ok: the error with which its status began. Empty if that is not known.
  std::string reason_at(const Host& host, UnixTime time);
  std::vector<OpenAlert> open_alerts() { return read_open_alerts(db_); }
  std::vector<Silence> silences() { return read_silences(db_); }
  /// The time of the poll that was written first among those that are kept, in any resolution.
  OptionalInt first_poll();

  /// The starts of the UTC days in which the host may have history within the window, in order.
  std::vector<UnixTime> days(const Host& host, Window window);

  /// Visits one of those days, in slices as large as `may_join` allows.
  ///
  /// Where polls have expired, only their whole hour or day can be given, even if that reaches outside the
  /// window. The result is the coarsest resolution to which the visit had to be widened in that way.
  Resolution visit_day(const Host& host, UnixTime day, const Visit& visit);

  /// The latest poll; for processes, the latest that was a reading or a failure.
  std::optional<Slice> latest(const Host& host, Subject subject);

  /// The poll whose interval contains `time`, or the hour or day if that has expired.
  std::optional<Slice> at(const Host& host, UnixTime time, Subject subject);

 private:
  /// From this time on, no host has lost polls to expiry.
  UnixTime end_of_expired();
  std::optional<Slice> expired_hour_at(const Host& host, UnixTime time, Subject subject);
  std::optional<Slice> expired_day_at(const Host& host, UnixTime time, Subject subject);

  std::unique_ptr<Connection> own_db_;
  Connection& db_;
  Labels labels_;
  OptionalInt end_of_expired_;
};

}  // namespace hostwalk::storage
