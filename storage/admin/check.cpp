#include <numeric>

#include "common/time_text.hpp"
#include "storage/admin/inspection.hpp"
#include "storage/sqlite/database_file.hpp"
#include "storage/sqlite/rows.hpp"
#include "storage/sqlite/views.hpp"

namespace hostwalk::storage {
namespace {

/// `rows` selects those that refer to something that is not there.
struct Reference {
  std::string_view problem, rows;
};

constexpr auto kReferences = std::to_array<Reference>({
    {"hours of no host", "blocks WHERE host_id NOT IN (SELECT id FROM hosts)"},
    {"days of no host", "days WHERE host_id NOT IN (SELECT id FROM hosts)"},
    {"events of no host", "events WHERE host_id NOT IN (SELECT id FROM hosts)"},
    {"finished hours in no day",
     "blocks AS b WHERE stage > 0 AND NOT EXISTS (SELECT 1 FROM days WHERE host_id = b.host_id AND time = "
     "b.time / 86400 * 86400)"},
    {"poll times of no block",
     "poll_times WHERE first_id NOT IN (SELECT first_id FROM blocks WHERE stage IN (0, 1))"},
});

/// Which of two equal peaks is kept depends on the order of adding, so their times are left out.
bool same_sums(const Slice& a, const Slice& b) {
  const auto same_tally = [](const Tally& x, const Tally& y) {
    return std::tie(x.high, x.low, x.total, x.unknown_cs, x.readings) ==
           std::tie(y.high, y.low, y.total, y.unknown_cs, y.readings);
  };
  const auto same_usage = [&](const Usage& x, const Usage& y) {
    for (std::size_t i = 0; i < kMostMetrics; ++i) {
      if (!same_tally(x.tallies[i], y.tallies[i])) return false;
    }
    return x.label == y.label;
  };
  const auto same_series = [&](const auto& x, const auto& y) { return std::ranges::equal(x, y, same_usage); };
  return static_cast<const Coverage&>(a) == b && std::ranges::equal(a.series, b.series, same_series) &&
         std::ranges::equal(a.host, b.host, same_tally) && !is_fuller(a.fullest, b.fullest) &&
         !is_fuller(b.fullest, a.fullest);
}

class Checker {
 public:
  explicit Checker(Connection& db) : db_(db) {}

  std::vector<Finding> run() {
    for (const Table* const table : tables().all()) check_checksums(*table);
    if (const std::string view = find_changed_view(db_); !view.empty())
      note("checksums",
           fmt::format("the view {} has been changed; the poller restores it when it starts", view));
    for (const Reference& reference : kReferences) {
      const OptionalInt rows = db_.optional_int(fmt::format("SELECT count(*) FROM {}", reference.rows));
      if (rows > 0) note("references", fmt::format("{}: {}", reference.problem, *rows));
    }
    label_ids_ = db_.numbers("SELECT id FROM names ORDER BY id");
    for (Statement row = db_.query(tables().hosts.select("")); row.step();) check_host(read_host(row));
    return findings_;
  }

  /// Keeps the first problem of each check.
  void note(std::string_view check, const std::string& problem) {
    std::string& found = std::ranges::find(findings_, check, &Finding::check)->problem;
    if (found.empty()) found = problem;
  }

 private:
  /// Blocks and days are left to check_host(), which can say whose and of when they are.
  void check_checksums(const Table& table) {
    if (&table == &tables().blocks || &table == &tables().days) return;
    for (Statement row = db_.query(table.select("")); row.step();) {
      if (!table.is_intact(row))
        note("checksums", fmt::format("a row of {} does not match its checksum", table.name()));
    }
  }

  void check_host(const Host& host) {
    for (const UnixTime midnight : db_.numbers("SELECT time FROM days WHERE host_id = ?1 UNION SELECT time / "
                                               "86400 * 86400 FROM blocks WHERE host_id = ?1",
                                               host.id)) {
      try {
        check_day(host, midnight);
      } catch (const SqliteError& error) {
        if (!error.is_damage()) throw;
        note("checksums", error.cause());
      }
    }
    // Once its latest poll is part of a day, that day's sums would show its loss.
    const bool has_latest =
        db_.optional_int("SELECT host_id FROM blocks WHERE id = ?", host.last_poll_id) == host.id;
    if (!has_latest &&
        db_.optional_int("SELECT max(last_poll) FROM days WHERE host_id = ?", host.id) < host.last_poll &&
        host.last_poll <= unix_now() + kDay)
      note("latest", fmt::format("{}: its latest poll is missing", host.label.name));
  }

  void check_day(const Host& host, UnixTime midnight) {
    Slice sum;
    Slice rollup;
    for (const std::int64_t id :
         db_.numbers("SELECT id FROM blocks WHERE host_id = ?1 AND time >= ?2 AND time < ?2 + 86400", host.id,
                     midnight)) {
      StoredBlock block = read_block(db_, id).value();
      read_rollup(block, Parts::all(), rollup);
      const std::string hour =
          fmt::format("{}: the hour from {}", host.label.name, format_rfc3339(block.start));
      check_labels(rollup, hour);
      if (block.stage != Stage::expired) check_polls(block, rollup, hour);
      if (block.stage != Stage::open) sum.add(rollup);
    }
    const auto day = read_day(db_, host.id, midnight, midnight);
    if (!day) return;
    read_rollup(*day, Parts::all(), rollup);
    const std::string which = fmt::format("{}: the day from {}", host.label.name, format_rfc3339(midnight));
    check_labels(rollup, which);
    // A day gets its commands only when its hours expire.
    for (Slice* const slice : {&rollup, &sum}) slice->series[kByCommand].clear();
    if (day->has_hours && !same_sums(rollup, sum)) note("rollups", which + " is not the sum of its hours");
  }

  void check_labels(const Slice& rollup, const std::string& period) {
    for (const std::vector<Usage>& series : rollup.series) {
      for (const Usage& usage : series) {
        if (usage.label != kHostTotal && !std::ranges::binary_search(label_ids_, usage.label))
          note("references", period + " has figures of no name");
      }
    }
  }

  void check_polls(StoredBlock& block, const Slice& rollup, const std::string& hour) {
    read_digits(db_, block);
    const BlockPolls polls(block, Parts::all());
    std::vector<std::int64_t> times;
    for (const PollHeader& poll : polls.headers()) {
      times.push_back(poll.time);
      if (floor_to(poll.time, kHour) != block.start) note("hours", hour + " has polls outside it");
      if (poll.elapsed_cs == 0 || poll.status > Status::lost || poll.listed > Listed::as_before)
        note("values", hour + " has impossible polls");
    }
    const bool has_all_times =
        times ==
        db_.numbers("SELECT time FROM poll_times WHERE first_id = ? ORDER BY position", block.first_id);
    if (!has_all_times || db_.numbers("SELECT position FROM poll_times WHERE first_id = ? ORDER BY position",
                                      block.first_id) != positions(times.size()))
      note("hours", hour + " has other times in the views than in its polls");
    Slice sum;
    polls.sum(0, times.size(), sum);
    if (!same_sums(rollup, sum)) note("rollups", hour + " is not the sum of its polls");
  }

  static std::vector<std::int64_t> positions(std::size_t count) {
    std::vector<std::int64_t> all(count);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  Connection& db_;
  std::vector<LabelId> label_ids_;
  std::vector<Finding> findings_{{"sqlite"},  {"references"}, {"hours"},    {"values"},
                                 {"rollups"}, {"latest"},     {"checksums"}};
};

}  // namespace

std::vector<Finding> check_database(const std::string& path) {
  Connection file = open_as_it_is(path);
  file.run("BEGIN");
  if (Statement check = file.query("PRAGMA integrity_check(1)"); check.step()) {
    if (const std::string verdict = check.text(); verdict != "ok") return {{"sqlite", verdict}};
  }
  if (is_current(file)) return Checker(file).run();
  file.run("COMMIT");
  std::string problem;
  Connection copy = upgraded_copy(file, problem);
  Checker checker(copy);
  checker.note("rollups", problem);
  return checker.run();
}

}  // namespace hostwalk::storage
