#include "mibs/standard_oids.hpp"
#include "model/attribution.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_host.hpp"

namespace hostwalk::test {
namespace {

class CommandsOfStockAgent : public testing::Test {
 protected:
  struct Started {
    SubId pid;
    std::string name;
    std::int64_t percent;
    std::int64_t cpu_cs = 1;
  };

  void start(SubId pid, const std::string& name, const std::string& arguments, std::int64_t percent) {
    running_.push_back({pid, name, percent});
    host.mib.set(mib::hrSWRunPath, pid, text("/usr/bin/" + name));
    host.mib.set(mib::hrSWRunParameters, pid, text(arguments));
  }

  PollRecord poll_a_minute_later() {
    host.wait(60);
    for (Started& each : running_)
      host.mib.set_process(each.pid, each.name, each.cpu_cs += 60 * each.percent, 500);
    return host.poll();
  }

  static std::map<std::string, OptionalInt> cpu_by_command(const PollRecord& poll) {
    std::map<std::string, OptionalInt> cpu_cs;
    for (const Sample& sample : poll.commands)
      cpu_cs[attribution_from(sample.label).command] = sample.cpu_cs();
    return cpu_cs;
  }

  FakeHost host;

 private:
  std::vector<Started> running_;
};

TEST_F(CommandsOfStockAgent, ScriptsOfOneInterpreterAreToldApartAndReadOnce) {
  start(10, "python3", "/opt/report.py --password hunter2", 30);
  start(11, "python3", "/opt/sync.py", 5);
  start(12, "python3", "/opt/sync.py --other", 5);
  poll_a_minute_later();
  const PollRecord poll = poll_a_minute_later();
  const std::map<std::string, OptionalInt> expected{{"python3 /opt/report.py", 1800},
                                                    {"python3 /opt/sync.py", 600}};
  EXPECT_EQ(cpu_by_command(poll), expected);
  EXPECT_EQ(cpu_percent(poll, "python3"), 40);
  EXPECT_EQ(host.asked_for(mib::hrSWRunParameters), 0U);
  EXPECT_LACKS(poll.baseline, "hunter2");
}

TEST_F(CommandsOfStockAgent, ACommandThatOnlyRepeatsItsNameHasNoSeries) {
  start(10, "postgres", "-D /data", 10);
  start(11, "postgres", "-D /data", 30);
  poll_a_minute_later();
  const PollRecord poll = poll_a_minute_later();
  EXPECT_TRUE(poll.commands.empty());
  EXPECT_EQ(sample_of(poll, "postgres").figures[kPid], 11);
}

TEST_F(CommandsOfStockAgent, KeepArgumentsStoresThemMasked) {
  host.settings.keep_arguments = true;
  start(10, "python3", "/opt/report.py --password two words --full", 30);
  poll_a_minute_later();
  EXPECT_EQ(cpu_by_command(poll_a_minute_later()).begin()->first,
            "python3 /opt/report.py --password *** --full");
}

TEST_F(CommandsOfStockAgent, AReusedPidIsReadAgain) {
  host.mib.set_process(10, "python3", 9000, 500);
  host.mib.set(mib::hrSWRunParameters, 10, text("old.py"));
  host.poll();
  start(10, "python3", "new.py", 30);
  const std::map<std::string, OptionalInt> expected{{"python3 new.py", 1801}};
  EXPECT_EQ(cpu_by_command(poll_a_minute_later()), expected);
}

TEST_F(CommandsOfStockAgent, ALargePoolIsCountedWholeAlsoBeforeAllOfItIsRead) {
  for (SubId pid = 100; pid < 170; ++pid) start(pid, "perl", "worker.pl", 0);
  const PollRecord first = poll_a_minute_later();
  ASSERT_EQ(first.commands.size(), 2U);
  EXPECT_EQ(first.commands[0].count() + first.commands[1].count(), 70);
  const PollRecord second = poll_a_minute_later();
  ASSERT_EQ(second.commands.size(), 1U);
  EXPECT_EQ(second.commands[0].mem_kib(), 70 * 500);
}

TEST_F(CommandsOfStockAgent, APollKeepsABoundedNumberAndTheBusiestAmongThem) {
  for (SubId pid = 100; pid < 600; ++pid)
    start(pid, "php", fmt::format("job{}.php", pid), pid == 444 ? 50 : 0);
  poll_a_minute_later();
  const PollRecord poll = poll_a_minute_later();
  EXPECT_LE(poll.commands.size(), 31U);
  EXPECT_EQ(cpu_by_command(poll)["php job444.php"], 3000);
}

}  // namespace
}  // namespace hostwalk::test
