#include <random>

#include "mibs/standard_oids.hpp"
#include "poller/usage/baseline.hpp"
#include "poller/usage/credit.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_host.hpp"

namespace hostwalk::test {
namespace {

/// Four CPUs and polls a minute apart: the limit is 4 x 9000 x 1.1 centiseconds.
class CpuRules : public testing::Test {
 protected:
  static constexpr std::int64_t kLimit = 39'600;

  CpuRules() { host.mib.set_process(1, "init", 7, 1000); }
  PollRecord poll_after(double seconds) {
    host.wait(seconds);
    return host.poll();
  }

  FakeHost host;
};

TEST_F(CpuRules, AFirstPollHasNamesAndMemoryButNoCpu) {
  host.mib.set_process(10, "imapd", 100, 2048);
  const PollRecord first = host.poll();
  EXPECT_EQ(first.elapsed_cs, std::nullopt);
  Sample expected{"imapd", std::nullopt, 2048, 1};
  expected.figures[kPid] = 10;
  EXPECT_EQ(sample_of(first, "imapd"), expected);
}

TEST_F(CpuRules, TheSamePidIsCreditedWithItsDifferenceUnderItsPresentName) {
  host.mib.set_process(10, "sh", 1000, 10);
  host.poll();
  host.mib.set_process(10, "make", 4000, 10);
  const PollRecord poll = poll_after(60);
  EXPECT_EQ(cpu_percent(poll, "make"), 50);
  EXPECT_EQ(names_of(poll), (std::vector<std::string>{"init", "make"}));
}

TEST_F(CpuRules, AReusedPidIsANewProcess) {
  host.mib.set_process(10, "old", 500'000, 10);
  host.mib.set_process(11, "old", 500'000, 10);
  host.poll();
  host.mib.set_process(10, "young", 600, 10);
  host.mib.set_process(11, "aged", 400'000, 10);
  const PollRecord poll = poll_after(60);
  EXPECT_EQ(cpu_percent(poll, "young"), 10);
  EXPECT_EQ(cpu_percent(poll, "aged"), std::nullopt);
}

TEST_F(CpuRules, AProcessThatStartedInBetweenIsCreditedWithItsWholeCounter) {
  host.poll();
  host.mib.set_process(10, "new", 1200, 10);
  EXPECT_EQ(cpu_percent(poll_after(60), "new"), 20);
}

TEST_F(CpuRules, ANewCounterOverTheLimitIsOnlyABaseline) {
  host.poll();
  host.mib.set_process(10, "at-limit", kLimit, 10);
  host.mib.set_process(11, "over-limit", kLimit + 1, 10);
  const PollRecord poll = poll_after(60);
  EXPECT_EQ(cpu_percent(poll, "at-limit"), 400);  // capped at the four CPUs
  EXPECT_EQ(cpu_percent(poll, "over-limit"), std::nullopt);
  host.mib.set_process(11, "over-limit", kLimit + 601, 10);
  EXPECT_EQ(cpu_percent(poll_after(60), "over-limit"), 10);
}

TEST_F(CpuRules, AfterAPartialWalkANewCounterIsOnlyABaseline) {
  host.mib.set_process(10, "seen", 100, 10);
  host.mib.set_process(20, "unseen", 100, 10);
  host.settings.max_processes = 2;
  EXPECT_EQ(host.poll().listed, Listed::some);
  host.settings.max_processes = 100;
  host.mib.set_process(10, "seen", 700, 10);
  const PollRecord poll = poll_after(60);
  EXPECT_EQ(cpu_percent(poll, "seen"), 10);
  EXPECT_EQ(cpu_percent(poll, "unseen"), std::nullopt);
}

TEST_F(CpuRules, AnExitChangesNoOtherShare) {
  host.mib.set_process(10, "imapd", 100, 10);
  host.mib.set_process(11, "imapd", 200, 10);
  host.mib.set_process(12, "imapd", 300, 10);
  host.poll();
  host.mib.set_process(10, "imapd", 700, 10);
  host.mib.set_process(11, "imapd", 800, 10);
  host.mib.erase_process(12);
  host.mib.set_process(13, "imapd", 300, 10);
  const PollRecord poll = poll_after(60);
  EXPECT_EQ(cpu_percent(poll, "imapd"), 25);
  EXPECT_EQ(sample_of(poll, "imapd").count(), 3);
}

TEST_F(CpuRules, ACounterWrapsAtTheSignBitAndAtTheEnd) {
  host.mib.set_process(10, "signed", 2'147'483'000, 10);
  host.mib.set_process(11, "unsigned", -200, 10);
  host.poll();
  host.mib.set_process(10, "signed", -2'147'483'296, 10);
  host.mib.set_process(11, "unsigned", 300, 10);
  const PollRecord poll = poll_after(10);
  EXPECT_EQ(cpu_percent(poll, "signed"), 100);
  EXPECT_EQ(cpu_percent(poll, "unsigned"), 50);
}

TEST_F(CpuRules, WithoutACpuCountTheLimitIsFor1024) {
  host.mib.set_cpus(0);
  host.poll();
  host.mib.set_process(10, "wide", 600'000, 10);
  const PollRecord poll = poll_after(60);
  EXPECT_EQ(poll.cpus, std::nullopt);
  EXPECT_EQ(cpu_percent(poll, "wide"), 10'000);
}

TEST_F(CpuRules, ACellThatWasMissingGivesNoDifference) {
  host.mib.set(mib::hrSWRunName, 10, text("late"));
  host.poll();
  host.mib.set_process(10, "late", 3000, 10);
  EXPECT_EQ(cpu_percent(poll_after(60), "late"), std::nullopt);
}

TEST_F(CpuRules, AFailedPollIsAGapAndTheNextCoversIt) {
  host.mib.set_process(10, "db", 0, 10);
  host.settings.retries = 0;
  host.poll();
  host.down = true;
  const PollRecord failed = poll_after(58);
  EXPECT_EQ(failed.status, Status::down);
  EXPECT_EQ(failed.listed, Listed::nothing);
  EXPECT_EQ(failed.memory, Memory{});
  host.down = false;
  host.mib.set_process(10, "db", 6000, 10);
  EXPECT_EQ(cpu_percent(poll_after(60), "db"), 50);
}

TEST_F(CpuRules, TwoSeparateRunsGiveTheTimeBetweenThem) {
  host.mib.set_process(10, "db", 100, 10);
  host.poll();
  host.restart_poller();
  host.mib.set_process(10, "db", 7600, 10);
  EXPECT_EQ(cpu_percent(poll_after(300), "db"), 25);
}

TEST(Baseline, SurvivesItsEncodingAndShrugsOffNonsense) {
  usage::Baseline baseline{.address = "a",
                           .tracker = {.last_seen = usage::Clocks{{~0ULL, 2, -3}, 0, std::nullopt},
                                       .uptime_in_ms = true,
                                       .caching = usage::Caching::yes},
                           .activity = {.oom_kills = 0}};
  baseline.tracker.reading = {.complete = false,
                              .counters = {{0, 0}, {7, usage::Counter::kUnknown}, {~0ULL, 1LL << 40}},
                              .host_ticks = usage::HostTicks{0, 0}};
  const std::string bytes = usage::encode(baseline);
  EXPECT_EQ(usage::decode_baseline(bytes), baseline);
  EXPECT_EQ(usage::decode_baseline(bytes.substr(0, 10)), usage::Baseline{});
  EXPECT_EQ(usage::decode_baseline("\x08\x01"), usage::Baseline{});
}

/// Whatever starts, exits, wraps or reboots, and whatever nonsense a counter holds.
TEST(CpuProperty, NoPercentageIsNegativeOrAboveWhatTheCpusAllow) {
  std::size_t measured = 0;
  for (unsigned seed = 1; seed <= 30; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](std::int64_t end) {
      return std::uniform_int_distribution<std::int64_t>(0, end - 1)(random);
    };
    FakeHost host;
    const std::int64_t cpus = 1 + below(16);
    host.mib.set_cpus(cpus);
    std::map<SubId, std::int64_t> counters;
    for (int round = 0; round < 30; ++round) {
      const std::int64_t seconds = 1 + below(120);
      host.wait(static_cast<double>(seconds));
      if (below(20) == 0) host.mib.set(mib::hrSystemUptime, 0, ticks(below(1LL << 32)));
      if (below(10) == 0) host.restart_poller();
      for (int change = 0; change < 15; ++change) {
        const SubId pid = below(25);
        const std::int64_t kind = below(12);
        counters[pid] = kind == 0   ? below(1LL << 32)
                        : kind == 1 ? below(100)
                                    : counters[pid] + below(seconds * 100 * cpus / 2);
        host.mib.set_process(pid, "name" + std::to_string(below(4)), counters[pid], 10);
        if (kind == 2) host.mib.erase_process(pid);
      }
      const PollRecord poll = host.poll();
      for (const Sample& sample : poll.names) {
        const auto share = cpu_percent(poll, sample.label);
        measured += share ? 1 : 0;
        ASSERT_GE(share.value_or(0), 0) << "seed " << seed;
        ASSERT_LE(share.value_or(0), 100 * cpus) << "seed " << seed;
      }
    }
  }
  EXPECT_GT(measured, 1500U);
}

/// With honest counters, what is credited is exactly what the processes that are still there have used.
TEST(CpuProperty, HonestCountersAreCreditedExactly) {
  std::mt19937 random(7);
  FakeHost host;
  std::map<SubId, std::int64_t> counters{{1, 4'294'960'000}};
  SubId next_pid = 2;
  for (int round = 0; round < 200; ++round) {
    std::erase_if(counters, [&](const auto& process) { return process.first > 1 && random() % 5 == 0; });
    for (unsigned starts = random() % 4; starts > 0; --starts) counters[next_pid++] = 0;
    host.mib.erase(mib::hrSWRunTable);
    host.mib.erase(mib::hrSWRunPerfTable);
    std::map<std::string, std::int64_t> used;
    for (auto& [pid, counter] : counters) {
      const std::string name = "name" + std::to_string(pid % 3);
      const auto growth = static_cast<std::int64_t>(1 + random() % 500);
      used[name] += growth;
      host.mib.set_process(pid, name, counter += growth, 10);
    }
    host.wait(60);
    const PollRecord poll = host.poll();
    if (round == 0) continue;
    for (const auto& [name, cpu_cs] : used)
      ASSERT_EQ(sample_of(poll, name).cpu_cs(), cpu_cs) << "round " << round;
  }
}

TEST(NameCounters, OneThatFallsHasStartedAgainUnlessItHasMoreThanTheHostCouldHaveUsed) {
  usage::LastReading before{.complete = true};
  before.counters = {{1, 9000}, {2, 9000}};
  const usage::NameTable table{.rows = {{{"restarted", 50, 1, 1}, 1}, {{"stale", 3000, 1, 1}, 2}}};
  const PollRecord poll{.names = usage::credit_names(table, &before, {.elapsed_cs = 100, .cpus = 2}).names};
  EXPECT_EQ(sample_of(poll, "restarted").cpu_cs(), 50);
  EXPECT_EQ(sample_of(poll, "stale").cpu_cs(), std::nullopt);
}

}  // namespace
}  // namespace hostwalk::test
