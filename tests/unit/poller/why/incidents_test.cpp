// Incidents that are staged in made-up history, and read by the real store and the real command.
#include "tests/support/expect.hpp"
#include "tests/support/made_up_host.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

constexpr UnixTime kThree = kMidnight + 3 * kHour;

/// Whether the minute's poll is after `from` and up to `to`, in minutes from 03:00.
bool is_within(const Minute& minute, std::int64_t from = -3, std::int64_t to = 5) {
  return minute.time > kThree + from * 60 && minute.time <= kThree + to * 60;
}

/// Rises from 0, `minutes` before 03:00, to 1 at 03:00.
double ramp(const Minute& minute, double minutes) {
  return std::clamp(1 - static_cast<double>(kThree - minute.time) / 60 / minutes, 0.0, 1.0);
}

Job program(const std::string& name, double cpu_percent, double write_mib_per_second = 0) {
  return {{name, name, "ann", "session-4.scope", "sshd > bash"}, cpu_percent, 20, write_mib_per_second};
}

struct Incident {
  std::string name;
  std::string kind, subject;  ///< of the first finding
  std::string says;
  std::function<void(Minute&)> stage;
  bool is_stock = false;
};

void PrintTo(const Incident& incident, std::ostream* out) {
  *out << incident.name;
}  // NOLINT: GoogleTest's name

/// For what happens only from 02:57 to 03:05.
std::function<void(Minute&)> briefly(const std::function<void(Minute&)>& stage) {
  return [stage](Minute& minute) {
    if (is_within(minute)) stage(minute);
  };
}

const std::string kReportScript = "python3 /opt/jobs/report.py";
void run_report(Minute& minute) { minute.jobs.push_back(cron_script("/opt/jobs/report.py", 520)); }
void leak(Minute& minute) { minute.job("java").mem_mib += 5800 * ramp(minute, 240); }

std::vector<Incident> incidents() {
  return {
      {"AScript", "cpu", kReportScript,
       "used 5.2 of 8 cores from 02:57 to 03:05 (usually none). User backup, in cron.service, started by "
       "cron > sh.",
       briefly(run_report)},
      {"AScriptOnAStockAgent", "cpu", "python3", "python3 used 5.", briefly(run_report), true},
      {"ASmallNewcomerBesideABigSteadyProcess", "cpu", "xz", "0.4 of 8 cores",
       briefly([](Minute& m) { m.jobs.push_back(program("xz", 40)); })},
      {"TheSteadyProcessTriples", "cpu", "postgres", "(usually 0.6)",
       briefly([](Minute& m) { m.job("postgres").cpu_percent += 150; })},
      {"ARunawayOfFourHours", "cpu", "spin", "since 2026-12-23 23:00",
       [](Minute& m) {
         if (is_within(m, -240, 999)) m.jobs.push_back(program("spin", 100));
       }},
      {"AnOldSmallScriptBesideABigSteadyOne", "cpu", "python3 /opt/new.py",
       "0.5 of 8 cores since 2026-12-23 18:00",
       [](Minute& m) {
         m.jobs.push_back(cron_script("/opt/app.py", 60));
         if (is_within(m, -540, 999)) m.jobs.push_back(cron_script("/opt/new.py", 50));
       }},
      {"AKillInAContainerOnAHostWithPlenty", "oom", "make", "probably make",
       [](Minute& m) {
         m.job("java").mem_mib += 2500 * ramp(m, 240);
         if (m.time == kThree)
           m.events.push_back(
               {"oom",
                "out of memory: the kernel killed 1 process, probably make (PID 7, in build.service)"});
       }},
      {"AJobThatPauses", "cpu", "rsync", "from 02:50 to 03:05",
       [](Minute& m) {
         if (is_within(m, -10) && m.time % 240 != 0)
           m.jobs.push_back(program("rsync", 90));
         else if (m.time == kThree)
           m.jobs.push_back(program("rsync", 20));
       }},
      {"ManySmallScripts", "cpu", "python3", "python3 used 1.", briefly([](Minute& m) {
         for (int i = 0; i < 12; ++i) m.jobs.push_back(cron_script(fmt::format("/opt/{}.py", i), 10));
       })},
      {"ManySmallProgramsOfOneService", "cpu", "session-4.scope", "The processes in", briefly([](Minute& m) {
         for (int i = 0; i < 12; ++i) m.jobs.push_back(program(fmt::format("cc{}", i), 10));
       })},
      {"ShortLivedProcessesOnAStockAgent", "cpu", "", "short-lived",
       briefly([](Minute& m) { m.unseen_cpu_percent = 400; }), true},
      {"AlwaysSaturated", "cpu", "simulate", "saturated",
       [](Minute& m) { m.jobs.push_back(program("simulate", 700)); }},
      {"AlwaysSaturatedByManyScriptsBesideTheLargestCommand", "cpu", "python3", "saturated",
       [](Minute& m) {
         for (int i = 0; i < 4; ++i) m.jobs.push_back(cron_script(fmt::format("/opt/{}.py", i), 100));
         m.jobs.push_back(program("simulate", 300));
       }},
      {"ANewcomerOnASaturatedHost", "cpu", "xz", "The CPUs were saturated.",
       [](Minute& m) {
         m.jobs.push_back(program("simulate", 660));
         if (is_within(m)) m.jobs.push_back(program("xz", 50));
       }},
      {"TwoCausesAtOnce", "cpu", kReportScript, "5.2", briefly([](Minute& m) {
         run_report(m);
         m.jobs.push_back(program("gzip", 15, 180));
         m.iowait = 31;
       })},
      {"AWriter", "io", "gzip",
       "31% of the time from 02:57 to 03:05 (usually 1%). gzip read and wrote 180.0 MiB a second.",
       briefly([](Minute& m) {
         m.jobs.push_back(program("gzip", 60, 180));
         m.iowait = 31;
       })},
      {"ASmallWriterBesideABigSteadyOne", "io", "dd", "dd read and wrote",
       [](Minute& m) {
         m.job("postgres").write_mib_per_second += 90;
         if (is_within(m)) {
           m.jobs.push_back(program("dd", 2, 30));
           m.iowait = 25;
         }
       }},
      {"SlowDisksOnAStockAgent", "io", "", "waited for the disks 40%",
       briefly([](Minute& m) { m.iowait = 40; }), true},
      {"IoPressureWithoutIdleCpus", "io", "tar", "Tasks waited for the disks 60%", briefly([](Minute& m) {
         m.jobs.push_back(program("tar", 5, 50));
         m.pressure_io = 60;
       })},
      {"Steal", "steal", "", "gave 35% of the CPUs' time to others",
       briefly([](Minute& m) { m.steal = 35; })},
      {"AThrottledService", "throttled", "java.service", "held back by its CPU limit 45%",
       briefly([](Minute& m) {
         m.job("java").cpu_percent = 200;
         m.throttled["java.service"] = 45;
       })},
      {"ALeak", "memory", "java", "java grew from", leak},
      {"ALeakOnAStockAgent", "memory", "java", "of the memory was in use", leak, true},
      {"ALeakThatMakesTheHostSwapAndWait", "memory", "java", "java grew",
       [](Minute& m) {
         leak(m);
         if (is_within(m)) {
           m.swap_mib_per_second = 30;
           m.iowait = 50;
         }
       }},
      {"ASuddenHog", "memory", "python3 /opt/jobs/load.py", "took 5.9 GiB",
       briefly([](Minute& m) { m.jobs.push_back(cron_script("/opt/jobs/load.py", 100, 6000)); })},
      {"MemoryPressure", "memory", "", "Tasks waited for memory 25%",
       briefly([](Minute& m) { m.pressure_memory = 25; })},
      {"SwappingOnAStockAgent", "swap", "", "swapped 20.0 MiB a second",
       briefly([](Minute& m) { m.swap_mib_per_second = 20; }), true},
      {"AnOomKill", "oom", "java", "had run out of memory: the kernel killed 1 process",
       [](Minute& m) {
         if (m.time < kThree - 120) leak(m);
         if (m.time == kThree - 120)
           m.events.push_back({"oom", "out of memory: the kernel killed 1 process, probably java (PID 7)"});
         if (is_within(m)) run_report(m);
       }},
      {"ADiskThatWillSoonBeFull", "disk", "/data", "at a pace that fills it in 1h27m",
       [](Minute& m) {
         if (is_within(m, -30, 60)) m.data_used_gib += static_cast<double>(m.time - kThree + 1800) / 120;
       }},
      {"ADiskThatFilledAtOnce", "disk", "/data", "100.0% full",
       briefly([](Minute& m) { m.data_used_gib = 100; })},
      {"AReboot", "reboot", "", "restarted at 02:49",
       [](Minute& m) {
         m.is_down = is_within(m, -14, -11);
         if (m.time == kThree - 600)
           m.events.push_back({"reboot", "the host restarted; it has been up for 40 s"});
       }},
      {"AnOutage", "outage", "", "did not answer from 02:58 to 03:06: no answer",
       briefly([](Minute& m) { m.is_down = true; })},
  };
}

class Staged : public testing::TestWithParam<Incident> {};

TEST_P(Staged, TheFirstFindingIsTheCauseAtTheMomentAndOverAWindow) {
  const Incident& incident = GetParam();
  Store store;
  store.now = kThree + kHour;
  const MadeUpHost host{.seed = static_cast<unsigned>(incident.name.size()),
                        .is_stock = incident.is_stock,
                        .stage = incident.stage};
  store.write(host.polls(kThree - 12 * kHour, store.now));
  for (const query::Parameters& question : {query::Parameters{{"at", at(kThree)}},
                                            {{"since", at(kThree - 1200)}, {"until", at(kThree + 1200)}}}) {
    const Rows rows = store.ask("why", question);
    ASSERT_FALSE(rows.empty());
    SCOPED_TRACE(render(store.report("why", question), Format::table));
    EXPECT_EQ(rows[0].text("kind"), incident.kind);
    EXPECT_EQ(rows[0].fields.at("subject").text.value_or(""), incident.subject);
    if (question.contains("at")) {
      EXPECT_CONTAINS(rows[0].text("text"), incident.says);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Why, Staged, testing::ValuesIn(incidents()), testing::PrintToStringParamName());

TEST(Why, TwoCausesAtOnceAreTwoFindingsWithTheirFigures) {
  Store store;
  store.write(MadeUpHost{
      .stage = briefly([](Minute& minute) {
        run_report(minute);
        minute.steal = 30;
      })}.polls(kMidnight, kThree + 600));
  const Rows rows = store.ask("why", {{"at", at(kThree + 60)}});
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0].text("subject"), kReportScript);
  EXPECT_EQ(rows[0].text("time"), "2026-12-24T03:01:00Z");
  EXPECT_EQ(rows[0].text("since"), "2026-12-24T02:57:00Z");
  EXPECT_EQ(rows[0].text("until"), "2026-12-24T03:05:00Z");
  EXPECT_EQ(rows[0].number("value"), 520);
  EXPECT_EQ(rows[0].number("usual"), 0);
  EXPECT_EQ(rows[1].text("kind"), "steal");
  EXPECT_EQ(rows[1].number("value"), 30);
}

TEST(Why, ANightlyJobSaysOnHowManyNightsItRanAlsoOnceItsPollsHaveExpired) {
  Store store;
  const auto nightly = [](Minute& minute) {
    const std::int64_t of_day = minute.time % kDay;
    if (of_day > 3 * kHour - 180 && of_day <= 3 * kHour + 300 &&
        floor_to(minute.time, kDay) != kMidnight - 2 * kDay)
      run_report(minute);
  };
  for (int day = -7; day <= 0; ++day)
    store.write(
        MadeUpHost{.stage = nightly}.polls(kMidnight + day * kDay, kMidnight + day * kDay + 5 * kHour));
  const query::Parameters question{{"at", at(kThree + 60)}};
  EXPECT_CONTAINS(store.ask("why", question).at(0).text("text"),
                  "from 02:57 to 03:05 (usually none; also on 6 of the last 7 nights)");

  store.now = kThree + 2 * kHour;
  for (int day = 0; day < 4; ++day) {
    store.write({poll_of("db1", store.now += kDay, 6000, {{"init", 0, 1, 1}})});
    store.expire({.polls = std::chrono::days(2)});
  }
  const Row row = store.ask("why", question).at(0);
  EXPECT_EQ(row.text("subject"), kReportScript);
  EXPECT_CONTAINS(row.text("text"), "5.2 of 8 cores from 02:57 to 03:05");
  EXPECT_CONTAINS(join(store.report("why", question).notes, "\n"),
                  "expired, so this is from hourly averages and peaks");
}

TEST(Why, ACalmWeekGivesUnderOneFindingForEachHostAndDay) {
  Store store;
  store.now = kMidnight + 7 * kDay;
  store.write(MadeUpHost{.name = "ours", .seed = 1}.polls(kMidnight, store.now));
  store.write(MadeUpHost{.name = "stock", .seed = 2, .is_stock = true}.polls(kMidnight, store.now));
  std::string found;
  for (UnixTime day = kMidnight; day < store.now; day += kDay) {
    for (const Row& row : store.ask("why", {{"since", at(day)}, {"until", at(day + kDay - 1)}}))
      found += row.text("host") + ": " + row.text("text") + "\n";
  }
  RecordProperty("findings", found);
  for (const char* host : {"ours: ", "stock: "}) EXPECT_LT(occurrences(found, host), 7U) << found;
}

TEST(Why, ACalmHostGetsNoRowAndWhatCannotBeJudgedIsNeverCalledCalm) {
  Store store;
  store.write(MadeUpHost{.is_stock = true}.polls(kMidnight, store.now - 60));
  const auto notes = [&](const query::Parameters& question) {
    const Report report = store.report("why", question);
    EXPECT_TRUE(report.rows.empty());
    return join(report.notes, "\n");
  };
  EXPECT_CONTAINS(notes({}), "Nothing unusual at the latest poll");
  EXPECT_CONTAINS(notes({}), "hostwalk-agent would add");
  EXPECT_CONTAINS(notes({{"at", at(kMidnight + 300)}}), "it takes 10 earlier readings");
  EXPECT_LACKS(notes({{"at", at(kMidnight + 300)}}), "Nothing unusual");
  EXPECT_CONTAINS(notes({{"at", at(kMidnight - kDay)}}), "No poll covers");
  EXPECT_CONTAINS(notes({{"since", at(kMidnight)}, {"until", at(kMidnight + 840)}}),
                  "the first readings cannot be judged");
  store.write({poll_of("new", store.now, {}, {{"x", {}, 1, 1}})});
  EXPECT_LACKS(notes({{"host", "new"}}), "Nothing unusual");
  store.now += kDay;
  EXPECT_CONTAINS(notes({}), "is `hostwalk poll` running?");
  EXPECT_LACKS(notes({}), "Nothing unusual");
}

TEST(Why, AWindowThatGoesOnAfterTheLastPollSaysSo) {
  Store store;
  store.write(MadeUpHost().polls(kMidnight, store.now));
  store.now += kDay;
  const auto notes = [&](const query::Parameters& question) {
    return join(store.report("why", question).notes, "\n");
  };
  EXPECT_CONTAINS(notes({{"since", "25h"}}), "db1: the polls end long before the window does");
  EXPECT_LACKS(notes({{"since", "25h"}, {"until", "24h"}}), "the polls end");
}

TEST(Why, ABusyCommandDoesNotHideTheRiseOfAnotherService) {
  Store store;
  store.now = kThree;
  store.write(MadeUpHost{
      .stage = briefly([](Minute& m) {
        m.jobs.push_back(cron_script("/opt/big.py", 200));
        for (int i = 0; i < 12; ++i) m.jobs.push_back(program(fmt::format("cc{}", i), 10));
      })}.polls(kMidnight, kThree));
  const Rows rows = store.ask("why");
  EXPECT_EQ(rows.at(0).text("subject"), "python3 /opt/big.py");
  EXPECT_EQ(rows.at(1).text("subject"), "session-4.scope");
}

TEST(Why, SwapThatGrewWhileNobodyPolledIsSpreadOverThatTime) {
  Store store;
  store.now = kThree + 8 * kHour;
  store.write(MadeUpHost{.is_stock = true}.polls(kMidnight, kThree));
  auto after_the_pause = MadeUpHost{.is_stock = true}.polls(store.now - 60, store.now);
  after_the_pause.at(0).memory.swap_used_kib = after_the_pause.at(0).memory.swap_used_kib.value() + 500'000;
  store.write(after_the_pause);
  EXPECT_FALSE(has_row(store.ask("why"), "kind", "swap"));
}

TEST(Why, AnOutageThatHasNotEndedStandsForTheEarlierOnes) {
  Store store;
  store.now = kThree + 120;
  store.write(MadeUpHost{.stage = [](Minute& m) {
                m.is_down = is_within(m, -120, -110) || m.time >= kThree;
              }}.polls(kMidnight, store.now));
  const Row outage = row_with(store.ask("why", {{"since", "3h"}}), "kind", "outage");
  EXPECT_TRUE(outage.is_null("until"));
  EXPECT_CONTAINS(outage.text("text"), "has not answered since 03:00");
  EXPECT_CONTAINS(outage.text("text"), "It happened 2 times");
}

TEST(Why, AFleetsFindingsComeByWeightAndAnOutageOfDaysIsFound) {
  Store store;
  store.now = kThree;
  store.write(
      MadeUpHost{.name = "a", .stage = briefly([](Minute& m) { m.jobs.push_back(program("xz", 50)); })}.polls(
          kMidnight, kThree));
  store.write(MadeUpHost{.name = "b", .stage = briefly(run_report)}.polls(kMidnight, kThree));
  store.write({failed_poll("c", kThree - 3 * kDay), failed_poll("c", kThree)});
  Words hosts;
  for (const Row& row : store.ask("why")) {
    if (hosts.empty() || row.text("subject") != "python3 /opt/jobs/collect.py")
      hosts.push_back(row.text("host"));
  }
  EXPECT_EQ(hosts, (Words{"c", "b", "a"}));
  EXPECT_CONTAINS(store.ask("why", {{"limit", "1"}}).at(0).text("text"),
                  "has not answered since 2026-12-21 03:00");
}

TEST(Why, AHostThatMovedToAnotherPollerKeepsItsFindingsAndEndsItsOutage) {
  Store before, after;
  before.write(MadeUpHost{.stage = [](Minute& minute) {
                 briefly(run_report)(minute);
                 minute.is_down = minute.time > kThree + 600;
               }}.polls(kMidnight, kThree + 900));
  after.write(MadeUpHost().polls(kThree + 900, kThree + kHour + 60));
  const auto ask = [&](const query::Parameters& question) {
    return parse_rows(
        render(run_query({before.db(), after.db()}, "why", question, kThree + kHour + 60), Format::json));
  };
  EXPECT_EQ(ask({{"at", at(kThree + 60)}}).at(0).text("subject"), kReportScript);
  EXPECT_TRUE(ask({}).empty());
}

TEST(Why, PollsThatFoundTheTableCachedAreNotTakenForExpiredOnes) {
  Store store;
  PollRecord cached = poll_of("a", store.now, {}, {});
  cached.listed = Listed::as_before;
  store.write({poll_of("a", store.now - 3, 6000, {{"x", 60, 1, 1}}), cached});
  EXPECT_LACKS(join(store.report("why").notes, "\n"), "expired");
}

TEST(Why, AnOutageOfDaysHasItsStartAndItsEndWhicheverIsAskedAbout) {
  Store store;
  store.now = kThree + 3 * kDay + 300;
  store.write({poll_of("a", kThree - 60, 6000, {}), failed_poll("a", kThree),
               poll_of("a", store.now - 300, 6000, {}), poll_of("a", store.now, 6000, {})});
  for (const query::Parameters& question :
       {query::Parameters{}, {{"since", at(kThree - 60)}, {"until", at(kThree + 60)}}})
    EXPECT_EQ(store.ask("why", question).at(0).number("value"), 3 * kDay);
}

}  // namespace
}  // namespace hostwalk::test
