#include "storage/sqlite/polls.hpp"

#include "storage/sqlite/memory_columns.hpp"

namespace hostwalk::storage {

std::int64_t insert_poll(Connection& db, const Poll& poll, const Listing& changes) {
  static const std::string sql =
      fmt::format("INSERT INTO polls (hour_id, time, status, listed, elapsed_cs, cpus, {}) VALUES ({})",
                  memory_columns(), placeholders(6 + kMemoryColumnCount));
  Statement insert = db.query(sql, poll.hour_id, poll.time, static_cast<int>(poll.status),
                              static_cast<int>(poll.listed), poll.elapsed_cs, poll.cpus);
  bind_memory(insert, poll.memory);
  insert.run();
  const std::int64_t id = db.last_insert_id();

  Statement samples = db.query("INSERT INTO samples VALUES (?, ?, ?, ?, ?)");
  for (const Sample& sample : changes)
    samples.bind(id, sample.name, sample.cpu_cs, sample.mem_kib, sample.count).run();
  return id;
}

std::string select_polls(std::string_view rest) {
  return fmt::format("SELECT p.id, p.hour_id, p.time, p.status, p.listed, p.elapsed_cs, p.cpus, {} FROM {}",
                     memory_columns("p."), rest);
}

Poll read_poll(Statement& row) {
  return {row.number(),
          row.number(),
          row.number(),
          static_cast<Status>(row.number()),
          static_cast<Listed>(row.number()),
          row.optional_int(),
          row.optional_int(),
          read_memory(row)};
}

void advance_listing(Connection& db, const Poll& poll, Listing& listing) {
  if (poll.listed == Listed::nothing) return;
  Listing changes;
  changes.reserve(listing.size() / 4);
  Statement rows = db.query(
      "SELECT name_id, cpu_cs, mem_kib, count FROM samples WHERE poll_id = ? ORDER BY name_id", poll.id);
  while (rows.step())
    changes.push_back({rows.number(), rows.optional_int(), rows.optional_int(), rows.optional_int()});
  carry_forward(listing);
  apply_changes(listing, changes);
}

void replay_hour(Connection& db, std::int64_t hour_id, bool with_names, const PollVisitor& visit) {
  static const std::string sql = select_polls("polls AS p WHERE hour_id = ? ORDER BY time, id");
  Listing listing;
  for (Statement polls = db.query(sql, hour_id); polls.step();) {
    const Poll poll = read_poll(polls);
    if (with_names) advance_listing(db, poll, listing);
    if (!visit(poll, listing)) return;
  }
}

const std::string& look_up_name(Connection& db, NameId id, std::unordered_map<NameId, std::string>& known) {
  const auto [entry, is_new] = known.try_emplace(id);
  if (is_new) {
    if (Statement row = db.query("SELECT name FROM names WHERE id = ?", id); row.step())
      entry->second = row.text();
  }
  return entry->second;
}

}  // namespace hostwalk::storage
