#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

#include "tests/support/expect.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

namespace fs = std::filesystem;

const Words kPollNobody{"poll", "--once", "--timeout", "10ms", "--retries", "0", "127.0.0.1:1"};

/// Three hours of one host.
class DatabaseFile : public testing::Test {
 protected:
  DatabaseFile() {
    for (std::int64_t minute = 0; minute < 180; ++minute) {
      auto poll = poll_of("web1", kMidnight + 60 * minute, 6000, {{"idle", 0, 5, 1}});
      for (int name = 0; name < 30; ++name)
        poll.names.emplace_back("n" + std::to_string(name), 1 + minute, 1000, 1);
      store.write({poll});
    }
    store.close();
  }

  void change(const std::string& sql) { ASSERT_EQ(run({"sqlite3", store.db(), sql}).err, ""); }

  void expect_refused_and_untouched(const std::string& cause, bool by_queries_too = true) {
    const std::string before = file_text(store.db());
    for (const Words& command : {kPollNobody, {"db", "check"}, {"top"}}) {
      if (command[0] == "top" && !by_queries_too) continue;
      const Outcome outcome = store(command);
      EXPECT_EQ(outcome.status, 1) << command[0];
      EXPECT_CONTAINS(outcome.err, cause);
      EXPECT_EQ(occurrences(outcome.err, "\n"), 1U) << outcome.err;
    }
    EXPECT_TRUE(file_text(store.db()) == before);
  }

  Store store;
};

TEST_F(DatabaseFile, AForeignFileIsRefusedAndNothingAppearsBesideIt) {
  for (const bool is_sqlite : {false, true}) {
    for (const auto& file : fs::directory_iterator(store.dir.path())) fs::remove(file);
    if (is_sqlite) {
      change("PRAGMA journal_mode = WAL; CREATE TABLE hosts (name)");
    } else {
      store.dir.write("history.db", "my notes\n");
    }
    expect_refused_and_untouched(is_sqlite ? "another program's database" : "not a SQLite database");
    EXPECT_EQ(std::distance(fs::directory_iterator(store.dir.path()), {}), 1);
  }
}

TEST_F(DatabaseFile, ANewerOneIsRefused) {
  change("PRAGMA user_version = 999");
  expect_refused_and_untouched("schema version 999, from a newer hostwalk");
}

TEST_F(DatabaseFile, ATruncatedOneIsRefused) {
  fs::resize_file(store.db(), fs::file_size(store.db()) / 2);
  expect_refused_and_untouched("damaged");
}

TEST_F(DatabaseFile, OneWithAPageOfNonsenseIsRefused) {
  std::fstream(store.db(), std::ios::in | std::ios::out | std::ios::binary).seekp(-2 * 4096L, std::ios::end)
      << std::string(4096, 'x');
  expect_refused_and_untouched("damaged", false);
}

TEST_F(DatabaseFile, CheckFindsWhatSqliteCannot) {
  EXPECT_EQ(store({"db", "check"}).status, 0);
  const std::string sound = file_text(store.db());
  const std::map<std::string, std::string> faults{
      {"DELETE FROM names WHERE name = 'idle'", "has figures of no name"},
      {"UPDATE names SET name = 'other' WHERE name = 'idle'", "a row of names does not match its checksum"},
      {"UPDATE blocks SET measured_cs = measured_cs + 1 WHERE id = 60", "web1"},
      {"UPDATE blocks SET digits = zeroblob(length(digits)) WHERE id = 60", "checksum"},
      {"UPDATE days SET cpus = 1", "checksum"},
      {"DELETE FROM blocks WHERE id = 60", "is not the sum of its hours"},
      {"DELETE FROM blocks WHERE id = 180", "its latest poll is missing"},
      {"UPDATE poll_times SET time = time - 600 WHERE position = 5", "other times in the views"},
      {"DROP VIEW process_hourly", "the view process_hourly has been changed"},
  };
  for (const auto& [sql, problem] : faults) {
    store.dir.write("history.db", sound);
    change(sql);
    const Outcome outcome = store({"db", "check"});
    EXPECT_EQ(outcome.status, 1) << sql;
    EXPECT_CONTAINS(outcome.out, problem);
  }
}

TEST_F(DatabaseFile, InfoShowsSpanSizeAndGrowth) {
  const Row info = store.rows({"db", "info"}).at(0);
  EXPECT_EQ(info.text("first_poll"), "2026-12-24T00:00:00Z");
  EXPECT_EQ(info.text("last_poll"), "2026-12-24T02:59:00Z");
  EXPECT_EQ(info.number("polls"), 180);
  const auto size = static_cast<double>(fs::file_size(store.db()));
  EXPECT_EQ(info.number("size_bytes"), size);

  std::vector<PollRecord> next_day;
  for (std::int64_t minute = 180; minute < 180 + 1440; ++minute) {
    auto& poll = next_day.emplace_back(poll_of("web1", kMidnight + 60 * minute, 6000, {{"idle", 0, 5, 1}}));
    for (int name = 0; name < 30; ++name)
      poll.names.emplace_back("n" + std::to_string(name), 1 + minute % 180, 1000, 1);
  }
  store.write(next_day);
  store.close();
  const double growth = static_cast<double>(fs::file_size(store.db())) - size;
  EXPECT_NEAR(info.number("growth_bytes_per_day"), growth, growth / 4);
  EXPECT_CONTAINS(store({"db", "info"}).out, "Growth a day");
}

TEST_F(DatabaseFile, AQueryNamesTheDamageInsteadOfAnsweringAndPollingGoesOn) {
  change("UPDATE blocks SET digits = zeroblob(length(digits)) WHERE id = 60");
  const Outcome outcome = store({"top", "--at", at(kMidnight + 600)});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_CONTAINS(outcome.err, "web1");
  EXPECT_CONTAINS(outcome.err, "2026-12-24T00:00:00Z");
  EXPECT_EQ(store({"top", "--at", at(kMidnight + 4000)}).status, 0);
  store.write({poll_of("web1", kMidnight + 20'000, 6000, {{"new", 60, 1, 1}})});
  EXPECT_EQ(store.ask("top").at(0).text("name"), "new");
}

TEST_F(DatabaseFile, ADamagedHourInProgressBecomesAGapWhenItIsPacked) {
  change("UPDATE blocks SET measured_cs = 1 WHERE id = 180");
  store.write({poll_of("web1", kMidnight + 20'000, 6000, {{"new", 60, 1, 1}})});
  store.now = kMidnight + 20'000;
  EXPECT_CONTAINS(row_with(store.ask("events", {{"since", "1d"}}), "kind", "gap").text("text"), "damaged");
  EXPECT_EQ(store({"db", "check"}).status, 0);
}

TEST_F(DatabaseFile, ADamagedHourLeavesNothingBehindWhenItHasExpired) {
  change("UPDATE blocks SET measured_cs = 1 WHERE id = 60");
  for (int day = 1; day <= 5; ++day) {
    store.now = kMidnight + day * kDay;
    store.write({poll_of("web1", store.now, 6000, {{"new", 60, 1, 1}})});
  }
  store.expire({.polls = std::chrono::days(2), .hours = std::chrono::days(3)});
  const Outcome check = store({"db", "check"});
  EXPECT_EQ(check.status, 0) << check.out;
}

// Stored files hold these, so they cannot change within a version of the format.
TEST(Checksums, AreThoseOfTheFormat) {
  storage::Connection db("", storage::Connection::Mode::in_memory);
  EXPECT_EQ(db.optional_int("SELECT row_checksum(1, NULL, 'text', -2, x'00ff', 3)"), 97'560'958);
  EXPECT_EQ(storage::checksum_of("0123456789"), 100'122'911);
}

TEST_F(DatabaseFile, ABackupThatDoesNotFitLeavesNothingAndNamesItsTarget) {
  const TempDir target;
  const Outcome outcome =
      run(Words{"prlimit", "--fsize=40000"} + store.command({"db", "backup", target / "copy.db"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_CONTAINS(outcome.err, target / "copy.db");
  EXPECT_LACKS(outcome.err, store.db());
  EXPECT_TRUE(fs::is_empty(target.path()));
}

TEST_F(DatabaseFile, APollerStartsOnARestoredBackupThatAReaderHasOpen) {
  const Hostwalk restored;
  ASSERT_EQ(store({"db", "backup", restored.db()}).status, 0);
  storage::Connection reader(restored.db(), storage::Connection::Mode::read);
  reader.run("BEGIN");
  ASSERT_EQ(reader.optional_int("SELECT count(*) FROM hosts"), 1);
  Child poller(
      restored.command({"poll", "--interval", "1s", "--timeout", "10ms", "--retries", "0", "127.0.0.1:1"}));
  poller.await_log("polling goes on");
  reader.run("COMMIT");
  poller.await_log("and 0 lost");
  EXPECT_TRUE(eventually([&] { return restored.rows({"db", "info"}).at(0).number("polls") > 180; }));
}

TEST_F(DatabaseFile, TheLogStaysWithinItsSizeWhileReadersAlwaysOverlap) {
  store.writer();
  std::atomic<bool> is_done = false;
  const auto read_in_turns = [&] {
    storage::Connection reader(store.db(), storage::Connection::Mode::read);
    while (!is_done) {
      reader.run("BEGIN");
      reader.run("SELECT count(*) FROM hosts");
      std::this_thread::sleep_for(300ms);
      reader.run("COMMIT");
    }
  };
  const std::jthread first(read_in_turns);
  std::this_thread::sleep_for(150ms);
  const std::jthread second(read_in_turns);
  std::uintmax_t largest = 0;
  for (int i = 0; i < 200; ++i) {
    PollRecord poll = poll_of("web1", kMidnight + 20'000 + i, 100, {});
    poll.baseline.assign(400'000, static_cast<char>(i));
    store.write({poll});
    largest = std::max(largest, fs::file_size(store.db() + "-wal"));
  }
  is_done = true;
  EXPECT_GT(largest, 10U << 20);
  EXPECT_LE(largest, 32U << 20);
}

TEST_F(DatabaseFile, AUserWithOnlyReadAccessCanQuery) {
  fs::copy_file(hostwalk_program(), store.dir / "hostwalk");
  const Words as_other =
      geteuid() == 0 ? Words{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"} : Words{};
  const auto expect_polls = [&](std::size_t polls) {
    run({"chmod", "-R", "a-w,a+r", store.dir.path()});
    const Outcome outcome =
        run(as_other + Words{store.dir / "hostwalk", "history", "--host", "web1", "--since", "@0", "--until",
                             "2100-01-01", "--format", "json", "--db", store.db()});
    run({"chmod", "-R", "u+w", store.dir.path()});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(parse_rows(outcome.out).size(), polls);
  };
  expect_polls(180);
  change("SELECT count(*) FROM hosts");  // the shell removes the -wal and -shm files
  expect_polls(180);
  store.write({poll_of("web1", kMidnight + 20'000, 6000, {})});  // and with the writer at work
  expect_polls(181);
}

}  // namespace
}  // namespace hostwalk::test
