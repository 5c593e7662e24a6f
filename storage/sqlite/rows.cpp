#include "storage/sqlite/rows.hpp"

#include "common/text.hpp"
#include "common/time_text.hpp"

namespace hostwalk::storage {
namespace {

/// Names the host and the time, so that a query can be narrowed to go round the damage.
[[noreturn]] void fail_for(Connection& db, std::string_view period, std::int64_t host_id, UnixTime start) {
  Statement host = db.query("SELECT name FROM hosts WHERE id = ?", host_id);
  db.fail_as_damaged(fmt::format("the figures of {} in the {} from {} do not match their checksum",
                                 host.step() ? printable(host.text()) : "some host", period,
                                 format_rfc3339(std::clamp<UnixTime>(start, 0, UnixTime{1} << 36))));
}

void read_rollup_columns(Statement& row, Block& block) {
  block.coverage = {row.number(),      row.number(),       row.number(),      row.number(),
                    row.number() != 0, row.optional_int(), row.optional_int()};
  block.host = row.text();
  block.series = row.text();
}

StoredBlock block_from(Statement& row) {
  const bool is_intact = tables().blocks.is_intact(row);
  StoredBlock block;
  block.last_id = row.number();
  block.host_id = row.number();
  block.start = row.number();
  if (!is_intact) fail_for(row.connection(), "hour", block.host_id, block.start);
  block.stage = static_cast<Stage>(row.number());
  block.first_id = row.number();
  block.polls = row.number();
  read_rollup_columns(row, block);
  block.digits_checksum = row.number();
  return block;
}

}  // namespace

Host read_host(Statement& row) {
  const auto read_tags = [&] {
    const std::string joined = row.text();
    const auto tags = split(joined, ",");
    return std::vector<std::string>(tags.begin(), tags.end());
  };
  return {.id = row.number(),
          .label = {row.text(), row.text(), read_tags(), row.number()},
          .last_poll = row.number(),
          .status = static_cast<Status>(row.number()),
          .down_since = row.optional_int(),
          .error = row.text(),
          .uptime_seconds = row.optional_int(),
          .cpus = row.optional_int(),
          .processes = row.optional_int(),
          .system = row.text(),
          .source = row.text(),
          .mem_measure = row.text(),
          .last_poll_id = row.number(),
          .new_names_until = row.number(),
          .has_proc_lines = row.number() != 0,
          .retired_at = row.optional_int(),
          .merged_into = row.optional_int()};
}

void put_host(Connection& db, const Host& host) {
  const HostLabel& label = host.label;
  tables().hosts.put(db, host.id, label.name, label.address, join(label.tags, ","), label.interval_ms,
                     host.last_poll, static_cast<int>(host.status), host.down_since, host.error,
                     host.uptime_seconds, host.cpus, host.processes, host.system, host.source,
                     host.mem_measure, host.last_poll_id, host.new_names_until, host.has_proc_lines,
                     host.retired_at, host.merged_into);
}

std::optional<Host> find_host_by_name(Connection& db, const std::string& name) {
  static const std::string sql = tables().hosts.select("WHERE name = ?");
  Statement row = db.query(sql, name);
  return tables().hosts.next(row) ? std::optional(read_host(row)) : std::nullopt;
}

std::optional<Host> find_host_by_id(Connection& db, std::int64_t id) {
  static const std::string sql = tables().hosts.select("WHERE id = ?");
  Statement row = db.query(sql, id);
  return tables().hosts.next(row) ? std::optional(read_host(row)) : std::nullopt;
}

std::string read_poller_trouble(Connection& db, UnixTime now) {
  Statement row = db.query(tables().poller_trouble.select(""));
  if (!tables().poller_trouble.next(row)) return {};
  row.skip(1);
  const std::string text = row.text();
  return now <= row.number() ? text : "";
}

void put_poller_trouble(Connection& db, const std::string& text, UnixTime until) {
  tables().poller_trouble.put(db, 1, text, until);
}

const std::string& Labels::of(Connection& db, LabelId id) {
  if (const auto found = known_.find(id); found != known_.end()) return found->second;
  if (id == kHostTotal) return known_[id];
  static const std::string sql = tables().names.select("WHERE id = ?");
  Statement row = db.query(sql, id);
  if (!tables().names.next(row)) db.fail_as_damaged(fmt::format("the name with the id {} is missing", id));
  row.number();
  return known_[id] = row.text();
}

std::vector<StoredBlock> read_blocks(Connection& db, std::int64_t host_id, Stage stage, UnixTime from,
                                     UnixTime to) {
  static const std::string sql =
      tables().blocks.select("WHERE host_id = ? AND stage = ? AND time BETWEEN ? AND ? ORDER BY time, id");
  std::vector<StoredBlock> blocks;
  for (Statement row = db.query(sql, host_id, static_cast<int>(stage), from, to); row.step();)
    blocks.push_back(block_from(row));
  return blocks;
}

std::optional<StoredBlock> read_block(Connection& db, std::int64_t id) {
  static const std::string sql = tables().blocks.select("WHERE id = ?");
  Statement row = db.query(sql, id);
  return row.step() ? std::optional(block_from(row)) : std::nullopt;
}

void read_digits(Connection& db, StoredBlock& block) {
  if (block.polls <= 1) return;  // nothing can move in a single poll
  if (Statement row = db.query("SELECT digits FROM blocks WHERE id = ?", block.last_id); row.step())
    block.digits = row.text();
  if (checksum_of(block.digits) != block.digits_checksum) fail_for(db, "hour", block.host_id, block.start);
}

std::vector<std::int64_t> block_ids(Connection& db, std::int64_t host_id, Stage stage, UnixTime from,
                                    UnixTime to) {
  auto ids = db.numbers("SELECT id FROM blocks WHERE host_id = ? AND stage = ? AND time BETWEEN ? AND ?",
                        host_id, static_cast<int>(stage), from, to);
  std::ranges::sort(ids);
  return ids;
}

std::optional<StoredDay> read_day(Connection& db, std::int64_t host_id, UnixTime from, UnixTime to) {
  static const std::string sql =
      tables().days.select("WHERE host_id = ? AND time BETWEEN ? AND ? ORDER BY time LIMIT 1");
  Statement row = db.query(sql, host_id, from, to);
  if (!row.step()) return std::nullopt;
  const bool is_intact = tables().days.is_intact(row);
  StoredDay day;
  day.id = row.number();
  day.host_id = row.number();
  day.start = row.number();
  if (!is_intact) fail_for(db, "day", host_id, day.start);
  day.has_hours = row.number() != 0;
  read_rollup_columns(row, day);
  return day;
}

void put_day(Connection& db, const StoredDay& day) {
  const std::int64_t id = day.id != 0 ? day.id : db.optional_int("SELECT max(id) FROM days").value_or(0) + 1;
  const Coverage& polls = day.coverage;
  tables().days.put(db, id, day.host_id, day.start, day.has_hours, polls.first_poll, polls.last_poll,
                    polls.measured_cs, polls.partial_cs, polls.listed, polls.cpus, polls.detailed_cs,
                    Blob{day.host}, Blob{day.series});
}

}  // namespace hostwalk::storage
