// In the SQL, a block's stage is 0 while it is open, 1 once it is finished, and 2 when its polls have
// expired.
#include "storage/read/feed.hpp"

#include "common/log.hpp"
#include "storage/sqlite/database_file.hpp"

namespace hostwalk::storage {
namespace {

/// A reader that is far behind lists this many polls at a time.
constexpr std::int64_t kMostUpcoming = 100'000;

/// While the statement lasts, all others see the same moment of the file.
Statement hold_moment(Connection& db) {
  Statement moment = db.query("SELECT 1 FROM sqlite_schema");
  moment.step();
  return moment;
}

}  // namespace

HostLabel Feed::Alert::host_as_fired() const {
  if (event.fired_as.empty()) return host;
  return {event.fired_as.front(), host.address, {event.fired_as.begin() + 1, event.fired_as.end()}};
}

Feed::Feed(const std::string& path) : db_(open_for_reading(path)) {}

OptionalInt Feed::cursor(std::string_view name) {
  static const std::string sql = tables().cursors.select("WHERE name = ?");
  Statement row = db_.query(sql, name);
  if (!tables().cursors.next(row)) return std::nullopt;
  row.skip(1);
  return row.number();
}

std::int64_t Feed::last_event_id() { return db_.optional_int("SELECT max(id) FROM events").value_or(0); }

Host Feed::host_of(std::int64_t host_id) {
  auto host = find_host_by_id(db_, host_id);
  if (!host) db_.fail_as_damaged("a poll or an event belongs to no host");
  return std::move(*host);
}

std::vector<Feed::Alert> Feed::alerts_after(std::int64_t id, std::size_t most) {
  static const std::string sql =
      tables().events.select("WHERE id > ? AND alert IS NOT NULL AND NOT silenced ORDER BY id", ", id");
  std::vector<Alert> alerts;
  for (Statement row = db_.query(sql, id); alerts.size() < most && row.step();) {
    if (!tables().events.is_intact(row)) {
      log::warn_once("damaged alert", "a stored alert is damaged, and is not sent; run `hostwalk db check`");
      continue;
    }
    StoredEvent stored = read_event(row);
    row.skip(1);
    alerts.push_back({row.number(), stored.time, host_of(stored.host_id).label, std::move(stored.event)});
  }
  return alerts;
}

std::vector<Feed::Alert> Feed::firing_alerts() {
  const Statement moment = hold_moment(db_);
  std::vector<Alert> alerts;
  for (OpenAlert& open : read_open_alerts(db_)) {
    if (!open.is_held_back)
      alerts.push_back({0,
                        open.since,
                        host_of(open.host_id).label,
                        {"alert", std::move(open.text), std::move(open.name), open.severity, false,
                         std::move(open.fired_as)}});
  }
  return alerts;
}

std::optional<Feed::Retirement> Feed::retirement_after(std::int64_t& event_id) {
  static const std::string sql =
      tables().events.select("WHERE id > ? AND kind = 'retired' ORDER BY id", ", id");
  const Statement moment = hold_moment(db_);
  for (Statement row = db_.query(sql, event_id); row.step();) {
    if (!tables().events.is_intact(row)) continue;
    const StoredEvent stored = read_event(row);
    row.skip(1);
    Retirement retirement{row.number(), stored.time};
    const Host host = host_of(stored.host_id);
    const auto block = host.retired_at ? read_undamaged(host.last_poll_id) : std::nullopt;
    if (block && block->stage != Stage::expired) retirement.last_poll = read_poll(*block, host.last_poll_id);
    return retirement;
  }
  event_id = std::max(event_id, last_event_id());
  return std::nullopt;
}

/// The blocks that have polls after `after`, and up to an id that it chooses.
std::vector<std::int64_t> Feed::blocks_with_polls(std::int64_t after, std::int64_t& up_to) {
  up_to = db_.optional_int("SELECT max(id) FROM blocks").value_or(0);
  if (up_to - after <= kMostUpcoming)
    return db_.numbers("SELECT id FROM blocks WHERE id > ? AND +stage < 2", after);
  // These two read only an index, and pass over the polls that have expired.
  const OptionalInt first =
      db_.optional_int("SELECT min(first_id) FROM blocks WHERE stage IN (0, 1) AND +id > ?", after);
  up_to = std::min(up_to, std::max(after, first.value_or(up_to)) + kMostUpcoming);
  return db_.numbers("SELECT id FROM blocks WHERE stage IN (0, 1) AND +id > ? AND first_id <= ?", after,
                     up_to);
}

void Feed::list_polls_after(std::int64_t id) {
  upcoming_.clear();
  // Looks at one stretch of ids after another, until one has polls or there is no further stretch.
  for (std::int64_t up_to = id, after = INT64_MIN; upcoming_.empty() && up_to > after;) {
    after = up_to;
    for (const std::int64_t block_id : blocks_with_polls(after, up_to)) {
      const auto block = read_undamaged(block_id);
      if (!block) continue;
      const BlockPolls polls(*block, {.wants_only_headers = true});
      for (const PollHeader& poll : polls.headers()) {
        if (poll.id > after && poll.id <= up_to) upcoming_.push_back({poll.id, block_id});
      }
    }
  }
  std::ranges::sort(upcoming_, {}, &Upcoming::poll_id);
}

/// One damaged block must not hold up all the polls after it.
std::optional<StoredBlock> Feed::read_undamaged(std::int64_t block_id) try {
  auto block = read_block(db_, block_id);
  if (block) read_digits(db_, *block);
  return block;
} catch (const SqliteError& error) {
  if (!error.is_damage()) throw;
  log::warn_once("damaged block", fmt::format("some polls are not sent: {}", error.what()));
  return std::nullopt;
}

/// The block's last poll with at most that id.
std::optional<Feed::HostPoll> Feed::read_poll(const StoredBlock& block, std::int64_t at_most_id) {
  const BlockPolls polls(block, Parts::all());
  const auto end =
      std::ranges::upper_bound(polls.headers(), at_most_id, {}, &PollHeader::id) - polls.headers().begin();
  if (end == 0) return std::nullopt;
  HostPoll found{host_of(block.host_id).label.name};
  polls.sum(end - 1, end, found.slice);
  for (const std::vector<Usage>& series : found.slice.series) {
    for (const Usage& usage : series) label(usage.label);
  }
  return found;
}

std::optional<Feed::HostPoll> Feed::poll_before(const StoredBlock& block, const PollHeader& poll) {
  const OptionalInt id = db_.optional_int(R"(SELECT id FROM blocks WHERE host_id = ?1 AND stage IN (0, 1)
      AND time BETWEEN ?2 - 7200 AND ?2 + 86400 AND first_id < ?3 ORDER BY first_id DESC LIMIT 1)",
                                          block.host_id, poll.time, poll.id);
  const auto earlier = id ? read_undamaged(*id) : std::nullopt;
  return earlier ? read_poll(*earlier, poll.id - 1) : std::nullopt;
}

std::vector<Feed::HostPoll> Feed::polls_after(std::int64_t id, std::size_t most_names,
                                              std::vector<HostPoll>& earlier) try {
  const Statement moment = hold_moment(db_);
  labels_.clear();
  if (std::exchange(read_up_to_, id) != id) upcoming_.clear();
  std::vector<HostPoll> polls;
  bool list_is_current = false;
  for (std::size_t names = 0; names < most_names;) {
    if (upcoming_.empty()) {
      list_polls_after(read_up_to_);
      list_is_current = true;
      if (upcoming_.empty()) break;
    }
    const Upcoming next = upcoming_.front();
    upcoming_.pop_front();
    const auto block = read_undamaged(next.block_id);
    auto poll = block ? read_poll(*block, next.poll_id) : std::nullopt;
    if (!poll || poll->slice.poll->id != next.poll_id) {
      // It has been packed into another block since it was listed, or has expired.
      if (!list_is_current) upcoming_.clear();
      continue;
    }
    if (hosts_seen_.insert(poll->host).second) {
      if (auto before = poll_before(*block, *poll->slice.poll)) earlier.push_back(std::move(*before));
    }
    read_up_to_ = next.poll_id;
    names += 5;
    for (const std::vector<Usage>& series : poll->slice.series) names += series.size();
    polls.push_back(std::move(*poll));
  }
  return polls;
} catch (...) {
  // The caller will ask for the same polls again.
  upcoming_.clear();
  hosts_seen_.clear();
  throw;
}

}  // namespace hostwalk::storage
