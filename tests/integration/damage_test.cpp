// Kills and flipped bits. HOSTWALK_TRIALS sets how many of each a test makes.
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <random>
#include <set>
#include <thread>

#include "common/file.hpp"
#include "poller/query/commands.hpp"
#include "storage/admin/inspection.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

namespace fs = std::filesystem;

int trials() { return parse_number<int>(environment("HOSTWALK_TRIALS")).value_or(20); }

bool is_sound(const std::string& path) try {
  return std::ranges::all_of(storage::check_database(path), &std::string::empty, &storage::Finding::problem);
} catch (const Error&) {
  return false;
}

/// What the commands say about all of a history; nothing for one that refuses to answer.
std::vector<std::optional<std::string>> answers_of(const Store& store) {
  const std::pair<std::string, std::string> since{"since", "@0"};
  const std::vector<std::pair<std::string, query::Parameters>> questions{
      {"hosts", {}},
      {"alerts", {}},
      {"top", {}},
      {"top", {since, {"limit", "0"}}},
      {"events", {since}},
      {"history", {since, {"host", "*"}, {"name", "*"}}},
      {"mem", {since}},
      {"mem", {since, {"pools", "true"}}},
      {"mem", {since, {"numa", "true"}}}};
  std::vector<std::optional<std::string>> answers;
  for (const auto& [command, parameters] : questions) {
    try {
      answers.emplace_back(render(store.report(command, parameters), Format::csv));
    } catch (const Error&) {
      answers.emplace_back();
    }
  }
  return answers;
}

class Damage : public testing::Test {
 protected:
  Damage() { store.now = kMidnight + kDay; }

  void restore(const std::string& bytes) const {
    for (const char* suffix : {"-wal", "-shm"}) fs::remove(store.db() + suffix);
    store.dir.write("history.db", bytes);
  }
  std::string views() const {
    return run({"sqlite3", "-readonly", store.db(),
                "SELECT * FROM process_history; SELECT * FROM process_hourly; SELECT * FROM memory_history"})
        .out;
  }

  const std::string version_1 = file_text(source_file("tests/data/version-1-long.db"));
  Store store;
  std::mt19937 random{1};
};

TEST_F(Damage, NoFlippedBitChangesAnAnswerUnnoticed) {
  restore(version_1);
  ASSERT_EQ(store({"db", "upgrade"}).status, 0);
  const std::string sound = file_text(store.db());
  const auto right = answers_of(store);
  const std::string right_views = views();
  ASSERT_EQ(std::ranges::count(right, std::optional<std::string>()), 0);
  // SQLite's indexes have no checksums, so damage there can hide rows from a query. The check must still find
  // it.
  std::set<double> index_pages;
  for (const Row& page :
       store.sql("SELECT pageno FROM dbstat JOIN sqlite_schema USING (name) WHERE type = 'index'"))
    index_pages.insert(page.number("pageno"));
  const double page_bytes = store.sql("PRAGMA page_size").at(0).number("page_size");
  int noticed = 0;
  for (int trial = 0; trial < trials(); ++trial) {
    std::string bytes = sound;
    std::size_t place = 0;
    do {
      place = random() % bytes.size();
    } while (bytes[place] == 0);  // most zeros are unused space
    bytes[place] = static_cast<char>(bytes[place] ^ 1 << random() % 8);
    restore(bytes);
    const auto answers = answers_of(store);
    const bool is_in_index = index_pages.contains(std::floor(static_cast<double>(place) / page_bytes) + 1);
    for (std::size_t i = 0; i < answers.size() && !is_in_index; ++i)
      EXPECT_TRUE(!answers[i] || answers[i] == right[i]) << "byte " << place << " changes answer " << i;
    if (is_sound(store.db())) {
      EXPECT_TRUE(answers == right && views() == right_views) << "the check misses byte " << place;
    } else {
      ++noticed;
    }
  }
  RecordProperty("noticed", noticed);
  EXPECT_GT(noticed, trials() / 2);
}

TEST_F(Damage, AnUpgradeThatIsKilledAtAnyMomentLosesNothing) {
  restore(version_1);
  const auto right = answers_of(store);
  const std::chrono::duration<double> whole(store({"db", "upgrade"}).wall_seconds);
  int drafts = 0;
  for (int trial = 0; trial < trials(); ++trial) {
    restore(version_1);
    // The leak checker can hang a program that is killed while it runs.
    Child upgrade(store.command({"db", "upgrade"}), {"ASAN_OPTIONS=detect_leaks=0"});
    std::this_thread::sleep_for(whole * 1.1 * trial / trials());
    upgrade.stop(SIGKILL);
    drafts += fs::exists(store.db() + "-new") ? 1 : 0;
    ASSERT_TRUE(is_sound(store.db()));
    ASSERT_EQ(store({"db", "upgrade"}).status, 0);
    ASSERT_TRUE(answers_of(store) == right);
    ASSERT_FALSE(fs::exists(store.db() + "-new"));
  }
  RecordProperty("killed_with_a_draft", drafts);
}

TEST_F(Damage, AnUpgradeThatRunsOutOfRoomAtAnyPointLeavesTheFileAsItWas) {
  restore(version_1);
  ASSERT_EQ(store({"db", "upgrade"}).status, 0);
  const std::uintmax_t needed = fs::file_size(store.db());
  for (std::uintmax_t room = 40'000; room < needed; room += needed / 8) {
    restore(version_1);
    const Outcome outcome =
        run(Words{"prlimit", fmt::format("--fsize={}", room)} + store.command({"db", "upgrade"}));
    EXPECT_EQ(outcome.status, 1) << room;
    EXPECT_CONTAINS(outcome.err, "which is unchanged");
    EXPECT_TRUE(file_text(store.db()) == version_1);
    EXPECT_FALSE(fs::exists(store.db() + "-new"));
  }
}

/// The poll numbered `number` of one of three hosts. Each is ten minutes, in which the name "db" uses 10%.
PollRecord numbered_poll(int host, std::int64_t number) {
  PollRecord poll = poll_of(fmt::format("host{}", host), kMidnight + 600 * number, 60'000,
                            {{"db", 6000, 1000 + number, 1}});
  poll.host.interval_ms = 600'000;
  poll.baseline = std::to_string(number + 1);
  return poll;
}

/// It packs and expires for most of its time.
void write_rounds(storage::Writer& writer, std::int64_t first, std::int64_t count) {
  for (std::int64_t number = first; number < first + count; ++number) {
    writer.write(std::array{numbered_poll(0, number), numbered_poll(1, number), numbered_poll(2, number)});
    while (writer.tidy({std::chrono::hours(3), std::chrono::days(2)}, kMidnight + 600 * number)) {
    }
  }
}

/// Goes on from the stored counters, as a poller does.
[[noreturn]] void write_until_killed(const std::string& path, int ready) try {
  storage::Writer writer(path);
  const std::int64_t number = parse_number<std::int64_t>(writer.baselines()["host0"]).value_or(0);
  close(ready);
  write_rounds(writer, number, 100'000);
  _exit(0);
} catch (...) {
  _exit(1);
}

TEST_F(Damage, KillsDuringPackingAndExpiryLoseAndDoubleNothing) {
  // By then there are polls and hours to expire.
  constexpr std::int64_t kBeforeKills = 3 * kDay / 600 + 1;
  write_rounds(store.writer(), 0, kBeforeKills);
  store.close();
  std::int64_t polls = kBeforeKills;
  for (int trial = 0; trial < trials() || polls == kBeforeKills; ++trial) {
    std::array<int, 2> ready{};
    ASSERT_EQ(pipe(ready.data()), 0);
    const pid_t writer = fork();
    ASSERT_NE(writer, -1);
    if (writer == 0) write_until_killed(store.db(), ready[1]);
    close(ready[1]);
    char byte = 0;
    EXPECT_EQ(read(ready[0], &byte, 1), 0);
    close(ready[0]);
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 60'000));
    kill(writer, SIGKILL);
    int status = 0;
    waitpid(writer, &status, 0);
    ASSERT_TRUE(WIFSIGNALED(status));

    ASSERT_TRUE(is_sound(store.db()));
    const std::int64_t before =
        std::exchange(polls, parse_number<std::int64_t>(store.writer().baselines()["host0"]).value_or(0));
    store.close();
    ASSERT_GE(polls, before);
    query::Fleet fleet(Words{store.db()});
    Report unused;
    const auto hosts = fleet.select(query::Query({}, 0), unused);
    ASSERT_EQ(hosts.size(), 3U);
    for (const query::FleetHost* host : hosts) {
      const Slice sum = fleet.sum(*host, {}, storage::Subject::processes);
      ASSERT_EQ(sum.measured_cs, 60'000 * polls);
      ASSERT_EQ(sum.names().back().tallies[kCpu].total, 6000 * polls);
    }
  }
  const storage::Summary summary = storage::summarise(store.db());
  EXPECT_GT(summary.polls_since, summary.hours_since);
  EXPECT_GT(summary.hours_since, summary.first_poll);
}

}  // namespace
}  // namespace hostwalk::test
