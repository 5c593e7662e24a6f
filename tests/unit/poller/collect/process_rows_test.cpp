#include "mibs/standard_oids.hpp"
#include "poller/usage/credit.hpp"
#include "tests/support/child.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_host.hpp"

namespace hostwalk::test {
namespace {

class ProcessRows : public testing::Test {
 protected:
  PollRecord poll_later() {
    host.wait(60);
    return host.poll();
  }
  void set_command(SubId index, const std::string& path, const std::string& arguments = "") {
    host.mib.set(mib::hrSWRunPath, index, text(path));
    host.mib.set(mib::hrSWRunParameters, index, text(arguments.substr(0, 128)));
  }
  void set_ticks(std::int64_t busy, std::int64_t idle) {
    for (const auto& [id, value] :
         {std::pair(mib::ssCpuRawUser, busy), {mib::ssCpuRawSystem, 0}, {mib::ssCpuRawIdle, idle}}) {
      host.mib.set(child(mib::systemStats, {id}), 0, counter(value));
    }
  }

  FakeHost host;
};

TEST_F(ProcessRows, CellsAreJoinedByIndexAndAnyMayBeMissing) {
  const auto fill = [&](std::int64_t cpu_cs) {
    host.mib.set_process(0, "swapper", cpu_cs, 10);
    host.mib.set(mib::hrSWRunName, 5, text("no-figures"));
    host.mib.set(mib::hrSWRunPerfCPU, 3, integer(2 * cpu_cs));
    host.mib.set_process(4'000'000'000, "high", 3 * cpu_cs, 30);
  };
  fill(600);
  host.poll();
  fill(1200);
  const PollRecord poll = poll_later();
  EXPECT_EQ(poll.status, Status::ok);
  EXPECT_EQ(cpu_percent(poll, "swapper"), 10);
  EXPECT_EQ(cpu_percent(poll, "(unnamed)"), 20);
  EXPECT_EQ(cpu_percent(poll, "high"), 30);
  EXPECT_EQ(sample_of(poll, "no-figures"), (Sample{"no-figures", std::nullopt, std::nullopt, 1}));
}

TEST_F(ProcessRows, LongAndEmptyNamesBecomeWhatTheAgentMakesOfThem) {
  host.mib.set_process(1, "abcdefghijklmno", 5, 100);
  set_command(1, "/bin/abcdefghijklmno" + std::string(100, 'p'));
  host.mib.set_process(2, std::string(30, '\xff'), 5, 100);
  host.mib.set_process(3, "", 5, 100);
  set_command(3, "/usr/bin/titled serving /var/www");
  host.mib.set_process(4, "", 5, 100);
  set_command(4, R"(C:\Program Files\my tool.exe)");
  const PollRecord poll = host.poll();
  for (const std::string& name : Words{"abcdefghijklmno" + std::string(85, 'p'),
                                       to_utf8(std::string(25, '\xff')), "titled", "my tool.exe"})
    EXPECT_EQ(sample_of(poll, name).count(), 1) << name;
}

TEST_F(ProcessRows, AZombieIsNotCountedButAnIdleKernelThreadIs) {
  host.mib.set_process(1, "nginx", 5, 100);
  SubId index = 2;
  for (const char* name : {"nginx", "kworker/0:1", "rcu_gp", "mm_percpu_wq"}) {
    host.mib.set_process(index, name, 0, 0);
    host.mib.set(mib::hrSWRunStatus, index++, integer(4));
  }
  host.mib.set_process(index, "some-driver", 0, 0);
  host.mib.set(mib::hrSWRunStatus, index, integer(2));
  const PollRecord poll = host.poll();
  EXPECT_EQ(names_of(poll), (Words{"kworker", "mm_percpu_wq", "nginx", "rcu_gp", "some-driver"}));
  EXPECT_EQ(sample_of(poll, "nginx").count(), 1);
  EXPECT_EQ(host.asked_for(mib::hrSWRunStatus), 2U);
  poll_later();
  EXPECT_EQ(sample_of(poll_later(), "nginx").count(), 1);
  EXPECT_EQ(host.asked_for(mib::hrSWRunStatus), 0U);
}

TEST_F(ProcessRows, AKernelThreadOfAnUnknownNameIsKnownByItsPidOrByItsWork) {
  host.mib.set_process(1, "init", 5, 100);
  host.mib.set_process(2, "kthreadd", 0, 0);
  host.mib.set_process(300, "udevd", 5, 100);
  for (const auto& [index, name] :
       std::map<SubId, std::string>{{90, "early"}, {500, "late"}, {600, "dead"}}) {
    host.mib.set_process(index, name, 1, 0);
    host.mib.set(mib::hrSWRunStatus, index, integer(4));
  }
  host.poll();
  host.mib.set_process(500, "late", 2, 0);
  const PollRecord poll = poll_later();
  EXPECT_EQ(names_of(poll), (Words{"early", "init", "kthreadd", "late", "udevd"}));
  EXPECT_EQ(sample_of(poll, "late").count(), 1);
}

TEST_F(ProcessRows, OnAixOneImpossibleCounterPutsAllInDoubtAlsoInQuietIntervals) {
  host.mib.set(mib::sysDescr, 0, text("AIX box"));
  std::int64_t small = 0;
  for (const std::int64_t busy : {1, 2'400'000, 2'400'100}) {
    host.mib.set_process(1, "busy", busy, 10);
    host.mib.set_process(2, "init", small += 3000, 10);
    host.restart_poller();
    EXPECT_EQ(cpu_percent(poll_later(), "init"), std::nullopt);
  }
}

TEST_F(ProcessRows, KernelThreadsAreFoldedByFamily) {
  SubId index = 1;
  for (const char* name : {"kworker/0:1-events", "kworker/u4:2", "ksoftirqd/3", "irq/24-pciehp"})
    host.mib.set_process(index++, name, 1, 0);
  host.mib.set_process(index, "postfix/smtpd", 1, 100);
  const PollRecord poll = host.poll();
  EXPECT_EQ(names_of(poll), (Words{"irq", "ksoftirqd", "kworker", "postfix/smtpd"}));
  EXPECT_EQ(sample_of(poll, "kworker").count(), 2);
}

TEST_F(ProcessRows, ACutNameIsMadeWholeFromThePathOnceForEachProcess) {
  for (const SubId index : {1, 2, 3, 4}) host.mib.set_process(index, "billing-worker-", 100, 10);
  set_command(1, "/opt/billing-worker-eu-west");
  set_command(2, "/opt/billing-worker-eu-east", "--fast");
  set_command(3, "/usr/bin/python3", "-u /srv/billing-worker-py.py");
  set_command(4, "retitled: idle");
  const Words whole{"billing-worker-", "billing-worker-eu-east", "billing-worker-eu-west",
                    "billing-worker-py.py"};
  EXPECT_EQ(names_of(host.poll()), whole);
  EXPECT_EQ(names_of(poll_later()), whole);
  EXPECT_EQ(host.asked_for(mib::hrSWRunPath), 0U);

  host.mib.set_process(1, "billing-worker-", 5, 10);  // the PID is reused
  set_command(1, "/opt/billing-worker-us");
  EXPECT_EQ(sample_of(poll_later(), "billing-worker-us").cpu_cs(), 5);
}

TEST_F(ProcessRows, GroupRulesWorkOnAStockAgentAndSayWhereArgumentsStop) {
  host.settings.groups = config::Groups(std::vector<GroupRule>{
      {"billing", {.process = "java", .arguments = "billing.jar"}}, {"php", {.process = "php-fpm*"}}});
  for (const SubId index : {1, 2}) host.mib.set_process(index, "java", 1, 10);
  host.mib.set_process(3, "php-fpm8.2", 1, 10);
  set_command(1, "/usr/bin/java", "-jar billing.jar");
  set_command(2, "/usr/bin/java", std::string(240, 'x') + " -jar billing.jar");
  testing::internal::CaptureStderr();
  EXPECT_EQ(names_of(host.poll()), (Words{"billing", "java", "php"}));
  EXPECT_CONTAINS(testing::internal::GetCapturedStderr(), "arguments stop at 128 bytes");
  EXPECT_EQ(host.asked_for(mib::hrSWRunPath), 3U);  // each once, for its group or for its command
}

TEST_F(ProcessRows, AGroupIsUnknownAndNotAbsentWhenTheArgumentsCannotBeRead) {
  host.settings.groups =
      config::Groups(std::vector<GroupRule>{{"billing", {.process = "java", .arguments = "billing.jar"}}});
  host.mib.set_process(1, "java", 1, 10);
  set_command(1, "/usr/bin/java", "-jar billing.jar");
  host.before_answer = [&] { host.down = host.asked_for(mib::hrSWRunPath) > 0; };
  const PollRecord poll = host.poll();
  EXPECT_EQ(poll.status, Status::partial);
  EXPECT_EQ(poll.listed, Listed::some);
  host.before_answer = nullptr;
  host.down = false;
  EXPECT_EQ(names_of(poll_later()), Words{"billing"});
}

TEST_F(ProcessRows, AReloadInMidPollHandsOnTheCountersOfThePollBefore) {
  host.mib.set_process(1, "init", 100, 10);
  const std::string before = host.poll().baseline;
  host.mib.set_process(1, "init", 700, 10);
  host.before_answer = [&] { EXPECT_TRUE(host.baseline_for_successor() == before); };
  const PollRecord poll = poll_later();
  EXPECT_EQ(cpu_percent(poll, "init"), 10);
  EXPECT_TRUE(host.baseline_for_successor() == poll.baseline && poll.baseline != before);
}

TEST_F(ProcessRows, AGroupsNameIsNotFoldedAsAKernelThreadsIs) {
  host.settings.groups =
      config::Groups(std::vector<GroupRule>{{"web/api", {.process = "java", .arguments = "api.jar"}}});
  host.mib.set_process(1, "java", 1, 0);
  set_command(1, "/usr/bin/java", "-jar api.jar");
  EXPECT_EQ(names_of(host.poll()), Words{"web/api"});
}

TEST_F(ProcessRows, OddBytesInANameAreKeptAsValidText) {
  SubId index = 1;
  for (const std::string& name : Words{"gr\xC3\xB6\xC3", "caf\xE9", std::string("nul\0", 4), "space ",
                                       "line\n", "=1+1", "\x1b[2J", "(other)", "(rest)"}) {
    host.mib.set_process(index++, name, 1, 10);
  }
  EXPECT_EQ(names_of(host.poll()), (Words{"\x1b[2J", "(other) process", "(rest) process", "=1+1", "caf\\xE9",
                                          "grö\\xC3", "line", "nul", "space"}));
}

TEST_F(ProcessRows, IdleNamesAreIdleOnlyOnTheirOwnSystemAndAnEmptyNameComesFromThePath) {
  host.mib.set_process(1, "idle", 1, 0);
  host.mib.set_process(2, "idle: cpu0", 1, 0);
  host.mib.set_process(3, "", 1, 448);
  set_command(3, "wait");
  host.mib.set_process(4, "", 1, 10);
  set_command(4, "/etc/init");
  const std::map<std::string, Words> expected{
      {"Linux wait-for-windows", {"idle", "idle: cpu0", "init", "wait"}},
      {"FreeBSD box 14.0", {"init", "wait"}},
      {"IBM PowerPC\nBase Operating System Runtime AIX version: 07.01", {"idle", "idle: cpu0", "init"}}};
  for (const auto& [description, names] : expected) {
    host.mib.set(mib::sysDescr, 0, text(description));
    host.restart_poller();
    EXPECT_EQ(names_of(poll_later()), names) << description;
  }
}

TEST_F(ProcessRows, ATableThatShrinksToSnmpdAloneIsRestrictedVisibility) {
  for (SubId index = 1; index < 120; ++index) host.mib.set_process(index, "app", 10, 10);
  host.mib.set_process(500, "snmpd", 10, 10);
  host.poll();
  for (SubId index = 1; index < 120; ++index) host.mib.erase_process(index);
  for (int twice = 0; twice < 2; ++twice) {
    const PollRecord poll = poll_later();
    EXPECT_EQ(poll.status, Status::partial);
    EXPECT_EQ(poll.listed, Listed::some);
    EXPECT_CONTAINS(poll.error, "visibility is restricted");
  }
  host.mib.set_process(1, "app", 10, 10);  // with init in sight, they have really ended
  EXPECT_EQ(poll_later().status, Status::ok);
}

TEST_F(ProcessRows, CountersInAnotherUnitAreUnknownWithAReason) {
  const auto fill = [&](std::int64_t microseconds) {
    for (SubId index = 1; index <= 3; ++index) host.mib.set_process(index, "busy", microseconds, 10);
    host.mib.set_process(4, "almost-idle", microseconds / 1000, 10);
  };
  fill(1'000'000);
  host.poll();
  fill(3'400'000);
  const PollRecord poll = poll_later();
  EXPECT_EQ(cpu_percent(poll, "busy"), std::nullopt);
  EXPECT_EQ(cpu_percent(poll, "almost-idle"), std::nullopt);
  EXPECT_CONTAINS(poll.error, "faster than all CPUs could");
  EXPECT_EQ(sample_of(poll, "busy").count(), 3);
}

TEST_F(ProcessRows, OneImpossibleCounterSpoilsNoOther) {
  for (const std::int64_t round : {1, 2}) {
    host.mib.set_process(1, "wild", round * 2'400'000, 10);
    host.mib.set_process(2, "sane", round * 600, 10);
    const PollRecord poll = poll_later();
    EXPECT_EQ(cpu_percent(poll, "wild"), std::nullopt);
    EXPECT_EQ(cpu_percent(poll, "sane"), round == 2 ? std::optional(10.0) : std::nullopt);
  }
}

TEST_F(ProcessRows, AnAgentThatReportsOnlyZerosStillGivesNamesAndCounts) {
  for (const SubId index : {1, 2}) host.mib.set_process(index, "app", 0, 0);
  host.poll();
  host.wait(5);
  const PollRecord poll = host.poll();
  EXPECT_EQ(poll.status, Status::ok);
  EXPECT_EQ(sample_of(poll, "app"), (Sample{"app", std::nullopt, std::nullopt, 2}));
}

TEST_F(ProcessRows, CpusAreTheRowsOfEitherColumn) {
  host.mib.set_cpus(1);
  for (SubId cpu = 0; cpu < 4; ++cpu) host.mib.set(mib::hrProcessorFrwID, 196'608 + cpu, object_id({0, 0}));
  EXPECT_EQ(host.poll().cpus, 4);
  host.mib.erase(mib::hrProcessorFrwID);
  host.restart_poller();
  EXPECT_EQ(host.poll().cpus, 1);
}

TEST_F(ProcessRows, OtherIsWhatTheHostCountsAsBusyAndNoProcessExplains) {
  // At 128 ticks a second on four CPUs, and across a wrap.
  host.mib.set_process(1, "db", 100, 10);
  set_ticks(4'294'967'000, 1000);
  host.poll();
  host.mib.set_process(1, "db", 3100, 10);
  set_ticks(4'294'967'000 + 7680, 1000 + 23'040);
  const PollRecord poll = poll_later();
  EXPECT_EQ(cpu_percent(poll, "(other)"), 50);
  EXPECT_EQ(sample_of(poll, "(other)").count(), 0);

  host.mib.set_process(1, "db", 9100, 10);
  set_ticks(4'294'967'000 + 7680 + 7000, 1000 + 2 * 23'040);
  EXPECT_EQ(names_of(poll_later()), Words{"db"});
}

TEST_F(ProcessRows, TheLeastBusyNamesBeyondTheLimitAreAddedUpAsOne) {
  constexpr SubId kLast = 2 * usage::kMostNames;
  for (SubId index = 1; index <= kLast; ++index)
    host.mib.set_process(index, "n" + std::to_string(index), 1, 10);
  host.poll();
  host.mib.set_process(kLast, "busy", 3001, 1);
  host.mib.set_process(kLast - 1, "large", 1, 9000);
  const PollRecord poll = poll_later();
  EXPECT_EQ(poll.names.size(), usage::kMostNames + 1);
  EXPECT_EQ(cpu_percent(poll, "busy"), 50);
  EXPECT_EQ(sample_of(poll, "large").mem_kib(), 9000);
  EXPECT_EQ(sample_of(poll, "(overflow)"), (Sample{"(overflow)", 0, 50'000, 5000}));
}

TEST_F(ProcessRows, ACounterAtItsLargestValueIsUnknown) {
  host.mib.set_process(1, "old", mib::kSaturated, mib::kSaturated);
  host.mib.set_process(2, "young", 100, 10);
  host.mib.set_process(3, "old", 5, 10);
  host.poll();
  host.mib.set_process(2, "young", 700, 10);
  const PollRecord poll = poll_later();
  EXPECT_EQ(sample_of(poll, "old"), (Sample{"old", std::nullopt, std::nullopt, 2}));
  EXPECT_EQ(cpu_percent(poll, "young"), 10);
}

TEST_F(ProcessRows, TheTypeTellsAKernelThreadFromAZombieOnlyWhereTheAgentGivesThemDifferentTypes) {
  const auto set_invalid = [&](SubId index, const std::string& name, mib::RunType type) {
    host.mib.set_process(index, name, 0, 0);
    host.mib.set(mib::hrSWRunStatus, index, integer(4));
    host.mib.set(mib::hrSWRunType, index, integer(static_cast<int>(type)));
  };
  host.mib.set_process(1, "init", 5, 100);
  set_invalid(700, "vendor_thread", mib::RunType::operating_system);
  EXPECT_EQ(names_of(host.poll()), (Words{"init", "vendor_thread"}));

  host.mib.set(mib::sysORID, 1, object_id({1, 3, 6, 1, 6, 3, 10}));  // Net-SNMP
  host.restart_poller();
  EXPECT_EQ(names_of(poll_later()), Words{"init"});
  set_invalid(800, "dead", mib::RunType::application);
  EXPECT_EQ(names_of(poll_later()), (Words{"init", "vendor_thread"}));
}

}  // namespace
}  // namespace hostwalk::test
