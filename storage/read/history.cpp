#include "storage/read/history.hpp"

#include "storage/read/poll_search.hpp"
#include "storage/sqlite/database_file.hpp"

namespace hostwalk::storage {
namespace {

bool is_about_processes(Subject subject) {
  return subject != Subject::host && subject != Subject::numa_nodes && subject != Subject::file_systems &&
         subject != Subject::times;
}

Parts parts_for(Subject subject, const std::function<bool(LabelId)>& wants_label = {}) {
  const bool is_overview = subject == Subject::overview;
  Parts parts{.host_tallies = subject == Subject::host || subject == Subject::everything || is_overview,
              .wants_label = wants_label,
              .skips_idle = subject == Subject::busy_processes || is_overview,
              .wants_only_cpu_of_names = is_overview};
  for (const Dimension dimension : kProcessDimensions)
    parts.dimensions[dimension] = subject == subject_of(dimension) || subject == Subject::all_processes;
  parts.dimensions[kByName] |= parts.skips_idle || subject == Subject::commands;
  parts.dimensions[kByNumaNode] = subject == Subject::numa_nodes;
  parts.dimensions[kByFileSystem] = subject == Subject::file_systems || is_overview;
  if (subject == Subject::everything) parts.dimensions.fill(true);
  return parts;
}

PollFilter polls_about(Subject subject) {
  return [subject](const PollHeader& poll) {
    return !is_about_processes(subject) || poll.listed != Listed::as_before;
  };
}

Slice slice_of(const FoundPoll& found, Subject subject) {
  Slice slice;
  BlockPolls(found.block, parts_for(subject)).sum(found.position, found.position + 1, slice);
  return slice;
}

Slice rollup_of(const Block& block, Resolution resolution, Subject subject) {
  Slice slice;
  read_rollup(block, parts_for(subject), slice);
  slice.resolution = resolution;
  return slice;
}

/// Where polls are far apart, the time that a period's first poll measured begins in an earlier period.
bool reaches_back_to(const Coverage& coverage, UnixTime time) {
  return coverage.last_poll - coverage.measured_cs / 100 <= time;
}

bool overlaps(const Coverage& coverage, Window window) {
  return coverage.last_poll >= window.since && coverage.first_poll <= window.until;
}

/// Whether a reader can take these polls as one slice.
bool fits(UnixTime first, UnixTime last, const Visit& visit) {
  return first >= visit.window.since && last <= visit.window.until && visit.may_join(first, last);
}

bool fits(const Block& block, const Visit& visit) {
  return fits(block.coverage.first_poll, block.coverage.last_poll, visit);
}

/// Visits a block's polls within the window, joining neighbours where the reader allows it.
/// No later block has a poll before `next_block_starts`.
void visit_polls(const Block& block, UnixTime next_block_starts, const Parts& parts, const Visit& visit,
                 Slice& slice) {
  const BlockPolls polls(block, parts);
  const std::vector<PollHeader>& headers = polls.headers();
  Poll poll;
  const bool is_in_order = std::ranges::is_sorted(headers, {}, &PollHeader::time);
  for (std::size_t first = 0, end = 0; first < headers.size(); first = end) {
    const UnixTime start = headers[first].time;
    end = first + 1;
    if (start < visit.window.since || start > visit.window.until) continue;
    // A clock that stepped back ends the run.
    while (end < headers.size() && headers[end].time >= headers[end - 1].time &&
           fits(start, headers[end].time, visit))
      ++end;
    if (visit.reach && is_in_order) visit.reach(std::min(start, next_block_starts));
    if (visit.take_poll && end == first + 1) {
      polls.read_poll(first, poll);
      visit.take_poll(poll);
      continue;
    }
    polls.sum(first, end, slice);
    visit.take(slice);
  }
}

}  // namespace

Subject subject_of(Dimension dimension) {
  return dimension == kByName      ? Subject::processes
         : dimension == kByUser    ? Subject::users
         : dimension == kByService ? Subject::services
                                   : Subject::commands;
}

History::History(const std::string& path)
    : own_db_(std::make_unique<Connection>(open_for_reading(path))), db_(*own_db_) {
  // A query reads most pages once, and fresh memory to keep them in costs more than the reading.
  db_.run("PRAGMA cache_size = -128");
  db_.run("BEGIN");
}

void History::release() {
  if (!own_db_) return;
  end_of_expired_.reset();
  db_.run("COMMIT");
  db_.run("BEGIN");  // which holds nothing until the next read
}

std::vector<Host> History::hosts() {
  static const std::string sql = tables().hosts.select("ORDER BY name");
  std::vector<Host> found;
  for (Statement row = db_.query(sql); tables().hosts.next(row);) found.push_back(read_host(row));
  return found;
}

std::vector<StoredEvent> History::events(Window window) {
  static const std::string sql =
      tables().events.select("WHERE time BETWEEN ? AND ? AND kind != 'status' ORDER BY time, id");
  std::vector<StoredEvent> found;
  for (Statement row = db_.query(sql, window.since, window.until); tables().events.next(row);)
    found.push_back(read_event(row));
  return found;
}

std::vector<StoredEvent> History::events_around(const Host& host, Window window) {
  static const std::string sql = tables().events.select(fmt::format(
      "WHERE host_id = ?1 AND alert IS NULL AND time BETWEEN coalesce(({0} AND time < ?2 ORDER BY time "
      "DESC), ?2) "
      "AND coalesce(({0} AND time > ?3 ORDER BY time), ?3) ORDER BY time, id",
      "SELECT time FROM events WHERE host_id = ?1 AND kind IN ('outage', 'recovery', 'retired')"));
  std::vector<StoredEvent> found;
  for (Statement row = db_.query(sql, host.id, window.since, window.until); tables().events.next(row);)
    found.push_back(read_event(row));
  return found;
}

std::vector<StoredEvent> History::events_open_at(const Host& host, UnixTime time) {
  static const std::string sql =
      tables().events.select(R"(WHERE kind IN ('outage', 'alert') AND id IN (SELECT max(id) FROM events
      WHERE host_id = ? AND time < ? AND kind IN ('outage', 'recovery', 'retired', 'alert', 'clear') GROUP BY alert) ORDER BY id)");
  std::vector<StoredEvent> found;
  for (Statement row = db_.query(sql, host.id, time); tables().events.next(row);)
    found.push_back(read_event(row));
  return found;
}

std::string History::reason_at(const Host& host, UnixTime time) {
  static const std::string sql = tables().events.select(
      "WHERE host_id = ? AND time <= ? AND kind IN ('outage', 'status', 'gap', 'recovery') ORDER BY time "
      "DESC, id DESC");
  Statement row = db_.query(sql, host.id, time);
  const Event event = tables().events.next(row) ? read_event(row).event : Event();
  return event.kind == "recovery" ? "" : event.text;
}

OptionalInt History::first_poll() {
  if (Statement row = db_.query("SELECT host_id, time FROM days ORDER BY id LIMIT 1"); row.step()) {
    const std::int64_t host_id = row.number();
    const UnixTime midnight = row.number();
    if (const auto day = read_day(db_, host_id, midnight, midnight)) return day->coverage.first_poll;
  }
  const auto ids = db_.numbers("SELECT id FROM blocks WHERE stage = 0 ORDER BY time, first_id LIMIT 1");
  const auto block = ids.empty() ? std::nullopt : read_block(db_, ids.front());
  return block ? OptionalInt(block->coverage.first_poll) : std::nullopt;
}

std::vector<UnixTime> History::days(const Host& host, Window window) {
  // An hour in progress is in no day yet.
  return db_.numbers(R"(SELECT time FROM days WHERE host_id = ?1 AND time BETWEEN ?2 AND ?3 UNION
                        SELECT time / 86400 * 86400 FROM blocks WHERE host_id = ?1 AND stage = 0 AND time BETWEEN ?2 AND ?3)",
                     host.id, floor_to(window.since, kDay), window.until);
}

Resolution History::visit_day(const Host& host, UnixTime day, const Visit& visit) {
  // The reader may end the transaction by calling release(), so all rows are read first.
  const UnixTime from = std::max(day, floor_to(visit.window.since, kHour));
  const UnixTime to = std::min(day + kDay - 1, visit.window.until);
  std::optional<StoredDay> whole_day = read_day(db_, host.id, day, day);
  std::vector<StoredBlock> blocks = read_blocks(db_, host.id, Stage::open, from, to);
  const Parts parts = parts_for(visit.subject, visit.wants_label);
  // A day has no commands while it has hours.
  if (whole_day && whole_day->has_hours && (parts.dimensions[kByCommand] || !fits(*whole_day, visit))) {
    for (const Stage stage : {Stage::finished, Stage::expired})
      std::ranges::move(read_blocks(db_, host.id, stage, from, to), std::back_inserter(blocks));
    whole_day.reset();
  }
  std::erase_if(blocks, [&](const Block& block) { return !overlaps(block.coverage, visit.window); });
  std::ranges::sort(blocks, {},
                    [](const Block& block) { return std::pair(block.coverage.first_poll, block.last_id); });
  for (StoredBlock& block : blocks) {
    if (!fits(block, visit)) read_digits(db_, block);
  }

  Resolution widened = Resolution::poll;
  Slice slice;
  const auto take_rollup = [&](const Block& block, Resolution resolution) {
    if (!fits(block, visit)) widened = std::max(widened, resolution);
    read_rollup(block, parts, slice);
    slice.resolution = resolution;
    visit.take(slice);
  };
  if (whole_day && overlaps(whole_day->coverage, visit.window)) take_rollup(*whole_day, Resolution::day);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const StoredBlock& block = blocks[i];
    if (visit.reach) visit.reach(block.coverage.first_poll);
    if (block.stage == Stage::expired || fits(block, visit)) {
      take_rollup(block, Resolution::hour);
    } else {
      visit_polls(block, i + 1 < blocks.size() ? blocks[i + 1].coverage.first_poll : INT64_MAX, parts, visit,
                  slice);
    }
  }
  return widened;
}

std::optional<Slice> History::latest(const Host& host, Subject subject) {
  const auto found = latest_poll(db_, host, polls_about(subject));
  return found ? std::optional(slice_of(*found, subject)) : std::nullopt;
}

UnixTime History::end_of_expired() {
  if (!end_of_expired_) {
    end_of_expired_ = std::max(db_.optional_int("SELECT max(time) + 3600 FROM blocks WHERE stage = 2"),
                               db_.optional_int("SELECT max(time) + 86400 FROM days WHERE has_hours = 0"))
                          .value_or(INT64_MIN);
  }
  return *end_of_expired_;
}

std::optional<Slice> History::expired_hour_at(const Host& host, UnixTime time, Subject subject) {
  const OptionalInt hour = db_.optional_int(
      "SELECT min(time) FROM blocks WHERE host_id = ? AND stage = 2 AND time BETWEEN ? AND ?", host.id,
      floor_to(time, kHour), time + kDay);
  if (!hour) return std::nullopt;
  Slice sum;
  for (const StoredBlock& block : read_blocks(db_, host.id, Stage::expired, *hour, *hour))
    sum.add(rollup_of(block, Resolution::hour, subject));
  if (*hour <= time) return sum;
  const bool has_polls_between = first_hour_with_polls(db_, host, time + 1).value_or(INT64_MAX) < *hour;
  return !has_polls_between && reaches_back_to(sum, time) ? std::optional(sum) : std::nullopt;
}

std::optional<Slice> History::expired_day_at(const Host& host, UnixTime time, Subject subject) {
  for (const UnixTime midnight : db_.numbers("SELECT time FROM days WHERE host_id = ? AND time BETWEEN ? AND "
                                             "? AND +has_hours = 0 ORDER BY time",
                                             host.id, floor_to(time, kDay), time + kDay)) {
    const auto day = read_day(db_, host.id, midnight, midnight);
    if (day && (midnight <= time || reaches_back_to(day->coverage, time)))
      return rollup_of(*day, Resolution::day, subject);
  }
  return std::nullopt;
}

std::optional<Slice> History::at(const Host& host, UnixTime time, Subject subject) {
  if (time < end_of_expired()) {
    if (auto hour = expired_hour_at(host, time, subject)) return hour;
    if (auto day = expired_day_at(host, time, subject)) return day;
  }

  const std::int64_t interval = host.label.interval_ms / 1000 + 1;
  const auto was_polled_before = [&] {
    return poll_until_time(db_, host, time, polls_about(Subject::host)).has_value();
  };
  if (const auto found = poll_from_time(db_, host, time, polls_about(subject))) {
    // The next poll answers for `time` if the interval that it covers reaches back that far. A poll that
    // measured CPU knows that interval. One that stands for lost polls covers all the time since the poll
    // before it, and so does any other, unless the gap is so long that the poller must have been off.
    const PollHeader& poll = found->header;
    const std::int64_t reach = poll.elapsed_cs               ? *poll.elapsed_cs / 100 + interval
                               : poll.status == Status::lost ? poll.time - time
                                                             : host.longest_usual_gap();
    if (poll.time - time <= reach && (poll.elapsed_cs || was_polled_before()))
      return slice_of(*found, subject);
  }
  // The time lies in the interval that is still running, so the latest poll is the best answer.
  if (time < host.last_poll || time - host.last_poll > interval || !was_polled_before()) return std::nullopt;
  return latest(host, subject);
}

}  // namespace hostwalk::storage
