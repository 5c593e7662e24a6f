#include <filesystem>
#include <fstream>

#include "storage/sqlite/schema.hpp"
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
        poll.names.push_back({"n" + std::to_string(name), 1 + minute, 1000, 1});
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
      {"DELETE FROM names WHERE name = 'idle'", "samples of no poll or name"},
      {"UPDATE samples SET cpu_cs = cpu_cs + 1 WHERE poll_id = 5", "is not the sum of its polls"},
      {"UPDATE day_usage SET mem_kib = 1", "is not the sum of its hours"},
      {"DELETE FROM samples WHERE poll_id = 121", "do not add up to its 31 processes"},
      {"UPDATE samples SET cpu_cs = -1 WHERE poll_id = 179", "impossible samples"},
      {"UPDATE polls SET time = time - 600 WHERE id = 179", "out of order"},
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
      poll.names.push_back({"n" + std::to_string(name), 1 + minute % 180, 1000, 1});
  }
  store.write(next_day);
  store.close();
  const double growth = static_cast<double>(fs::file_size(store.db())) - size;
  EXPECT_NEAR(info.number("growth_bytes_per_day"), growth, growth / 4);
  EXPECT_CONTAINS(store({"db", "info"}).out, "Growth a day");
}

TEST_F(DatabaseFile, AMigrationIsAllOrNothing) {
  std::vector<std::string_view> steps(storage::migrations().begin(), storage::migrations().end());
  steps.emplace_back("ALTER TABLE polls ADD COLUMN added INTEGER");
  steps.emplace_back("DELETE FROM samples; not sql");
  storage::Connection db(store.db(), storage::Connection::Mode::write);
  const OptionalInt samples = db.optional_int("SELECT count(*) FROM samples");
  EXPECT_THROW(storage::migrate(db, steps), storage::SqliteError);
  EXPECT_EQ(db.optional_int("PRAGMA user_version"), storage::schema_version());
  EXPECT_EQ(db.optional_int("SELECT count(*) FROM samples"), samples);

  steps.pop_back();
  for (int twice = 0; twice < 2; ++twice) storage::migrate(db, steps);
  EXPECT_EQ(db.optional_int("PRAGMA user_version"), storage::schema_version() + 1);
  EXPECT_EQ(db.optional_int("SELECT count(*) FROM polls WHERE added IS NULL"), 180);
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
