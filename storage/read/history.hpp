#pragma once

#include <functional>
#include <unordered_map>

#include "model/slice.hpp"
#include "storage/sqlite/sqlite.hpp"

namespace hostwalk::storage {

/// A host as of its latest poll.
struct Host {
  std::int64_t id = 0;
  HostLabel label;
  UnixTime last_poll = 0;
  Status status = Status::ok;
  std::string error;
  OptionalInt uptime_seconds, cpus, processes;
  std::string system, source, mem_measure;
  std::int64_t hour_id = 0;

  /// The seconds after which a silence means that the host was not being polled. Cron does not tell its
  /// interval.
  std::int64_t longest_usual_gap() const { return std::max<std::int64_t>(900, 3 * label.interval_ms / 1000); }
};

struct StoredEvent {
  UnixTime time = 0;
  std::int64_t host_id = 0;
  Event event;
};

struct OpenAlert {
  std::int64_t host_id = 0;
  std::string name;
  UnixTime since = 0;
  std::string text;  ///< of the event with which it fired, while that is kept
};

/// The polls from `since` to `until`, both included.
struct Window {
  UnixTime since = 0;
  UnixTime until = 253'402'300'799;
};

/// What a reader is after. A poll that found a cached process table still has fresh memory figures.
enum class Subject {
  processes,
  memory,
  /// As `processes`, but a single poll may lack the names that used no CPU, and its total memory and count
  /// then mean nothing. That spares reading the hour before it.
  busy_processes,
};

/// Reads a database as it was at one moment, without ever blocking its writer.
class History {
 public:
  explicit History(const std::string& path);

  const std::string& path() const { return db_.path(); }
  Connection& connection() { return db_; }

  /// By name.
  std::vector<Host> hosts();
  const std::string& name(NameId id);
  std::vector<StoredEvent> events(Window window);
  std::vector<OpenAlert> open_alerts();
  /// The first to be written of those that are kept, in any resolution. It costs no search.
  OptionalInt first_poll();
  std::optional<MemoryDetail> memory_detail(std::int64_t poll_id);

  /// Whether polls from `first` to `last` may be given as one slice.
  using MayJoin = std::function<bool(UnixTime first, UnixTime last)>;

  /// Visits all of the host's history in the window, in slices as coarse as `may_join` allows. Where the
  /// finer ones have expired, a slice is coarser, and may reach outside the window; the coarsest such
  /// resolution is returned.
  Resolution visit(const Host& host, Window window, Subject subject, const MayJoin& may_join,
                   const std::function<void(const Slice&)>& visit_slice);

  /// The latest poll; for processes, the latest that was a reading or a failure.
  std::optional<Slice> latest(const Host& host, Subject subject);

  /// The poll whose interval contains `time`, or the hour or day if that has expired.
  std::optional<Slice> at(const Host& host, UnixTime time, Subject subject);

 private:
  struct Visit;
  void visit_polls(std::int64_t hour_id, Visit& visit);
  std::optional<Poll> poll_from(const Host& host, UnixTime time, Subject subject);
  std::optional<Poll> poll_until(const Host& host, UnixTime time, Subject subject);
  Slice slice_of(const Poll& wanted, Subject subject);

  Connection db_;
  std::unordered_map<NameId, std::string> names_;
};

}  // namespace hostwalk::storage
