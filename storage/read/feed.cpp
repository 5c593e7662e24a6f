#include "storage/read/feed.hpp"

#include "storage/sqlite/database_file.hpp"
#include "storage/sqlite/polls.hpp"

namespace hostwalk::storage {

Feed::Feed(const std::string& path) : db_(open_for_reading(path)) {}

OptionalInt Feed::cursor(std::string_view name) {
  return db_.optional_int("SELECT position FROM cursors WHERE name = ?", name);
}

std::int64_t Feed::last_event_id() { return db_.optional_int("SELECT max(id) FROM events").value_or(0); }

std::optional<Feed::Alert> Feed::alert_after(std::int64_t id) {
  Statement row = db_.query(
      R"(SELECT events.id, time, name, kind, text, alert FROM events JOIN hosts ON hosts.id = host_id
                               WHERE events.id > ? AND alert IS NOT NULL ORDER BY events.id LIMIT 1)",
      id);
  if (!row.step()) return std::nullopt;
  return Alert{row.number(), row.number(), row.text(), {row.text(), row.text(), row.text()}};
}

std::vector<Feed::HostPoll> Feed::polls_after(std::int64_t id, std::size_t most_names,
                                              std::vector<HostPoll>& earlier) try {
  static const std::string sql = select_polls("polls AS p WHERE id > ? ORDER BY id");
  names_.clear();
  std::vector<HostPoll> polls;
  std::size_t names = 0;
  // While this statement runs, all others see the same moment of the file.
  for (Statement row = db_.query(sql, id); names < most_names && row.step();) {
    HostPoll& next = polls.emplace_back(HostPoll{.poll = read_poll(row)});
    Statement host =
        db_.query("SELECT name, hosts.id FROM hours JOIN hosts ON hosts.id = host_id WHERE hours.id = ?",
                  next.poll.hour_id);
    if (!host.step()) throw Error("{}: a poll belongs to no host; run `hostwalk db check`", db_.path());
    next.host = host.text();
    const auto [entry, is_new] = places_.try_emplace(next.host);
    Place& place = entry->second;
    if (is_new) find_place(next, host.number(), place, earlier);
    if (std::exchange(place.hour_id, next.poll.hour_id) != next.poll.hour_id) place.listing.clear();
    advance_listing(db_, next.poll, place.listing);
    next.slice = Slice::of_poll(next.poll, place.listing);
    names += next.slice.names.size() + 5;
    for (const Usage& usage : next.slice.names) name(usage.name);
  }
  return polls;
} catch (...) {
  // The caller will ask for the same polls again, and the places are already past some of them.
  places_.clear();
  throw;
}

void Feed::find_place(const HostPoll& first, std::int64_t host_id, Place& place,
                      std::vector<HostPoll>& earlier) {
  Statement before = db_.query(R"(SELECT h.id, p.id FROM hours AS h CROSS JOIN polls AS p ON p.hour_id = h.id
                                  WHERE h.host_id = ? AND h.time BETWEEN ?2 - 7200 AND ?2 + 86400 AND p.id < ?3 ORDER BY p.id DESC LIMIT 1)",
                               host_id, first.poll.time, first.poll.id);
  if (!before.step()) return;
  place.hour_id = before.number();
  const std::int64_t poll_id = before.number();
  replay_hour(db_, place.hour_id, true, [&](const Poll& poll, const Listing& listing) {
    if (poll.id != poll_id) return true;
    place.listing = listing;
    earlier.push_back({first.host, poll, Slice::of_poll(poll, listing)});
    return false;
  });
}

const std::string& Feed::name(NameId id) { return look_up_name(db_, id, names_); }

}  // namespace hostwalk::storage
