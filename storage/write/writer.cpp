#include "storage/write/writer.hpp"

#include <sqlite3.h>

#include "common/duration.hpp"
#include "common/text.hpp"
#include "storage/sqlite/memory_columns.hpp"
#include "storage/sqlite/periods.hpp"
#include "storage/sqlite/polls.hpp"
#include "storage/write/expiry.hpp"

namespace hostwalk::storage {

Writer::~Writer() {
  // Leave everything in the main file, unless a reader is in the way.
  sqlite3_busy_timeout(db().handle(), 0);
  sqlite3_wal_checkpoint_v2(db().handle(), nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
}

std::unordered_map<std::string, std::string> Writer::baselines() {
  std::unordered_map<std::string, std::string> found;
  for (Statement row = db().query("SELECT name, counters FROM baselines JOIN hosts ON id = host_id");
       row.step();) {
    std::string name = row.text();
    found[std::move(name)] = row.text();
  }
  return found;
}

void Writer::write(std::span<const PollRecord> records, const Judge& judge) {
  transaction([&] {
    for (const PollRecord& record : records) write_one(record, judge);
  });
}

void Writer::save_cursors(const std::map<std::string, std::int64_t>& cursors) {
  db().transaction([&] {
    for (const auto& [name, position] : cursors)
      db().run("INSERT OR REPLACE INTO cursors VALUES (?, ?)", name, position);
  });
}

bool Writer::tidy(const Retention& retention, UnixTime now) {
  bool worked = false;
  transaction([&] {
    worked = roll_up_left_hours(now);
    if (worked) return;
    worked = expire_some(db(), retention, now);
    if (worked) names_.clear();
  });
  return worked;
}

/// A host's hour is rolled up by its next poll, but a host that is no longer polled has none.
bool Writer::roll_up_left_hours(UnixTime now) {
  std::vector<std::tuple<std::string, std::int64_t, std::int64_t>> left;
  for (Statement row =
           db().query(R"(SELECT name, hosts.id, hour_id FROM hosts CROSS JOIN hours ON hours.id = hour_id
                                     WHERE hosts.last_poll < ? AND hours.last_poll IS NULL LIMIT 20)",
                      now - 2 * kHour);
       row.step();) {
    std::string name = row.text();
    const std::int64_t host_id = row.number();
    left.emplace_back(std::move(name), host_id, row.number());
  }
  for (const auto& [name, host_id, hour_id] : left) {
    roll_up_hour(db(), host_id, hour_id);
    hosts_.erase(name);
  }
  return !left.empty();
}

void Writer::transaction(const std::function<void()>& work) {
  int has_moved = 0;
  sqlite3_file_control(db().handle(), "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
  if (has_moved != 0)
    throw Error("{} was removed or replaced while it was open; start the poller again", db().path());
  try {
    db().transaction(work);
  } catch (...) {
    hosts_.clear();
    names_.clear();
    throw;
  }
}

void Writer::write_one(const PollRecord& record, const Judge& judge) {
  Host& host = find_host(record.host.name);
  enter_hour(host, record.time);

  const Listed listed =
      record.listed == Listed::as_before && host.listing.empty() ? Listed::nothing : record.listed;
  Listing changes;
  if (listed != Listed::nothing) {
    carry_forward(host.listing);
    Listing now = listing_of(record, host.listing);
    if (!std::exchange(host.hour_has_listing, true)) host.listing.clear();
    changes = changes_between(host.listing, now, listed != Listed::some);
    host.listing = std::move(now);
  }
  const Poll poll{.hour_id = *host.hour_id,
                  .time = record.time,
                  .status = record.status,
                  .listed = listed,
                  .elapsed_cs = listed == Listed::nothing ? std::nullopt : record.elapsed_cs,
                  .cpus = record.cpus,
                  .memory = record.memory};
  const std::int64_t poll_id = insert_poll(db(), poll, changes);
  if (record.detail) insert_memory_detail(db(), poll_id, *record.detail);
  if (!record.baseline.empty()) {
    db().run("INSERT INTO baselines VALUES (?1, ?2) ON CONFLICT DO UPDATE SET counters = ?2", host.id,
             Blob{record.baseline});
  }
  write_events(host, record, judge);
  host.last_poll = record.time;
  update_host(host, record, listed);
}

Writer::Host& Writer::find_host(const std::string& name) {
  if (const auto known = hosts_.find(name); known != hosts_.end()) return known->second;
  Host host;
  Statement row = db().query(
      R"(SELECT hosts.id, hosts.last_poll, down_since, h.id, h.id IS NOT NULL AND h.last_poll IS NULL
                                FROM hosts LEFT JOIN hours AS h ON h.id = hour_id WHERE name = ?)",
      name);
  if (row.step()) {
    host = {row.number(), row.number(), row.optional_int(), row.optional_int(), row.number() != 0};
  } else {
    db().run("INSERT INTO hosts (name) VALUES (?)", name);
    host.id = db().last_insert_id();
  }
  if (host.hour_id) {
    replay_hour(db(), *host.hour_id, true, [&](const Poll& poll, const Listing& listing) {
      host.hour_has_listing |= poll.listed != Listed::nothing;
      if (poll.time == host.last_poll) host.listing = listing;
      return true;
    });
  }
  for (Statement alert = db().query("SELECT name, since, firing FROM alerts WHERE host_id = ?", host.id);
       alert.step();) {
    host.alerts.insert({alert.text(), {alert.number(), alert.number() != 0}});
  }
  return hosts_[name] = std::move(host);
}

NameId Writer::find_name(const std::string& name, UnixTime day) {
  constexpr std::size_t kMostCached = 100'000;
  if (const auto known = names_.find(name); known != names_.end() && known->second.last_day >= day)
    return known->second.id;
  if (names_.size() >= kMostCached) names_.clear();

  Name found{.last_day = day};
  if (const OptionalInt id = db().optional_int("SELECT id FROM names WHERE name = ?", name)) {
    found.id = *id;
    db().run("UPDATE names SET last_day = ?1 WHERE id = ?2 AND last_day < ?1", day, found.id);
  } else {
    db().run("INSERT INTO names (name, last_day) VALUES (?, ?)", name, day);
    found.id = db().last_insert_id();
  }
  names_[name] = found;
  return found.id;
}

void Writer::enter_hour(Host& host, UnixTime time) {
  // Within an hour's row time never falls: a clock that steps back starts another.
  if (host.hour_is_open && time >= host.last_poll && floor_to(time, kHour) == floor_to(host.last_poll, kHour))
    return;
  if (host.hour_is_open) roll_up_hour(db(), host.id, *host.hour_id);
  db().run("INSERT INTO hours (host_id, time) VALUES (?, ?)", host.id, floor_to(time, kHour));
  host.hour_id = db().last_insert_id();
  host.hour_is_open = true;
  host.hour_has_listing = false;
}

Listing Writer::listing_of(const PollRecord& record, const Listing& carried) {
  if (record.listed == Listed::as_before) return carried;
  const UnixTime day = floor_to(record.time, kDay);
  Listing now;
  now.reserve(record.names.size());
  for (const NameSample& sample : record.names) {
    now.push_back(
        {find_name(sample.name, day), record.elapsed_cs ? sample.cpu_cs : 0, sample.mem_kib, sample.count});
  }
  std::ranges::sort(now, {}, &Sample::name);
  return now;
}

void Writer::write_events(Host& host, const PollRecord& record, const Judge& judge) {
  const auto add = [&](std::string_view kind, std::string_view text, std::string_view alert = {}) {
    db().run("INSERT INTO events (host_id, time, kind, text, alert) VALUES (?, ?, ?, ?, nullif(?, ''))",
             host.id, record.time, kind, text, alert);
  };
  if (answered(record.status) && host.down_since) {
    const std::chrono::seconds length(std::max<std::int64_t>(record.time - *host.down_since, 0));
    add("recovery", fmt::format("answers again after {}", format_duration(length)));
    host.down_since.reset();
  } else if (!answered(record.status) && record.status != Status::lost && !host.down_since) {
    add("outage", record.error);
    host.down_since = record.time;
  }
  for (const Event& event : record.events) add(event.kind, event.text);
  if (!judge) return;

  const Alerts before = host.alerts;
  for (const Event& event : judge(record, host.alerts)) add(event.kind, event.text, event.alert);
  if (host.alerts == before) return;
  db().run("DELETE FROM alerts WHERE host_id = ?", host.id);
  for (const auto& [name, alert] : host.alerts)
    db().run("INSERT INTO alerts VALUES (?, ?, ?, ?)", host.id, name, alert.since, alert.firing);
}

void Writer::update_host(const Host& host, const PollRecord& record, Listed listed) {
  OptionalInt processes;
  if (listed == Listed::all || listed == Listed::as_before) {
    for (const Sample& sample : host.listing) add_known(processes, sample.count);
  }
  // What the host is stays known while it is down.
  db().run(
      R"(UPDATE hosts SET address = ?, tags = ?, interval_ms = ?, last_poll = ?, status = ?, down_since = ?, error = ?,
                uptime_seconds = ?, processes = ?, hour_id = ?, cpus = iif(?11, ?12, cpus),
                system = iif(?11, ?13, system), source = iif(?11, ?14, source),
                mem_measure = iif(?11, ?15, mem_measure)
              WHERE id = ?16)",
      record.host.address, join(record.host.tags, ","), record.host.interval_ms, record.time,
      static_cast<int>(record.status), host.down_since, record.error, record.uptime_seconds, processes,
      host.hour_id, answered(record.status), record.cpus, record.system, record.source, record.mem_measure,
      host.id);
}

}  // namespace hostwalk::storage
