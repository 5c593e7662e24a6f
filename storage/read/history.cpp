#include "storage/read/history.hpp"

#include "common/text.hpp"
#include "storage/sqlite/database_file.hpp"
#include "storage/sqlite/memory_columns.hpp"
#include "storage/sqlite/periods.hpp"
#include "storage/sqlite/polls.hpp"

namespace hostwalk::storage {
namespace {

/// Polls with this `listed` are passed over.
int passed_over(Subject subject) {
  return subject == Subject::memory ? -1 : static_cast<int>(Listed::as_before);
}

std::optional<Poll> first_row(Statement row) {
  return row.step() ? std::optional(read_poll(row)) : std::nullopt;
}

}  // namespace

struct History::Visit {
  Connection& db;
  Window window;
  Subject subject;
  const MayJoin& may_join;
  const std::function<void(const Slice&)>& visit_slice;
  Resolution widened = Resolution::poll;

  /// Visits the period as one slice if it may or must be. Returns false if its parts are needed instead.
  bool take_whole(Period& period) {
    const Slice& slice = period.slice;
    if (slice.last_poll < window.since || slice.first_poll > window.until) return true;
    const bool fits = slice.first_poll >= window.since && slice.last_poll <= window.until &&
                      may_join(slice.first_poll, slice.last_poll);
    if (!fits && period.has_detail) return false;
    if (!fits) widened = std::max(widened, slice.resolution);
    if (subject != Subject::memory) read_usage(db, period);
    visit_slice(slice);
    return true;
  }
};

History::History(const std::string& path) : db_(open_for_reading(path)) { db_.run("BEGIN"); }

std::vector<Host> History::hosts() {
  std::vector<Host> found;
  Statement row = db_.query(
      R"(SELECT id, name, address, tags, interval_ms, last_poll, status, error, uptime_seconds, cpus,
                                      processes, system, source, mem_measure, hour_id FROM hosts ORDER BY name)");
  const auto read_tags = [&] {
    const std::string joined = row.text();
    const auto tags = split(joined, ",");
    return std::vector<std::string>(tags.begin(), tags.end());
  };
  while (row.step()) {
    found.push_back({row.number(),
                     {row.text(), row.text(), read_tags(), row.number()},
                     row.number(),
                     static_cast<Status>(row.number()),
                     row.text(),
                     row.optional_int(),
                     row.optional_int(),
                     row.optional_int(),
                     row.text(),
                     row.text(),
                     row.text(),
                     row.number()});
  }
  return found;
}

const std::string& History::name(NameId id) { return look_up_name(db_, id, names_); }

std::vector<StoredEvent> History::events(Window window) {
  std::vector<StoredEvent> found;
  Statement row = db_.query(
      "SELECT time, host_id, kind, text, alert FROM events WHERE time BETWEEN ? AND ? ORDER BY time, id",
      window.since, window.until);
  while (row.step()) found.push_back({row.number(), row.number(), {row.text(), row.text(), row.text()}});
  return found;
}

OptionalInt History::first_poll() {
  return db_.optional_int(
      "SELECT coalesce((SELECT first_poll FROM days ORDER BY id LIMIT 1), (SELECT time FROM polls ORDER BY "
      "id LIMIT 1))");
}

std::vector<OpenAlert> History::open_alerts() {
  std::vector<OpenAlert> found;
  Statement row = db_.query(R"(
      SELECT host_id, name, since, (SELECT text FROM events AS e WHERE e.time >= since AND e.host_id = a.host_id
                                      AND kind = 'alert' AND alert = a.name ORDER BY e.time LIMIT 1)
      FROM alerts AS a WHERE firing)");
  while (row.step()) found.push_back({row.number(), row.text(), row.number(), row.text()});
  return found;
}

std::optional<MemoryDetail> History::memory_detail(std::int64_t poll_id) {
  return read_memory_detail(db_, poll_id);
}

Resolution History::visit(const Host& host, Window window, Subject subject, const MayJoin& may_join,
                          const std::function<void(const Slice&)>& visit_slice) {
  Visit visit{db_, window, subject, may_join, visit_slice};
  for (Period& day :
       read_periods(db_, Resolution::day, host.id, floor_to(window.since, kDay), window.until)) {
    if (visit.take_whole(day)) continue;
    const UnixTime from = std::max(day.slice.time, floor_to(window.since, kHour));
    const UnixTime to = std::min(day.slice.time + kDay - 1, window.until);
    for (Period& hour : read_periods(db_, Resolution::hour, host.id, from, to)) {
      if (!hour.slice.empty() && !visit.take_whole(hour)) visit_polls(hour.id, visit);
    }
  }
  // The hour in progress is in no day yet.
  const OptionalInt open_hour =
      db_.optional_int("SELECT time FROM hours WHERE id = ? AND last_poll IS NULL", host.hour_id);
  if (open_hour && *open_hour <= window.until && host.last_poll >= window.since)
    visit_polls(host.hour_id, visit);
  return visit.widened;
}

void History::visit_polls(std::int64_t hour_id, Visit& visit) {
  replay_hour(db_, hour_id, visit.subject != Subject::memory, [&](const Poll& poll, const Listing& listing) {
    if (poll.time > visit.window.until) return false;
    if (poll.time >= visit.window.since) visit.visit_slice(Slice::of_poll(poll, listing));
    return true;
  });
}

std::optional<Slice> History::latest(const Host& host, Subject subject) {
  static const std::string sql =
      select_polls("polls AS p WHERE hour_id = ? AND listed != ? ORDER BY time DESC, id DESC LIMIT 1");
  auto poll = first_row(db_.query(sql, host.hour_id, passed_over(subject)));
  if (!poll) poll = poll_until(host, host.last_poll, subject);
  return poll ? std::optional(slice_of(*poll, subject)) : std::nullopt;
}

std::optional<Slice> History::at(const Host& host, UnixTime time, Subject subject) {
  for (const auto& [resolution, length] :
       {std::pair(Resolution::hour, kHour), std::pair(Resolution::day, kDay)}) {
    Slice expired;
    for (Period& period : read_periods(db_, resolution, host.id, floor_to(time, length), time)) {
      if (period.has_detail) continue;
      read_usage(db_, period);
      expired.add(period.slice);
    }
    if (!expired.empty()) return expired;
    // Where polls are far apart, the one that covered the time is in a later period.
    for (Period& later : read_periods(db_, resolution, host.id, time + 1, time + kDay, 1)) {
      if (later.has_detail || later.slice.last_poll - later.slice.measured_cs / 100 > time) break;
      read_usage(db_, later);
      return later.slice;
    }
  }

  const std::int64_t interval = host.label.interval_ms / 1000 + 1;
  const auto was_polled_before = [&] { return poll_until(host, time, Subject::memory).has_value(); };
  if (const auto poll = poll_from(host, time, subject)) {
    // A poll that measured nothing covers the time since the one before, unless the poller was away for long.

    const std::int64_t reach = poll->elapsed_cs               ? *poll->elapsed_cs / 100 + interval
                               : poll->status == Status::lost ? poll->time - time
                                                              : host.longest_usual_gap();
    if (poll->time - time <= reach && (poll->elapsed_cs || was_polled_before()))
      return slice_of(*poll, subject);
  }
  // The interval has not ended yet: the latest poll is the best answer.
  if (time < host.last_poll || time - host.last_poll > interval || !was_polled_before()) return std::nullopt;
  return latest(host, subject);
}

std::optional<Poll> History::poll_from(const Host& host, UnixTime time, Subject subject) {
  static const std::string sql = select_polls(R"(hours AS h CROSS JOIN polls AS p
      ON p.id = (SELECT id FROM polls WHERE hour_id = h.id AND time >= ?3 AND listed != ?4 ORDER BY time, id LIMIT 1)
      WHERE h.host_id = ?1 AND h.time >= ?2 ORDER BY h.time, p.time, p.id LIMIT 1)");
  return first_row(db_.query(sql, host.id, floor_to(time, kHour), time, passed_over(subject)));
}

std::optional<Poll> History::poll_until(const Host& host, UnixTime time, Subject subject) {
  static const std::string sql = select_polls(R"(hours AS h CROSS JOIN polls AS p
      ON p.id = (SELECT id FROM polls WHERE hour_id = h.id AND time <= ?2 AND listed != ?3 ORDER BY time DESC, id DESC LIMIT 1)
      WHERE h.host_id = ?1 AND h.time <= ?2 ORDER BY h.time DESC, p.time DESC, p.id DESC LIMIT 1)");
  return first_row(db_.query(sql, host.id, time, passed_over(subject)));
}

Slice History::slice_of(const Poll& wanted, Subject subject) {
  Slice slice = Slice::of_poll(wanted, {});
  if (subject == Subject::memory) return slice;
  if (subject == Subject::busy_processes) {
    // A name that used CPU has a row. Without any known figure, only the others tell idle from unknown.
    Listing changed;
    advance_listing(db_, wanted, changed);
    if (wanted.listed == Listed::nothing || std::ranges::any_of(changed, [](const Sample& sample) {
          return sample.has_left() ? sample.cpu_cs > 0 : sample.cpu_cs.has_value();
        }))
      return Slice::of_poll(wanted, changed);
  }
  replay_hour(db_, wanted.hour_id, true, [&](const Poll& poll, const Listing& listing) {
    if (poll.id == wanted.id) slice = Slice::of_poll(poll, listing);
    return poll.id != wanted.id;
  });
  return slice;
}

}  // namespace hostwalk::storage
