#include "mibs/standard_oids.hpp"
#include "poller/collect/schedule.hpp"
#include "poller/usage/elapsed.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_host.hpp"

namespace hostwalk::test {
namespace {

using namespace std::chrono_literals;

class Clocks : public testing::Test {
 protected:
  /// The only process uses `cpu_cs` more.
  PollRecord poll(double seconds, std::int64_t cpu_cs) {
    host.wait(seconds);
    host.mib.set_process(10, "db", counter_cs += cpu_cs, 10);
    return host.poll();
  }
  void set_uptime(std::int64_t value) { host.mib.set(mib::hrSystemUptime, 0, ticks(value)); }
  void set_agent_uptime(std::int64_t value) { host.mib.set(mib::sysUpTime, 0, ticks(value)); }

  FakeHost host;
  std::int64_t counter_cs = 100'000;
};

TEST_F(Clocks, TheHostsUptimeIsTheMeasureWhereItAgreesWithOurs) {
  poll(0, 0);
  host.wait_without_uptime(3);
  EXPECT_EQ(poll(60, 3000).elapsed_cs, 6000);
}

TEST_F(Clocks, AnUptimeThatWrapsIsNoReboot) {
  set_uptime(4'294'960'000);
  poll(0, 0);
  const PollRecord after = poll(300, 3000);
  EXPECT_EQ(after.elapsed_cs, 30'000);
  EXPECT_TRUE(after.events.empty());
  EXPECT_EQ(after.uptime_seconds, 42'949'900);
}

TEST_F(Clocks, WindowsCountsMillisecondsAndItsIdleProcessIsNotRanked) {
  host.mib.set(mib::sysDescr, 0, text("Hardware: x86 - Software: Windows 2000 Version 5.1"));
  host.mib.set_cpus(1);
  set_uptime(23'294'484);
  set_agent_uptime(2'000'000);
  host.mib.set_process(1, "System Idle Process", 2'000'000, 16);
  EXPECT_EQ(poll(0, 0).uptime_seconds, 23'294);

  host.wait_without_uptime(215.4);
  set_uptime(23'294'484 + 215'453);
  set_agent_uptime(2'000'000 + 21'544);
  host.mib.set_process(1, "System Idle Process", 2'016'386, 16);
  const PollRecord after = poll(0, 1000);
  EXPECT_EQ(after.elapsed_cs, 21'545);
  EXPECT_EQ(names_of(after), (std::vector<std::string>{"(other)", "db"}));
  EXPECT_NEAR(100 - *cpu_percent(after, "db") - *cpu_percent(after, "(other)"), 76.1, 0.05);
}

TEST_F(Clocks, WindowsUptimeGoesOnPastItsWrapAt49Days) {
  host.mib.set(mib::sysDescr, 0, text("Hardware: Intel64 - Software: Windows Version 6.3"));
  set_agent_uptime(60LL * 8'640'000);
  set_uptime(60LL * 86'400'000 + 30'000);
  EXPECT_EQ(poll(0, 0).uptime_seconds, 60 * 86'400 + 30);
}

TEST_F(Clocks, AStuckOrMissingHostUptimeGivesWayToTheAgents) {
  for (const bool missing : {false, true}) {
    const auto poll_with_agent_at = [&](std::int64_t agent_uptime) {
      host.wait_without_uptime(60);
      set_agent_uptime(agent_uptime);
      set_uptime(2'147'483'647);
      if (missing) host.mib.erase(mib::hrSystemUptime);
      return poll(0, 100);
    };
    poll_with_agent_at(1'000'000);
    const PollRecord after = poll_with_agent_at(1'006'200);
    EXPECT_EQ(after.elapsed_cs, 6200);
    EXPECT_EQ(after.uptime_seconds, 10'062);
  }
}

TEST_F(Clocks, WhereNoUptimeAgreesOurOwnClockCounts) {
  poll(0, 0);
  host.wait_without_uptime(45);
  EXPECT_EQ(poll(15, 100).elapsed_cs, 6000);
}

TEST_F(Clocks, TheUptimeShownIsTheHostsNotTheAgents) {
  set_agent_uptime(234LL * 8'640'000);
  set_uptime(34'900);
  EXPECT_EQ(poll(0, 0).uptime_seconds, 349);
}

TEST_F(Clocks, AnUptimeThatFallsIsARebootAndTheIntervalIsUnknown) {
  poll(0, 0);
  set_uptime(0);
  counter_cs = 0;
  const PollRecord after = poll(30, 500);
  EXPECT_EQ(after.elapsed_cs, std::nullopt);
  EXPECT_EQ(sample_of(after, "db").mem_kib(), 10);
  ASSERT_EQ(after.events.size(), 1U);
  EXPECT_EQ(after.events[0].kind, "reboot");
  EXPECT_EQ(cpu_percent(poll(60, 600), "db"), 10);
}

TEST_F(Clocks, AnUptimeThatGrewButIsShorterThanTheGapIsAReboot) {
  set_uptime(5000);
  poll(0, 0);
  host.wait_without_uptime(3600);
  set_uptime(60'000);
  EXPECT_EQ(poll(0, 500).elapsed_cs, std::nullopt);
}

TEST_F(Clocks, ARestartOfTheAgentAloneKeepsTheInterval) {
  poll(0, 0);
  host.wait(55);
  set_agent_uptime(0);
  const PollRecord after = poll(5, 3000);
  EXPECT_EQ(cpu_percent(after, "db"), 50);
  EXPECT_TRUE(after.events.empty());
}

TEST_F(Clocks, WithoutAHostUptimeTheCountersTellARestartFromAReboot) {
  host.mib.erase(mib::hrSystemUptime);
  poll(0, 0);
  host.wait(55);
  set_agent_uptime(0);
  EXPECT_EQ(cpu_percent(poll(5, 3000), "db"), 50);

  host.wait(58);
  set_agent_uptime(0);
  counter_cs = 0;
  const PollRecord rebooted = poll(2, 100);
  EXPECT_EQ(rebooted.elapsed_cs, std::nullopt);
  EXPECT_EQ(rebooted.events.size(), 1U);
}

TEST(OwnClock, AStepOfTheWallClockChangesNoInterval) {
  const usage::Clocks before{{1, 0, 1'000'000'000}, 500'000, 400'000};
  for (const std::int64_t step_ms : {-500'000'000LL, 86'400'000'000LL}) {
    const usage::ElapsedTime elapsed =
        usage::time_passed(before, {{1, 60'000, 1'000'060'000 + step_ms}, 506'000, 406'000}, false);
    EXPECT_EQ(elapsed.elapsed_cs, 6000);
    EXPECT_FALSE(elapsed.rebooted);
  }
}

TEST(OwnClock, AfterThePollersOwnRebootTheWallClockCounts) {
  EXPECT_EQ(usage::time_passed({{1, 900'000, 1'000'000}}, {{2, 950'000, 1'300'000}}, false).elapsed_cs,
            30'000);
  EXPECT_EQ(usage::time_passed({{1, 900'000, 1'000'000}}, {{2, 950'000, 700'000}}, false).elapsed_cs,
            std::nullopt);
}

/// Both of the host's uptimes grow by `host_cs` while the poller counts `own_ms`.
usage::ElapsedTime passage_of(std::int64_t own_ms, std::uint32_t host_cs, bool with_agent_uptime) {
  usage::Clocks before{{1, 0, 0}, 500'000, 400'000};
  usage::Clocks now{{1, own_ms, own_ms}, 500'000 + host_cs, 400'000 + host_cs};
  if (!with_agent_uptime) before.agent_uptime = now.agent_uptime = std::nullopt;
  return usage::time_passed(before, now, false);
}

TEST(ClockUnit, NoDelayOfAReplyTurnsCentisecondsIntoMilliseconds) {
  for (const bool with_agent_uptime : {false, true}) {
    for (std::int64_t own_ms = 50; own_ms < 9000; own_ms += 50) {
      for (std::uint32_t host_cs = 5; host_cs < 9000; host_cs += 35)
        ASSERT_FALSE(passage_of(own_ms, host_cs, with_agent_uptime).uptime_in_ms) << own_ms << " " << host_cs;
    }
  }
}

TEST(ClockUnit, MillisecondsAreLearnedWithAWitnessOrOverALongTime) {
  const usage::Clocks before{{1, 0, 0}, 500'000, 400'000};
  EXPECT_TRUE(usage::time_passed(before, {{1, 1000, 1000}, 501'000, 400'100}, false).uptime_in_ms);
  EXPECT_TRUE(passage_of(60'000, 60'000, false).uptime_in_ms);
  EXPECT_EQ(passage_of(60'000, 60'000, false).elapsed_cs, 6000);
}

TEST(ClockUnit, AWrongUnitIsUnlearnedAndSpoilsNoIntervalMeanwhile) {
  const usage::Clocks before{{1, 0, 0}, 500'000, 400'000};
  const usage::ElapsedTime second = usage::time_passed(before, {{1, 1000, 1000}, 500'100, 400'100}, true);
  EXPECT_FALSE(second.uptime_in_ms);
  EXPECT_EQ(second.elapsed_cs, 100);
  EXPECT_EQ(usage::time_passed(before, {{1, 500, 500}, 500'050, 400'050}, true).elapsed_cs, 50);
}

TEST(OwnClock, WhereItStoodStillTheHostsTwoClocksCount) {
  EXPECT_EQ(passage_of(1000, 1000, true).elapsed_cs, 1000);
  EXPECT_EQ(passage_of(60'000, 6800, true).elapsed_cs, 6800);
}

/// A process at a steady 50%, behind a table that is loaded when it is asked for and is over 30 s old.
class CachedTable : public testing::Test {
 protected:
  CachedTable() {
    host.mib.set(mib::sysORID, 1, object_id({1, 3, 6, 1, 6, 3, 10, 3, 1, 1}));
    host.before_answer = [this] {
      const std::int64_t now = host.mib.get(child(mib::hrSystemUptime, {0}))->number;
      if (!starts_with(host.requests.back().front(), mib::hrSWRunName) || now - loaded_at < 3000) return;
      loaded_at = now;
      host.mib.set_process(10, "db", now / 2, 10);
    };
  }

  /// Each poll's percentage, or -1 for no reading.
  std::vector<double> readings(int interval, int polls, bool from_cron = false) {
    std::vector<double> found;
    const std::int64_t start = host.mib.get(child(mib::hrSystemUptime, {0}))->number;
    for (std::int64_t i = 0; i < polls; ++i) {
      host.wait(static_cast<double>(start + i * interval * 100 -
                                    host.mib.get(child(mib::hrSystemUptime, {0}))->number) /
                100);
      if (from_cron) host.restart_poller();
      const PollRecord poll = host.poll();
      walks += host.asked_for(mib::hrSWRunPerfCPU) > 0 ? 1 : 0;
      found.push_back(poll.elapsed_cs ? *cpu_percent(poll, "db") : -1);
    }
    return found;
  }

  FakeHost host;
  std::int64_t loaded_at = 0;
  int walks = 0;
};

TEST_F(CachedTable, ReadsFiftyOrNothingAndNeverZeroOrTwoHundred) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(readings(10, 9), (std::vector<double>{-1, -1, -1, -1, 50, -1, -1, -1, 50}));
  const std::string log = testing::internal::GetCapturedStderr();
  EXPECT_EQ(walks, 4);  // at 0, 10, 40 and 80 s
  EXPECT_CONTAINS(log, "30 s cache");
  EXPECT_EQ(log.find("30 s cache"), log.rfind("30 s cache"));
}

TEST_F(CachedTable, IsKnownAcrossRunsFromCron) {
  EXPECT_EQ(readings(10, 9, true), (std::vector<double>{-1, -1, -1, -1, 50, -1, -1, -1, 50}));
  EXPECT_EQ(walks, 4);
}

TEST_F(CachedTable, IsNotWalkedJustAsItExpires) {
  readings(30, 2);
  EXPECT_EQ(loaded_at, 8'640'000 + 3200);
}

TEST_F(CachedTable, AFirstTableThatWasAlreadyOldGivesNoSpike) {
  loaded_at = 8'640'000 - 2700;  // by a probe
  host.mib.set_process(10, "db", loaded_at / 2, 10);
  EXPECT_EQ(readings(5, 9), (std::vector<double>{-1, -1, -1, -1, -1, -1, -1, -1, 50}));
}

TEST_F(Clocks, AnAgentWithoutACacheIsReadQuicklyAgainAfterAnIdleSpell) {
  poll(0, 0);
  EXPECT_EQ(poll(2, 0).listed, Listed::as_before);
  EXPECT_EQ(cpu_percent(poll(38, 400), "db"), 10);
  EXPECT_EQ(cpu_percent(poll(2, 100), "db"), 50);
}

TEST_F(Clocks, SnmpdWithAFreshTableFromASubagentLosesOnlyOneInterval) {
  host.mib.set(mib::sysORID, 1, object_id({1, 3, 6, 1, 6, 3, 10, 3, 1, 1}));
  poll(0, 0);
  EXPECT_EQ(poll(2, 100).elapsed_cs, std::nullopt);
  for (int twice = 0; twice < 2; ++twice) EXPECT_EQ(cpu_percent(poll(2, 100), "db"), 50);
}

TEST_F(CachedTable, CostsNoReadingAtOneMinute) {
  EXPECT_EQ(readings(60, 4), (std::vector<double>{-1, 50, 50, 50}));
}

TEST_F(Clocks, ATableThatStaysUnchangedFor35SecondsIsIdle) {
  poll(0, 0);
  EXPECT_EQ(poll(34, 0).listed, Listed::as_before);
  const PollRecord later = poll(1, 0);
  EXPECT_EQ(later.elapsed_cs, 3500);
  EXPECT_EQ(cpu_percent(later, "db"), 0);
}

TEST(Schedule, MissedBeatsAreSkipped) {
  EXPECT_EQ(collect::next_beat(100ms, 1s, 50ms), 100ms);
  EXPECT_EQ(collect::next_beat(100ms, 1s, 100ms), 1100ms);
  EXPECT_EQ(collect::next_beat(100ms, 1s, 6500ms), 7100ms);
}

TEST(Schedule, AHostKeepsItsPhaseFromRunToRunAndAFleetIsSpreadEvenly) {
  std::array<int, 6> hosts_in_tenth{};
  for (int host = 0; host < 6000; ++host) {
    const std::string name = "web" + std::to_string(host);
    const collect::Start start = collect::plan_start(name, 6000, 60s, 1'000'000ms);
    ASSERT_EQ((1'000'000ms + start.anchor) % 60s,
              (1'234'567ms + collect::plan_start(name, 6000, 60s, 1'234'567ms).anchor) % 60s);
    // A smaller fleet starts in fewer batches, which moves a host by under four seconds.
    ASSERT_EQ((1'000'000ms + start.anchor) % 60s / 4s,
              (1'234'567ms + collect::plan_start(name, 3, 60s, 1'234'567ms).anchor) % 60s / 4s);
    ASSERT_EQ(start.anchor - start.first, 60s);
    ++hosts_in_tenth.at(start.first / 10s);
  }
  for (const int hosts : hosts_in_tenth) EXPECT_NEAR(hosts, 1000, 100);
  EXPECT_LT(collect::plan_start("web1", 3, 60s, 0ms).first, 100ms);
}

}  // namespace
}  // namespace hostwalk::test
