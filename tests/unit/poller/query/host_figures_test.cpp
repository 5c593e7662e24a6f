// `load`, `df`, the weekly review, and checks and watches on the host's figures.
#include "poller/alerts/watcher.hpp"
#include "poller/query/check.hpp"
#include "poller/why/inquiry.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/made_up_host.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

/// In minute N, iowait is N% and /data is N% full.
PollRecord poll_in_minute(std::int64_t minute) {
  PollRecord poll = poll_of("a", kMidnight + minute * 60, 6000, {{"x", 6000, 100, 1}});
  poll.load = {.load1 = 150, .user = 2000, .system = 500, .iowait = minute * 100};
  poll.file_systems = {{"/", 1000, 100, 1000, 9500, {}, 10},
                       {"/data", 10'000, minute * 100, minute * 100, {}, (100 - minute) * 60, 10}};
  return poll;
}

Words column(const Rows& rows, const std::string& field) {
  Words texts;
  for (const Row& row : rows) texts.push_back(row.text(field));
  return texts;
}

class HostFiguresInHistory : public testing::Test {
 protected:
  void SetUp() override {
    std::vector<PollRecord> polls;
    for (std::int64_t minute = 1; minute < 60; ++minute) polls.push_back(poll_in_minute(minute));
    store.write(polls);
  }
  std::string check(const std::string& metric, const std::string& critical,
                    const std::string& name = "") const {
    try {
      return query::check(Words{store.db()},
                          {.host = "a", .name = name, .metric = metric, .critical = critical}, store.now)
          .line;
    } catch (const Error& error) {
      return error.what();
    }
  }

  Store store;
};

TEST_F(HostFiguresInHistory, LoadIsAveragedAndDfIsAtItsWorstAlsoAfterThePollsExpire) {
  EXPECT_EQ(store.ask("load").at(0).number("iowait_percent"), 59);
  EXPECT_TRUE(store.ask("load").at(0).is_null("steal_percent"));
  EXPECT_EQ(
      row_with(store.ask("df", {{"at", at(kMidnight + 600)}}), "mount", "/data").number("full_in_hours"),
      1.5);
  EXPECT_EQ(store.ask("load", {{"since", at(kMidnight)}, {"step", "10m"}}).at(1).number("iowait_percent"),
            14.5);
  for (const bool has_expired : {false, true}) {
    for (int day = 0; has_expired && day < 4; ++day) {
      store.write({poll_of("b", store.now += kDay, {}, {})});
      store.expire({.polls = std::chrono::days(2)});
    }
    EXPECT_EQ(store.sql("SELECT * FROM load_history WHERE host = 'a'").empty(), has_expired);
    const query::Parameters hour{{"host", "a"}, {"since", at(kMidnight)}, {"step", "1h"}};
    EXPECT_EQ(store.ask("load", hour).at(0).number("iowait_percent"), 30);
    EXPECT_EQ(store.ask("load", hour).at(0).number("load1"), 1.5);
    const Row data = row_with(store.ask("df", hour), "mount", "/data");
    EXPECT_EQ(data.number("used_percent"), 59);
    EXPECT_EQ(data.number("full_in_hours"), 0.68);
    EXPECT_TRUE(row_with(store.ask("df", hour), "mount", "/").is_null("full_in_hours"));
    EXPECT_EQ(store({"db", "check"}).status, 0);
  }
}

TEST_F(HostFiguresInHistory, TheViewsHaveEachPoll) {
  const Row load = store
                       .sql(
                           "SELECT count(*) AS polls, avg(iowait_percent) AS iowait, min(load1) AS load1, "
                           "max(cpus) AS cpus, max(steal_percent) AS steal FROM load_history")
                       .at(0);
  EXPECT_EQ(load.number("polls"), 59);
  EXPECT_EQ(load.number("iowait"), 30);
  EXPECT_EQ(load.number("load1"), 1.5);
  EXPECT_EQ(load.number("cpus"), 4);
  EXPECT_TRUE(load.is_null("steal"));
  const Rows disks =
      store.sql(fmt::format("SELECT * FROM file_system_history WHERE time = {}", kMidnight + 600));
  EXPECT_EQ(row_with(disks, "mount", "/data").number("used_percent"), 10);
  EXPECT_EQ(row_with(disks, "mount", "/data").number("full_in_seconds"), 5400);
  EXPECT_EQ(row_with(disks, "mount", "/").number("inodes_used_percent"), 95);
}

TEST_F(HostFiguresInHistory, EachCanBeChecked) {
  EXPECT_CONTAINS(check("host-cpu", "20"), "CRITICAL - a: 25.0% of all CPUs is in use | host-cpu=25%;;20;0");
  EXPECT_CONTAINS(check("iowait", "60"), "OK - a: the CPUs wait for the disks 57.0% of the time");
  EXPECT_CONTAINS(check("load", "1"), "CRITICAL - a: the load average is 1.5");
  EXPECT_CONTAINS(check("disk-used", "50"), "CRITICAL - a: /data is 59.0% full");
  EXPECT_CONTAINS(check("disk-used", "50", "/"), "OK - a: / is 10.0% full");
  EXPECT_CONTAINS(check("disk-inodes", "90"), "CRITICAL - a: / has 95.0% of its inodes in use");
  EXPECT_CONTAINS(check("disk-full-in", "24:"), "CRITICAL - a: /data will be full in 41m");
  EXPECT_CONTAINS(check("disk-full-in", "24:", "/"), "OK - a: / is not filling up | disk-full-in=U;");
  EXPECT_CONTAINS(check("disk-full-in", "24"), "for under 24 hours, write 24:");
  EXPECT_CONTAINS(check("disk-used", "50", "/nope"), "no file system that matches /nope");
  for (const char* unknown : {"steal", "pressure", "oom"})
    EXPECT_CONTAINS(check(unknown, "1"), "does not report that");
}

TEST_F(HostFiguresInHistory, ADiskThatHangsIsNotCalledHealthy) {
  PollRecord poll = poll_in_minute(60);
  poll.file_systems[1] = {"/data"};
  store.write({poll});
  EXPECT_CONTAINS(check("disk-used", "50"), "the size of /data is unknown");
}

TEST(AlertsSayWhy, AnAlertCarriesTheLeadingFindings) {
  Store store;
  const alerts::Watch watch{
      .name = "busy", .condition = {{&alerts::find_quantity("host-cpu", ""), "", {alerts::Range("60", "")}}}};
  const auto stage = [](Minute& minute) {
    if (minute.time > kMidnight + 2400) minute.jobs.push_back(cron_script("/opt/jobs/report.py", 520));
  };
  const alerts::Watcher judge({watch});
  store.writer().write(MadeUpHost{.stage = stage}.polls(kMidnight, store.now), judge, why::explain_alert);
  const std::string text = store.ask("alerts").at(0).text("text");
  EXPECT_CONTAINS(text, "of all CPUs is in use (range 60); top: python3 520.0%");
  EXPECT_CONTAINS(
      text, "; why: python3 /opt/jobs/report.py used 5.2 of 8 cores since 00:40 (usually none). User backup");
}

class WeeklyReview : public testing::Test {
 protected:
  /// Two hours. In the second, `grows` doubles, `fresh` starts, `old` has gone, and host b is down.
  void SetUp() override {
    store.now = kMidnight + 2 * kHour;
    std::vector<PollRecord> polls;
    for (UnixTime time = kMidnight + 60; time <= store.now; time += 60) {
      const bool is_later = time > kMidnight + kHour;
      PollRecord& poll =
          polls.emplace_back(poll_of("a", time, 6000,
                                     {{"steady", 6000, 500, 1},
                                      {"grows", is_later ? 2400 : 1200, is_later ? 4096 : 1024, 1},
                                      {is_later ? "fresh" : "old", is_later ? 600 : 3000, 100, 1}}));
      poll.memory = settle({.total_kib = 1000,
                            .free_kib = 1,
                            .available_kib = !is_later         ? 800
                                             : time % 120 == 0 ? 700
                                                               : 500},
                           {});
      poll.file_systems = {{"/", 100, 5, 500}, {"/data", 100, 50, is_later ? 7000 : 5000}};
      polls.push_back(is_later ? failed_poll("b", time) : poll_of("b", time, 6000, {{"x", 60, 1, 1}}));
      if (is_later) polls.push_back(poll_of("c", time, 6000, {{"x", 18'000, 1, 1}}));
    }
    store.write(polls);
  }

  Store store;
  query::Parameters compared{{"since", at(kMidnight + kHour + 1)}, {"compare", "1h"}};
};

TEST_F(WeeklyReview, OverviewHasAveragesPeaksTheFullestDiskAndChanges) {
  const Rows rows = store.ask("overview", compared);
  const Row a = row_with(rows, "host", "a");
  EXPECT_EQ(a.number("cpu_host_percent"), 37.5);
  EXPECT_EQ(a.number("cpu_percent_change"), -20);
  EXPECT_EQ(a.number("used_percent"), 40);
  EXPECT_EQ(a.number("used_peak_percent"), 50);
  EXPECT_EQ(a.number("used_percent_change"), 20);
  EXPECT_EQ(a.text("fullest_disk"), "/data");
  EXPECT_EQ(a.number("disk_used_percent_change"), 20);
  EXPECT_EQ(a.number("measured_percent"), 100);
  EXPECT_TRUE(row_with(rows, "host", "b").is_null("cpu_percent_change"));
  EXPECT_EQ(row_with(rows, "host", "b").number("measured_percent"), 0);
  EXPECT_EQ(row_with(rows, "host", "c").text("change"), "new");
}

TEST_F(WeeklyReview, TheBusiestOfAWindowMayHaveRunForOnlyAMoment) {
  store.write({poll_of("d", store.now - 60, 6000, {{"steady", 60, 1, 1}, {"spike", 6000, 1, 1}}),
               poll_of("d", store.now, 6000, {{"steady", 60, 1, 1}})});
  EXPECT_EQ(store.ask("overview", {{"host", "d"}, {"since", "1h"}}).at(0).text("busiest"), "spike");
}

TEST_F(WeeklyReview, TopShowsWhatGrewIsNewAndHasGoneTheLargestChangeFirst) {
  compared.emplace("host", "a");
  const Rows rows = store.ask("top", compared);
  EXPECT_EQ(column(rows, "name"), (Words{"old", "grows", "fresh", "steady"}));
  EXPECT_EQ(rows[0].text("change"), "gone");
  EXPECT_EQ(rows[0].number("cpu_percent_change"), -50);
  EXPECT_EQ(rows[1].number("mem_kib_change"), 3072);
  EXPECT_TRUE(rows[1].is_null("change"));
  EXPECT_EQ(rows[2].text("change"), "new");
  EXPECT_CONTAINS(render(store.report("top", compared), Format::table), "+3.0 MiB");
}

TEST_F(WeeklyReview, WithoutEarlierPollsNothingIsCalledNew) {
  const query::Parameters too_early{{"since", "1h"}, {"compare", "7d"}};
  for (const char* command : {"top", "overview"}) {
    EXPECT_TRUE(store.ask(command, too_early).at(0).is_null("change"));
    EXPECT_TRUE(store.ask(command, too_early).at(0).is_null("cpu_percent_change"));
    EXPECT_CONTAINS(join(store.report(command, too_early).notes, "\n"),
                    "No poll falls in the earlier window");
    EXPECT_CONTAINS(message_of([&] { store.ask(command, {{"compare", "7d"}}); }), "--compare needs a window");
  }
}

TEST_F(WeeklyReview, HostsAreSortedLimitedAndFilteredWithTheUnknownLast) {
  EXPECT_EQ(column(store.ask("overview", {{"sort", "cpu"}}), "host"), (Words{"c", "a", "b"}));
  EXPECT_EQ(column(store.ask("overview", {{"sort", "cpu"}, {"reverse", ""}}), "host"),
            (Words{"a", "c", "b"}));
  EXPECT_EQ(column(store.ask("overview", {{"sort", "disk"}, {"limit", "1"}}), "host"), Words{"a"});
  EXPECT_EQ(column(store.ask("hosts", {{"status", "!ok"}}), "host"), Words{"b"});
  EXPECT_CONTAINS(message_of([&] { store.ask("hosts", {{"status", "dwon"}}); }), "did you mean 'down'");
  EXPECT_CONTAINS(message_of([&] { store.ask("hosts", {{"sort", "colour"}}); }), "no field 'colour'");
  store.now += kDay;
  EXPECT_TRUE(store.ask("hosts", {{"status", "ok"}}).empty());
  EXPECT_EQ(store.ask("overview", {{"status", "stale"}}).size(), 3U);
}

}  // namespace
}  // namespace hostwalk::test
