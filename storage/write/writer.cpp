#include "storage/write/writer.hpp"

#include <sqlite3.h>

#include <chrono>

#include "common/duration.hpp"
#include "storage/read/poll_search.hpp"
#include "storage/write/blocks.hpp"
#include "storage/write/expiry.hpp"
#include "storage/write/silences.hpp"

namespace hostwalk::storage {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::int64_t kPollsBetweenPackings = 12;
/// New polls wait for one step of packing at most.
constexpr std::chrono::milliseconds kStepTime(20);
/// When a whole fleet's alerts fire at once, storing the polls matters more than explaining them all.
constexpr std::chrono::milliseconds kMostTimeToExplain(500);
/// By then, a host that is polled each minute has had its own turn to finish the hour before.
constexpr std::int64_t kFinishLeftHoursAfter = kHour / 4;

/// Rises by one every twelve intervals, at a time that differs from host to host.
std::int64_t packing_turn(const Host& host, UnixTime time) {
  return (time * 1000 / std::max<std::int64_t>(host.label.interval_ms, 1) + host.id) / kPollsBetweenPackings;
}

/// Gives a poll the series that were running at the host's last reading. It gets none if that cannot be read,
/// and `db check` reports the damage.
void repeat_last_reading(Connection& db, const Host& host, Poll& poll) try {
  const auto found =
      latest_poll(db, host, [](const PollHeader& each) { return each.listed != Listed::nothing; });
  // Part of a table must not be repeated as a whole one.
  if (!found || !found->header.lists_all()) return;
  Poll last = BlockPolls(found->block, Parts::all()).poll(found->position);
  for (const Dimension dimension : kProcessDimensions) {
    poll.rows[dimension] = std::move(last.rows[dimension]);
    std::erase_if(poll.rows[dimension], [](const SeriesRow& row) { return row.figures[kCount] <= 0; });
  }
} catch (const SqliteError& error) {
  if (!error.is_damage()) throw;
}

void update_from(Host& host, const PollRecord& record, const Poll& poll) {
  host.label = record.host;
  host.last_poll = record.time;
  host.last_poll_id = poll.id;
  host.status = record.status;
  host.error = record.error;
  host.uptime_seconds = record.uptime_seconds;
  const std::vector<SeriesRow>& names = poll.rows[kByName];
  const bool has_total = !names.empty() && names.front().label == kHostTotal;
  host.processes = has_total ? names.front().figures[kCount] : std::nullopt;
  // What the host is stays known while it is down.
  if (!answered(record.status)) return;
  host.cpus = record.cpus;
  host.system = record.system;
  host.source = record.source;
  host.mem_measure = record.mem_measure;
}

}  // namespace

std::unordered_map<std::string, std::string> Writer::baselines() {
  static const std::string sql =
      tables().baselines.select("", ", (SELECT name FROM hosts WHERE id = host_id)");
  std::unordered_map<std::string, std::string> found;
  for (Statement row = db().query(sql); row.step();) {
    // Without its counters, a host only loses one interval.
    if (!tables().baselines.is_intact(row)) continue;
    row.number();
    std::string counters = row.text();
    row.number();
    found[row.text()] = std::move(counters);
  }
  return found;
}

void Writer::write(std::span<const PollRecord> records, const Judge& judge, const Explain& explain) {
  explaining_ = {};
  transaction([&] {
    for (const PollRecord& record : records) write_one(record, judge, explain);
  });
}

void Writer::change(const std::function<void(Connection&)>& work) {
  hosts_.clear();
  silences_.reset();
  transaction([&] { work(db()); });
}

const std::vector<Silence>& Writer::silences() {
  if (!silences_) silences_ = read_silences(db());
  return *silences_;
}

void Writer::save_cursors(const std::map<std::string, std::int64_t>& cursors) {
  transaction([&] {
    for (const auto& [name, position] : cursors) tables().cursors.put(db(), name, position);
  });
}

bool Writer::pack_some() {
  if (packing_due_.empty()) return false;
  const auto end = Clock::now() + kStepTime;
  transaction([&] {
    // If this fails, the hosts that it took are packed at their next turn.
    while (!packing_due_.empty() && Clock::now() < end) {
      const std::int64_t host_id = packing_due_.front();
      packing_due_.pop_front();
      const UnixTime in_progress = hour_in_progress_.extract(host_id).mapped();
      for (const UnixTime hour :
           db().numbers("SELECT DISTINCT time FROM blocks WHERE host_id = ? AND stage = 0", host_id))
        pack_hour(db(), host_id, hour, hour != in_progress);
    }
  });
  return true;
}

bool Writer::finish_hours(UnixTime time) {
  const auto end = Clock::now() + kStepTime;
  // A clock that was set back can leave open hours in the future.
  const auto next_hour = [&]() -> std::optional<std::pair<std::int64_t, UnixTime>> {
    Statement row = db().query(R"(SELECT host_id, time FROM blocks WHERE stage = 0 AND time <= ?1 - 3600
                        UNION ALL SELECT host_id, time FROM blocks WHERE stage = 0 AND time > ?1 + 86400 LIMIT 1)",
                               time);
    if (!row.step()) return std::nullopt;
    return {{row.number(), row.number()}};
  };
  auto hour = next_hour();
  if (!hour) return false;
  transaction([&] {
    do {
      pack_hour(db(), hour->first, hour->second, true);
    } while (Clock::now() < end && (hour = next_hour()));
  });
  return true;
}

bool Writer::tidy(const Retention& retention, UnixTime now) {
  if (pack_some() || finish_hours(now - kFinishLeftHoursAfter)) return true;
  const auto forget_deleted = [&] {
    names_.forget();
    hosts_.clear();
  };
  bool worked = false;
  transaction([&] { worked = expire_some(db(), retention, now, forget_deleted); });
  return worked;
}

void Writer::transaction(const std::function<void()>& work) {
  int has_moved = 0;
  sqlite3_file_control(db().handle(), "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
  if (has_moved != 0)
    throw Error("{} was removed or replaced while it was open; start the poller again", db().path());
  file_.make_ready();
  try {
    db().transaction(work);
  } catch (...) {
    hosts_.clear();
    names_.forget();
    last_poll_id_.reset();
    throw;
  }
  log_.after_commit();
}

void Writer::write_one(const PollRecord& record, const Judge& judge, const Explain& explain) {
  HostState& state = find_host(record.host.name);
  Host& host = state.row;
  const UnixTime time_before = host.last_poll;
  // The start of an outage and a gap have their errors in events of their own.
  const bool has_new_trouble = record.status != host.status && record.status != Status::ok &&
                               record.status != Status::lost && (answered(record.status) || host.down_since);
  Poll poll = poll_to_store(record, host);
  update_from(host, record, poll);
  BlockBuilder block;
  block.add(poll);
  store_polls(db(), host.id, block, Stage::open);
  if (!record.baseline.empty()) tables().baselines.put(db(), host.id, Blob{record.baseline});
  write_events(state, record, judge, explain);
  if (has_new_trouble) put_event(db(), {record.time, host.id, {"status", record.error}});
  put_host(db(), host);

  // hour_in_progress_ has exactly the hosts that wait in packing_due_.
  const bool is_queued = hour_in_progress_.contains(host.id);
  const bool has_its_turn =
      time_before != 0 && packing_turn(host, time_before) != packing_turn(host, record.time);
  if (is_queued || has_its_turn) hour_in_progress_[host.id] = floor_to(record.time, kHour);
  if (has_its_turn && !is_queued) packing_due_.push_back(host.id);
}

Poll Writer::poll_to_store(const PollRecord& record, Host& host) {
  const UnixTime day = floor_to(record.time, kDay);
  const std::optional<PollRecord> admitted = names_.admit(db(), record, host);
  Poll poll = poll_from(admitted ? *admitted : record,
                        [&](const std::string& label) { return names_.id_of(db(), label, day); });
  if (record.listed == Listed::as_before) {
    // The agent's table was cached, so the names are those of the last reading.
    repeat_last_reading(db(), host, poll);
    if (poll.rows[kByName].empty()) poll.listed = Listed::nothing;
  }
  if (!last_poll_id_)
    last_poll_id_ = db().optional_int("SELECT seq FROM sqlite_sequence WHERE name = 'blocks'");
  last_poll_id_ = poll.id = last_poll_id_.value_or(0) + 1;
  return poll;
}

Writer::HostState& Writer::find_host(const std::string& name) {
  if (const auto known = hosts_.find(name); known != hosts_.end()) return known->second;
  HostState host;
  if (auto stored = find_host_by_name(db(), name)) {
    host.row = std::move(*stored);
  } else {
    host.row.id = db().optional_int("SELECT max(id) FROM hosts").value_or(0) + 1;
  }
  host.alerts = read_alerts(db(), host.row.id);
  return hosts_[name] = std::move(host);
}

/// Nothing if the history before cannot be read: the alert must fire all the same.
std::string Writer::explanation(const Host& host, std::string_view topic, const Explain& explain) {
  if (explaining_ > kMostTimeToExplain) return {};
  const auto start = Clock::now();
  std::string text;
  try {
    text = explain(db(), host, topic);
  } catch (const Error& error) {
    const auto* const of_sqlite = dynamic_cast<const SqliteError*>(&error);
    if (of_sqlite != nullptr && !of_sqlite->is_damage()) throw;
  }
  explaining_ += Clock::now() - start;
  return text;
}

void Writer::write_events(HostState& host, const PollRecord& record, const Judge& judge,
                          const Explain& explain) {
  Host& row = host.row;
  const auto add = [&](Event event) { put_event(db(), {record.time, row.id, std::move(event)}); };
  if (row.retired_at && record.status != Status::lost) {
    add({"returned", "it is polled again"});
    row.retired_at = row.merged_into = std::nullopt;
  }
  if (answered(record.status) && row.down_since) {
    const std::chrono::seconds length(std::max<std::int64_t>(record.time - *row.down_since, 0));
    add({"recovery", fmt::format("answers again after {}", format_duration(length))});
    row.down_since.reset();
  } else if (!answered(record.status) && record.status != Status::lost && !row.down_since) {
    add({"outage", record.error});
    row.down_since = record.time;
  }
  for (const Event& event : record.events) add(event);
  if (!judge) return;
  WatchState watches{host.alerts, row.has_proc_lines};
  for (Event& event : judge(record, watches)) {
    if (event.kind == "alert") {
      if (explain && answered(record.status)) event.text += explanation(row, event.topic, explain);
      event.is_silenced = find_silence(silences(), row.label, event.alert, record.time) != nullptr;
      if (event.is_silenced) watches.alerts[event.alert].is_held_back = true;
    }
    add(std::move(event));
  }
  release_alerts(db(), row, watches.alerts, silences(), record.time);
  row.has_proc_lines = watches.has_proc_lines;
  if (watches.alerts == host.alerts) return;
  host.alerts = std::move(watches.alerts);
  put_alerts(db(), row.id, host.alerts);
}

}  // namespace hostwalk::storage
