#include <filesystem>

#include "common/time_text.hpp"
#include "storage/admin/inspection.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

using std::chrono::days;

class LongHistory : public testing::Test {
 protected:
  /// Polls of web1 every `interval`, in which `db` uses 10% and `names` more names come along.
  void fill(UnixTime from, UnixTime to, std::int64_t interval, int names = 0) {
    std::vector<PollRecord> polls;
    for (UnixTime time = from; time < to; time += interval) {
      auto& poll =
          polls.emplace_back(poll_of("web1", time, interval * 100, {{"db", interval * 10, 1000, 1}}));
      for (int name = 0; name < names; ++name)
        poll.names.emplace_back("n" + std::to_string(name), 1 + name, time % 9973, 1);
    }
    store.write(polls);
    store.now = polls.back().time;
  }
  double count(const std::string& rows) const {
    return store.sql("SELECT count(*) AS n FROM " + rows).at(0).number("n");
  }
  void expect_sound() const {
    for (const storage::Finding& finding : storage::check_database(store.db()))
      EXPECT_EQ(finding.problem, "");
  }

  Store store;
};

TEST_F(LongHistory, AOneMinuteSpikeIsStillVisibleAYearLaterAndTheQuerySaysItWidened) {
  fill(kMidnight, kMidnight + 3 * kHour, 60);
  store.write(
      {poll_of("web1", kMidnight + 3 * kHour, 6000, {{"db", 600, 1000, 1}, {"backup", 21'000, 9000, 2}})});
  fill(kMidnight + 3 * kHour + 60, kMidnight + kDay, 60);
  fill(kMidnight + kDay, kMidnight + 366 * kDay, 6 * kHour);
  store.expire({});
  const storage::Summary summary = storage::summarise(store.db());
  EXPECT_EQ(summary.first_poll, kMidnight);
  EXPECT_EQ(summary.hours_since, kMidnight + (365 - 90) * kDay);
  EXPECT_EQ(summary.polls_since, kMidnight + (365 - 14) * kDay);

  const Report report = store.report("top", {{"at", at(kMidnight + 3 * kHour)}});
  EXPECT_CONTAINS(report.notes.at(0), "widened to whole days");
  const Row backup = row_with(parse_rows(render(report, Format::json)), "name", "backup");
  EXPECT_EQ(backup.number("cpu_peak_percent"), 350);
  EXPECT_EQ(backup.number("cpu_percent"), 0.24);
  EXPECT_EQ(backup.number("mem_kib"), 9000);
  EXPECT_LACKS(join(store.report("top", {{"since", at(kMidnight)}}).notes, " "), "widened");
  EXPECT_EQ(store.ask("top", {{"at", at(store.now - 20 * kDay - 3 * kHour)}}).at(0).number("cpu_percent"),
            10);
  EXPECT_CONTAINS(store.report("history", {{"host", "web1"}, {"since", "30d"}}).notes.at(0),
                  "widened to whole hours");
  expect_sound();
}

TEST_F(LongHistory, ExpiryGoesInSmallStepsAndEachLeavesTheFileSound) {
  fill(kMidnight, kMidnight + 10 * kDay, 1200);
  int steps = 0;
  for (double before = count("memory_history"); store.writer().tidy({days(2), days(3), days(4)}, store.now);
       ++steps) {
    EXPECT_LE(before - count("memory_history"), 16 * 3);
    before = count("memory_history");
    EXPECT_EQ(store.ask("top", {{"since", "100d"}}).at(0).number("cpu_percent"), 10);
    expect_sound();
  }
  EXPECT_GT(steps, 10);
  EXPECT_EQ(count("days"), 5);
}

TEST_F(LongHistory, AHostOrANameThatNothingIsLeftOfIsForgotten) {
  PollRecord retired = poll_of("retired", kMidnight, 6000, {{"gone", 5, 5, 1}});
  retired.events = {{"reboot", ""}};
  retired.baseline = "counters";
  store.write({retired});
  fill(kMidnight, kMidnight + 10 * kDay, 6 * kHour);
  store.expire({days(2), days(2), days(2)});
  EXPECT_EQ(count("hosts") + count("names") + count("events") + count("baselines"), 2);
  retired.time = store.now;
  store.write({retired});
  EXPECT_EQ(store.ask("top", {{"host", "retired"}}).at(0).text("name"), "gone");
  expect_sound();
}

TEST_F(LongHistory, ASizeCapExpiresTheOldestFirstAndShrinksTheFile) {
  fill(kMidnight, kMidnight + 4 * kDay, 60, 30);
  constexpr std::int64_t kCap = 270'000;
  store.close();
  EXPECT_GT(std::filesystem::file_size(store.db()), 2U * kCap);
  store.expire({.max_bytes = kCap});
  store.close();
  EXPECT_LE(std::filesystem::file_size(store.db()), kCap);
  const storage::Summary summary = storage::summarise(store.db());
  EXPECT_EQ(summary.first_poll, kMidnight);
  EXPECT_EQ(summary.polls, (store.now - *summary.polls_since) / 60 + 1);
  EXPECT_GT(summary.polls, 300);
  expect_sound();

  store.expire({.max_bytes = 1});
  EXPECT_EQ(store.ask("top").size(), 20U);
}

TEST_F(LongHistory, ACapThatTheHourInProgressBreaksCostsNoOldDay) {
  store.write({poll_of("web1", kMidnight, 6000, {{"db", 600, 1, 1}})});
  fill(kMidnight + 9 * kDay, kMidnight + 9 * kDay + kHour, 10, 30);
  store.expire({.max_bytes = 1});
  EXPECT_EQ(storage::summarise(store.db()).first_poll, kMidnight);
}

TEST_F(LongHistory, AStepOfMemHasTheDetailsOfItsFullestPoll) {
  for (const std::int64_t minute : {0, 1, 2, 60}) {
    auto poll = poll_of("web1", kMidnight + 60 * minute, 6000, {});
    poll.memory = settle({.total_kib = 100, .available_kib = minute == 1 ? 1 : 50}, {});
    poll.detail = std::make_shared<const MemoryDetail>(MemoryDetail{.activity = {.oom_kills = minute}});
    store.write({poll});
  }
  EXPECT_EQ(store.ask("mem", {{"since", "2h"}, {"step", "1h"}}).at(0).number("oom_kills"), 1);
}

TEST_F(LongHistory, AClockThatJumpsForwardExpiresNothingAndCanComeBack) {
  fill(kMidnight, kMidnight + 5 * kDay, 1200);
  const double polls = count("memory_history");
  fill(kMidnight + 3650 * kDay, kMidnight + 3650 * kDay + 2 * kHour, 1200);
  store.expire({});
  EXPECT_EQ(count("memory_history"), polls + 6);

  store.write({poll_of("web1", kMidnight + 5 * kDay, 6000, {{"db", 3000, 1000, 1}})});
  store.now = kMidnight + 5 * kDay;
  store.expire({});
  EXPECT_EQ(store.ask("top").at(0).number("cpu_percent"), 50);
  EXPECT_EQ(store.ask("history", {{"host", "web1"}, {"since", "30m"}}).size(), 2U);
  EXPECT_EQ(store.ask("top", {{"at", at(store.now + 1)}}).at(0).number("cpu_percent"), 50);
  store.write({poll_of("left-in-the-future", kMidnight + 3650 * kDay, 6000, {{"db", 60, 1, 1}})});
  EXPECT_EQ(store.ask("top", {{"fleet", "true"}}).at(0).number("cpu_percent"), 50);
  expect_sound();
}

TEST_F(LongHistory, RowsDatedInTheFutureExpireOnceAWholeRetentionHasBeenWrittenAfterThem) {
  const storage::Retention retention{days(2), days(3), days(4)};
  const std::string in_future = fmt::format(" WHERE time > {}", kMidnight + 100 * kDay);
  fill(kMidnight + 3650 * kDay, kMidnight + 3650 * kDay + 2 * kHour, 1200);
  fill(kMidnight, kMidnight + kDay, 1200);
  store.expire(retention);
  EXPECT_EQ(count("memory_history" + in_future), 6);
  fill(kMidnight + kDay, kMidnight + 6 * kDay, 1200);
  store.expire(retention);
  EXPECT_EQ(count("blocks" + in_future) + count("days" + in_future), 0);
  expect_sound();
}

TEST_F(LongHistory, AClockThatIsSetBackForAWhileDeletesNothing) {
  fill(kMidnight, kMidnight + 5 * kDay, 1200);
  fill(kMidnight - 3650 * kDay, kMidnight - 3650 * kDay + 3 * kHour, 1200);
  store.expire({});
  EXPECT_EQ(count("memory_history"), 5 * 72 + 9);
}

TEST_F(LongHistory, AClockThatStepsBackCorruptsNoOrderRollupOrPercentage) {
  fill(kMidnight, kMidnight + 2 * kHour, 60);
  fill(kMidnight + kHour / 2 + 1, kMidnight + kHour + 600, 60);
  store.write({poll_of("web1", kMidnight + kHour + 5, 6000, {{"latest", 600, 1, 1}})});
  EXPECT_EQ(store.ask("top").at(0).text("name"), "latest");
  fill(kMidnight + kHour + 65, kMidnight + 3 * kHour + 65, 60);

  const Rows rows = store.ask("history", {{"host", "web1"}, {"since", at(kMidnight)}});
  EXPECT_EQ(rows.size(), 120U + 40 + 1 + 120);
  EXPECT_TRUE(std::ranges::is_sorted(rows, {}, [](const Row& row) { return row.text("time"); }));
  for (const Row& row : rows) ASSERT_EQ(row.number("cpu_percent"), 10);
  const Rows hours = store.ask("history", {{"host", "web1"}, {"since", at(kMidnight)}, {"step", "1h"}});
  EXPECT_EQ(hours.size(), 4U);
  for (const Row& row : hours) EXPECT_EQ(row.number("cpu_percent"), 10);
  EXPECT_EQ(count("process_history"), 281);
  EXPECT_EQ(count("process_hourly WHERE name = 'db'"), 4);
  EXPECT_EQ(store.sql("SELECT * FROM process_hourly WHERE name = 'latest'").at(0).number("cpu_percent"),
            0.08);
  expect_sound();
}

TEST_F(LongHistory, GrowthFindsTheLeakAndNotTheSpikeTheStepOrTheSawtooth) {
  std::vector<PollRecord> polls;
  for (std::int64_t minute = 0; minute < std::int64_t{3} * 1440; minute += 5) {
    const std::int64_t sawtooth = minute % 60 * 10'000;
    polls.push_back(poll_of("web1", kMidnight + minute * 60, 30'000,
                            {{"leak", 0, 1000 + minute * 2, 1},
                             {"sawtooth", 0, 9000 + sawtooth, 1},
                             {"step", 0, minute > 2000 ? 900'000 : 10, 1},
                             {"spike", 0, minute > 4300 ? 5'000'000 : 10, 1},
                             {"leak-under-sawtooth", 0, minute + sawtooth, 1}}));
  }
  store.write(polls);
  store.now = polls.back().time;
  for (const bool expired : {false, true}) {
    if (expired) store.expire({.polls = std::chrono::hours(1)});
    const Rows rows = store.ask("top", {{"by", "growth"}, {"since", "3d"}});
    EXPECT_EQ(rows.at(0).text("name"), "leak");
    EXPECT_EQ(rows.at(0).number("growth_kib_per_hour"), 120);
    EXPECT_EQ(rows.at(1).number("growth_kib_per_hour"), 60);
    EXPECT_EQ(rows.at(2).number("growth_kib_per_hour"), 0);
  }
}

TEST_F(LongHistory, StepsFollowTheLocalClockAcrossDaylightSaving) {
  setenv("TZ", "Europe/Berlin", 1);
  tzset();
  const UnixTime start = parse_time("2026-10-24", 0, "");
  fill(start, parse_time("2026-10-27", 0, ""), 1200);
  Words starts;
  for (const Row& row : store.ask("history", {{"host", "web1"}, {"since", at(start)}, {"step", "1d"}}))
    starts.push_back(row.text("time"));
  EXPECT_EQ(starts, (Words{"2026-10-23T22:00:00Z", "2026-10-24T22:00:00Z", "2026-10-25T23:00:00Z"}));
  EXPECT_EQ(
      store
          .ask("history",
               {{"host", "web1"}, {"since", "2026-10-25"}, {"until", "2026-10-25 23:59"}, {"step", "1h"}})
          .size(),
      25U);

  setenv("TZ", "Asia/Kolkata", 1);
  tzset();
  EXPECT_EQ(
      store.ask("history", {{"host", "web1"}, {"since", "2026-10-25"}, {"step", "1d"}}).at(1).text("time"),
      "2026-10-25T18:30:00Z");
  setenv("TZ", "UTC", 1);
  tzset();
}

TEST_F(LongHistory, SeveralFilesAreReadAsOneAlsoWhereAHostMoved) {
  fill(kMidnight, kMidnight + 2 * kHour, 60);
  Store other;
  other.write({poll_of("db1", store.now, 6000, {{"postgres", 60, 1, 1}}),
               poll_of("web1", store.now + 60, 720'000, {{"db", 216'000, 1, 1}})});
  const auto ask = [&](std::string_view command, const query::Parameters& parameters) {
    return parse_rows(
        render(run_query({store.db(), other.db()}, command, parameters, store.now + 60), Format::json));
  };
  EXPECT_EQ(ask("hosts", {}).size(), 2U);
  EXPECT_EQ(row_with(ask("top", {}), "name", "db").number("cpu_percent"), 30);
  EXPECT_EQ(row_with(ask("top", {{"since", "1d"}}), "name", "db").number("cpu_percent"), 20);
  EXPECT_EQ(ask("top", {{"at", at(kMidnight + 600)}}).size(), 1U);
  EXPECT_EQ(ask("history", {{"host", "web1"}, {"name", "db"}, {"since", "1d"}}).size(), 121U);
  storage::back_up(store.db(), other.dir / "copy.db");
  EXPECT_EQ(run_query({store.db(), other.dir / "copy.db"}, "history", {{"host", "web1"}, {"since", "1d"}},
                      store.now)
                .rows.size(),
            120U);
}

TEST_F(LongHistory, AFilterOnHostAndTimeScansNoTableOfAnyView) {
  fill(kMidnight, kMidnight + 2 * kHour, 600);
  for (const char* view : {"process_history", "process_hourly", "memory_history", "usage_history",
                           "usage_hourly", "command_history", "command_hourly"}) {
    const std::string plan =
        run({"sqlite3", store.db(),
             fmt::format("EXPLAIN QUERY PLAN SELECT * FROM {} WHERE host = 'web1' AND time BETWEEN 1 AND 2",
                         view)})
            .out;
    EXPECT_CONTAINS(plan, "time>? AND time<?");
    EXPECT_EQ(occurrences(plan, "SCAN "), occurrences(plan, "SCAN (subquery") +
                                              occurrences(plan, "SCAN unpacked_") +
                                              occurrences(plan, " VIRTUAL TABLE "))
        << plan;
  }
}

TEST_F(LongHistory, TheManualsSqlRecipesGiveRows) {
  const UnixTime now = unix_now();
  fill(now - 3 * kDay, now - 60, 600);
  auto last = poll_of("web1", now - 60, 6000, {{"postgres", 6000, 1000, 1}, {"db", 0, 5000, 1}});
  last.memory = settle({.total_kib = 100, .available_kib = 1}, {});
  store.write({last, poll_of("web1", now, 6000, {{"db", 0, 5000, 1}})});
  const std::string manual = file_text(source_file("docs/storage.md"));
  std::size_t recipes = 0;
  for (std::size_t start = 0; (start = manual.find("```sql\n", start)) != std::string::npos; ++recipes) {
    start += 7;
    const std::string recipe = manual.substr(start, manual.find("```", start) - start);
    EXPECT_FALSE(store.sql(recipe).empty()) << recipe;
  }
  EXPECT_EQ(recipes, 5U);
}

}  // namespace
}  // namespace hostwalk::test
