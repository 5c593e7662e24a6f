#include "common/time_text.hpp"
#include "poller/query/check.hpp"
#include "poller/query/commands.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

/// web1 has a spike of `backup` in its third minute, and is down in its fifth.
class Queries : public testing::Test {
 protected:
  static UnixTime minute(std::int64_t number) { return kMidnight + 60 * number; }

  Queries() {
    store.now = minute(6);
    store.write({poll_of("web1", minute(0), {}, {{"nginx", {}, 1000, 4}, {"sshd", {}, 50, 1}}),
                 poll_of("web1", minute(1), 6000, {{"nginx", 600, 1000, 4}, {"sshd", 0, 50, 1}}),
                 poll_of("web1", minute(2), 6000,
                         {{"nginx", 1200, 1500, 5}, {"sshd", 0, 50, 1}, {"backup", 18'000, 9000, 2}}),
                 poll_of("web1", minute(3), 6000, {{"nginx", 0, 1100, 4}, {"sshd", 0, 50, 1}}),
                 failed_poll("web1", minute(4)),
                 poll_of("web1", minute(5), 12'000, {{"nginx", 1200, 1100, 4}, {"sshd", 0, 50, 1}})});
    PollRecord db = poll_of("db1", minute(5), 6000, {{"postgres", 3000, 8000, 9}, {"sshd", 60, 70, 2}});
    db.host.tags = {"eu", "db"};
    store.write({db});
  }

  static std::vector<std::optional<double>> column(const Rows& rows, const std::string& field) {
    std::vector<std::optional<double>> values;
    for (const Row& row : rows) values.push_back(row.fields.at(field).number);
    return values;
  }
  static Words names(const Rows& rows) {
    Words list;
    for (const Row& row : rows) list.push_back(row.text("name"));
    return list;
  }
  std::string notes(std::string_view command, const query::Parameters& parameters) {
    return join(store.report(command, parameters).notes, "\n");
  }

  using Values = std::vector<std::optional<double>>;
  static constexpr std::nullopt_t null = std::nullopt;
  Store store;
};

TEST_F(Queries, OfThePresentSayThatThePollerHasStoppedAlsoIfItsLastPollFailed) {
  store.write({failed_poll("web1", store.now)});
  for (const char* command : {"hosts", "alerts"})
    EXPECT_LACKS(join(store.report(command).notes, "\n"), "last polled");
  store.now += 3 * kDay;
  for (const char* command : {"hosts", "alerts"})
    EXPECT_CONTAINS(join(store.report(command).notes, "\n"), "db1 and 1 more: last polled 3d");
  EXPECT_CONTAINS(join(store.report("top").notes, "\n"),
                  "web1: last polled 3d ago; is `hostwalk poll` running? At that poll: down: ");
}

TEST_F(Queries, ANameThatMayBeInTheOverflowIsUnknown) {
  store.write({poll_of("many", minute(4), 6000, {{"cron", 60, 10, 1}, {"nginx", 600, 10, 1}}),
               poll_of("many", minute(5), 6000, {{"nginx", 600, 10, 1}, {"(overflow)", 0, 500, 50}})});
  const Rows rows = store.ask("history", {{"host", "many"}, {"name", "cron"}, {"name", "nginx"}});
  EXPECT_EQ(names(rows), (Words{"cron", "nginx", "cron", "nginx"}));
  EXPECT_EQ(column(rows, "count"), (Values{1, 1, null, 1}));
  EXPECT_EQ(column(rows, "cpu_percent"), (Values{1, 10, null, 10}));

  const auto check = [&](const std::string& name) {
    return query::check(Words{store.db()},
                        {.host = "many", .name = name, .metric = "count", .critical = "1:"}, store.now);
  };
  EXPECT_EQ(check("nginx").status, 0);
  EXPECT_THROW(check("cron"), Error);
  // Whatever the overflow holds, at least one such process runs.
  EXPECT_EQ(check("ng*").status, 0);
  EXPECT_THROW(query::check(Words{store.db()},
                            {.host = "many", .name = "ng*", .metric = "count", .critical = "2:"}, store.now),
               Error);
  EXPECT_EQ(query::check(Words{store.db()}, {.host = "many", .name = "ng*", .metric = "cpu", .critical = "5"},
                         store.now)
                .status,
            2);
}

TEST_F(Queries, VirtualSizeIsLabelledSo) {
  PollRecord firewall = poll_of("fw", minute(5), 6000, {{"php", 600, 90'000, 1}});
  firewall.mem_measure = "vsz";
  store.write({firewall});
  EXPECT_CONTAINS(render(store.report("top", {{"host", "fw"}}), Format::table), " VSZ");
  EXPECT_CONTAINS(render(store.report("top"), Format::table), "RSS/VSZ");
}

TEST_F(Queries, OverviewGivesEachHostsBusiestNameAndNoFiguresOfAStaleHost) {
  const Row spike = store.ask("overview", {{"host", "web1"}, {"at", at(minute(2))}}).at(0);
  EXPECT_EQ(spike.text("busiest"), "backup");
  EXPECT_EQ(spike.number("busiest_cpu_percent"), 300);
  EXPECT_EQ(spike.number("cpu_host_percent"), 80);
  EXPECT_EQ(column(store.ask("overview", {{"at", at(minute(1))}}), "cpu_percent"), (Values{null, 10}));
  EXPECT_EQ(store.ask("overview", {{"host", "web1"}, {"at", at(minute(3))}}).at(0).number("cpu_percent"), 0);
  EXPECT_EQ(column(store.ask("overview"), "cpu_percent"), (Values{51, 10}));

  EXPECT_EQ(store.ask("overview", {{"host", "web1"}, {"at", at(minute(4))}}).at(0).text("status"), "down");
  EXPECT_TRUE(store.ask("overview", {{"at", at(minute(-60))}}).at(0).is_null("status"));

  store.now = minute(60);
  const Row stale = store.ask("overview").at(0);
  EXPECT_EQ(stale.text("status"), "stale");
  EXPECT_TRUE(stale.is_null("cpu_percent") && stale.is_null("used_percent"));
}

TEST_F(Queries, SpansReachBackOverACachedTableButNotOverAFailureOrASilence) {
  PollRecord cached = poll_of("web1", minute(6), {}, {});
  cached.listed = Listed::as_before;
  store.write({cached, poll_of("web1", minute(7), 12'000, {{"nginx", 1, 1, 1}}),
               poll_of("web1", minute(50), 258'000, {{"nginx", 1, 1, 1}})});
  store.now = minute(50);
  std::vector<std::pair<UnixTime, UnixTime>> spans;
  for (const Row& row : store.ask("history", {{"host", "web1"}, {"since", at(minute(4))}, {"spans", "true"}}))
    spans.emplace_back(parse_time(row.text("since"), 0, ""), parse_time(row.text("until"), 0, ""));
  EXPECT_EQ(spans, (decltype(spans){{minute(3), minute(4)},
                                    {minute(4), minute(5)},
                                    {minute(5), minute(6)},
                                    {minute(5), minute(7)},
                                    {minute(49), minute(50)}}));
}

TEST_F(Queries, AlertsAreThoseThatFireNowWithTheirText) {
  const std::vector polls{failed_poll("db1", minute(6))};
  store.writer().write(polls, [](const PollRecord& poll, WatchState& state) {
    state.alerts = {{"reachable", {poll.time, true}}, {"waiting", {poll.time, false}}};
    return std::vector<Event>{{"alert", "down: no answer", "reachable"}};
  });
  EXPECT_EQ(row_with(store.ask("alerts"), "host", "db1").text("text"), "down: no answer");
  EXPECT_EQ(notes("alerts", {{"host", "web1"}}), "No alert is firing.");
}

TEST_F(Queries, AnAllowanceEndsAQueryThatIsTooLargeOrTooLong) {
  const Words paths{store.db()};
  const query::Query all({{"host", "*"}, {"name", "*"}, {"since", "1h"}}, store.now);
  for (const auto command : {query::top, query::history, query::mem}) {
    query::Fleet small(paths, {.points = 3});
    EXPECT_THROW(command(small, all), UsageError);
    query::Fleet late(paths, {.checkpoint = [] { throw std::range_error("late"); }});
    EXPECT_THROW(command(late, all), std::range_error);
  }
}

TEST_F(Queries, TopShowsEachHostsLatestPoll) {
  const Rows rows = store.ask("top");
  EXPECT_EQ(names(rows), (Words{"postgres", "nginx", "sshd", "sshd"}));
  EXPECT_EQ(column(rows, "cpu_percent"), (Values{50, 10, 1, 0}));
  EXPECT_EQ(rows[0].number("cpu_host_percent"), 12.5);
  EXPECT_EQ(names(store.ask("top", {{"by", "mem"}, {"limit", "2"}})), (Words{"postgres", "nginx"}));
}

TEST_F(Queries, AtIsThePollWhoseIntervalContainsTheTime) {
  for (const UnixTime time : {minute(1) + 1, minute(2)})
    EXPECT_EQ(store.ask("top", {{"at", at(time)}}).at(0).text("name"), "backup");
  EXPECT_FALSE(has_row(store.ask("top", {{"at", at(minute(2) + 1)}}), "name", "backup"));
  EXPECT_TRUE(store.ask("top", {{"at", at(minute(0) - 1)}}).empty());
  EXPECT_TRUE(store.ask("top", {{"at", at(minute(3) + 30)}, {"host", "web1"}}).empty());
  EXPECT_TRUE(store.ask("top", {{"at", at(minute(60))}}).empty());
}

TEST_F(Queries, AWindowAveragesOverTheHostsMeasuredTimeAndKeepsPeaks) {
  const Row backup = row_with(store.ask("top", {{"since", "1h"}, {"host", "web*"}}), "name", "backup");
  EXPECT_EQ(backup.number("cpu_percent"), 60);
  EXPECT_EQ(backup.number("cpu_peak_percent"), 300);
  EXPECT_EQ(backup.number("mem_kib"), 9000);
  EXPECT_EQ(backup.number("count"), 2);
}

TEST_F(Queries, FleetAddsANameUpAcrossHosts) {
  const Row sshd = row_with(store.ask("top", {{"fleet", "true"}}), "name", "sshd");
  EXPECT_TRUE(sshd.is_null("host"));
  EXPECT_EQ(sshd.number("cpu_percent"), 1);
  EXPECT_EQ(sshd.number("mem_kib"), 120);
  EXPECT_EQ(sshd.number("count"), 3);
  EXPECT_EQ(sshd.number("hosts"), 2);
}

TEST_F(Queries, AfterALongGapAFleetLeavesOutRetiredHostsAndAWindowSaysHowFarItReaches) {
  store.now = minute(65);
  store.write({poll_of("web1", minute(65), 360'000, {{"sshd", 3600, 50, 1}})});
  EXPECT_EQ(names(store.ask("top", {{"fleet", "true"}})), Words{"sshd"});
  EXPECT_CONTAINS(notes("top", {{"fleet", "true"}}), "db1: last polled 1h ago");
  EXPECT_CONTAINS(notes("top", {{"since", "5m"}}), "reach back before --since");
}

TEST_F(Queries, AHostsTotalIsCappedAtItsCpus) {
  store.write({poll_of("db1", minute(6), 6000, {{"a", 20'000, 1, 1}, {"b", 20'000, 1, 1}})});
  EXPECT_EQ(store.ask("history", {{"host", "db1"}}).back().number("cpu_percent"), 400);
}

TEST_F(Queries, HostsAreChosenByNameGlobOrTag) {
  EXPECT_EQ(store.ask("hosts", {{"host", "web1"}, {"host", "d?1"}}).size(), 2U);
  EXPECT_EQ(store.ask("hosts", {{"tag", "db"}}).at(0).text("host"), "db1");
  EXPECT_TRUE(store.ask("hosts", {{"tag", "db"}, {"host", "web1"}}).empty());
  EXPECT_TRUE(store.ask("hosts", {{"host", "' OR 1=1 --"}}).empty());
}

TEST_F(Queries, HistoryTellsAGapFromANameThatIsNotRunning) {
  const Rows rows = store.ask("history", {{"host", "web1"}, {"name", "backup"}});
  EXPECT_EQ(column(rows, "cpu_percent"), (Values{null, 0, 300, 0, null, 0}));
  EXPECT_EQ(column(rows, "count"), (Values{0, 0, 2, 0, null, 0}));
  EXPECT_EQ(rows[2].text("time"), "2026-12-24T00:02:00Z");
}

TEST_F(Queries, HistoryWithoutANameIsTheHostsTotal) {
  const Rows rows = store.ask("history", {{"host", "web1"}});
  EXPECT_EQ(column(rows, "cpu_percent"), (Values{null, 10, 320, 0, null, 10}));
  EXPECT_EQ(column(rows, "mem_kib"), (Values{1050, 1050, 10'550, 1150, null, 1150}));
  EXPECT_CONTAINS(render(store.report("history", {{"host", "web1"}}), Format::table),
                  "CPU      ▁█▁ ▁  average 70.0%, peak 320.0%");
}

TEST_F(Queries, StepsAverageAndAStepWithoutPollsIsAGap) {
  store.write({poll_of("web1", minute(10), 6000, {{"nginx", 60, 1, 1}})});
  const Rows rows = store.ask("history", {{"host", "web1"}, {"name", "ng*"}, {"step", "2m"}});
  EXPECT_EQ(column(rows, "cpu_percent"), (Values{10, 10, 10, null, null, 1}));
  EXPECT_EQ(column(rows, "mem_kib"), (Values{1000, 1500, 1100, null, null, 1}));
}

TEST_F(Queries, APollOfACachedTableHasNoCpuAndTopShowsTheLatestReading) {
  PollRecord cached = poll_of("db1", minute(5) + 10, {}, {});
  cached.listed = Listed::as_before;
  store.close();
  store.write({cached});
  EXPECT_EQ(store.ask("top", {{"host", "db1"}}).at(0).number("cpu_percent"), 50);
  const Rows rows = store.ask("history", {{"host", "db1"}, {"name", "postgres"}});
  EXPECT_EQ(column(rows, "cpu_percent"), (Values{50, null}));
  EXPECT_EQ(column(rows, "count"), (Values{9, 9}));
  EXPECT_EQ(store.ask("hosts", {{"host", "db1"}}).at(0).number("processes"), 11);

  store.write({poll_of("db1", minute(5) + 40, 4000, {{"postgres", 4000, 8000, 9}})});
  EXPECT_EQ(store.ask("top", {{"host", "db1"}, {"at", at(minute(5) + 5)}}).at(0).number("cpu_percent"), 100);
}

TEST_F(Queries, APartialWalkEndsNoName) {
  PollRecord partial = poll_of("db1", minute(6), 6000, {{"sshd", 60, 70, 2}});
  partial.listed = Listed::some;
  store.write({partial});
  EXPECT_EQ(column(store.ask("history", {{"host", "db1"}, {"name", "postgres"}}), "count"),
            (Values{9, null}));
  EXPECT_EQ(names(store.ask("top", {{"host", "db1"}})), Words{"sshd"});
  EXPECT_EQ(row_with(store.ask("top", {{"since", "1h"}}), "name", "postgres").number("cpu_percent"), 50);
}

TEST_F(Queries, MemShowsTheLatestPollOrEachOfAWindow) {
  EXPECT_EQ(column(store.ask("mem"), "used_percent"), (Values{15.63, 15.63}));
  EXPECT_EQ(column(store.ask("mem", {{"host", "web1"}, {"since", at(minute(3))}}), "used_kib"),
            (Values{2'500'000, null, 2'500'000}));
}

TEST_F(Queries, AnOutageIsOneEventAndItsEndAnother) {
  store.write({failed_poll("db1", minute(6))});
  store.close();
  store.write({failed_poll("db1", minute(7))});
  const Rows rows = store.ask("events");
  ASSERT_EQ(rows.size(), 3U);
  EXPECT_EQ(rows[0].text("kind"), "outage");
  EXPECT_EQ(rows[1].text("text"), "answers again after 1m");
  EXPECT_EQ(rows[2].text("host"), "db1");
  EXPECT_EQ(store.ask("events", {{"since", at(minute(6))}}).size(), 1U);
}

TEST_F(Queries, AnEmptyResultSaysWhyAndWhatToRun) {
  EXPECT_CONTAINS(notes("top", {{"host", "wbe1"}}),
                  "No host matches --host wbe1; `hostwalk hosts` lists them");
  EXPECT_CONTAINS(notes("top", {{"name", "java"}}), "No process matches --name java");
  EXPECT_CONTAINS(notes("top", {{"since", "3d"}, {"until", "2d"}}),
                  "No poll falls in that window; the latest is from");
  EXPECT_CONTAINS(notes("top", {{"at", at(minute(0))}}), "two readings");
  EXPECT_CONTAINS(notes("history", {{"host", "db1"}, {"name", "java"}}), "hostwalk top --since");
  EXPECT_CONTAINS(notes("mem", {{"pools", "true"}}), "hostwalk-agent");
  store.write({failed_poll("db1", minute(6))});
  EXPECT_CONTAINS(notes("top", {}), "db1: down: no answer");
  store.now += 86'400;
  EXPECT_CONTAINS(notes("top", {}), "web1: last polled 1d ago");
}

}  // namespace
}  // namespace hostwalk::test
