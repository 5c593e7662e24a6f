#include <sys/stat.h>

#include <thread>

#include "tests/support/expect.hpp"
#include "tests/support/fake_proc.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::test {
namespace {

/// The agent reads a folder, so that its answers cannot be mistaken for snmpd's own.
class SubagentLife : public testing::Test {
 protected:
  SubagentLife() { proc.set({.pid = 4'000'000, .name = "only-here"}); }
  bool is_ours() { return snmpd.get(kHr + ".4.2.1.2.4000000").text == "only-here"; }

  FakeProc proc;
  Snmpd snmpd;
};

TEST_F(SubagentLife, ItsTablesStandInPlaceOfSnmpdsAndSnmpdsComeBack) {
  const std::size_t stock_system_objects = snmpd.walk(kHr + ".1").size();
  Subagent agent(snmpd, proc.options());
  EXPECT_EQ(snmpd.walk(kHr + ".4.2").size(), 2U * 7);
  EXPECT_EQ(snmpd.walk(kHr + ".5.1").size(), 2U * 2);
  EXPECT_EQ(snmpd.get(kHr + ".1.1.0"), (Printed{"Timeticks", "100000"}));
  EXPECT_EQ(snmpd.get(kHr + ".1.6.0").number(), 2);

  EXPECT_EQ(agent.stop().status, 0);
  EXPECT_FALSE(is_ours());
  EXPECT_EQ(snmpd.walk(kHr + ".1").size(), stock_system_objects);
  EXPECT_EQ(snmpd.walk(kUcdMemory).count(kUcdMemory + ".100.0"), 1U);
}

TEST_F(SubagentLife, OneGetnextMayAskSeveralRegionsAndRunPastTheEndOfOne) {
  const Subagent agent(snmpd, proc.options());
  const Walked next = snmpd.get_next(
      {kHr + ".4.2.1.2.1", kHr + ".4.2.1.7.4000000", kHr + ".1.6", kUcdMemory + ".5", "1.3.6.1.2.1.1.3"});
  ASSERT_EQ(next.size(), 5U);
  EXPECT_EQ(next.at(kHr + ".4.2.1.2.4000000").text, "only-here");
  // After the last cell of hrSWRunTable comes the first of hrSWRunPerfTable.
  EXPECT_EQ(next.at(kHr + ".5.1.1.1.1").number(), 10);
  EXPECT_EQ(next.at(kHr + ".1.6.0").number(), 2);
  EXPECT_EQ(next.at(kUcdMemory + ".5.0").number(), 16'000'000);
  // This one is snmpd's own.
  EXPECT_EQ(next.at("1.3.6.1.2.1.1.3.0").type, "Timeticks");
}

TEST_F(SubagentLife, ItsCountersAreFresh) {
  const Subagent agent(snmpd, proc.options());
  EXPECT_EQ(snmpd.get(kHr + ".5.1.1.1.1").number(), 10);
  proc.set({.pid = 1, .name = "init", .cpu_cs = 2'147'484'000});
  std::this_thread::sleep_for(1100ms);
  EXPECT_EQ(snmpd.walk(kHr + ".5.1.1.1").at(kHr + ".5.1.1.1.1").number(), -2'147'483'296);
}

TEST_F(SubagentLife, ASecondAgentIsRefusedAndSaysSo) {
  const Subagent first(snmpd, proc.options());
  const Outcome second = run(agent_command({"--agentx", snmpd.socket()}));
  EXPECT_EQ(second.status, 1);
  EXPECT_CONTAINS(second.err, "snmpd refused the registration: another subagent");
  EXPECT_TRUE(is_ours());
}

TEST_F(SubagentLife, ItWaitsForAMasterThatIsNotUpYet) {
  snmpd.stop();
  Child agent(agent_command(Words{"--agentx", snmpd.socket()} + proc.options()));
  agent.await_log("waiting for snmpd");
  std::this_thread::sleep_for(2s);
  snmpd.start();
  EXPECT_TRUE(eventually([&] { return is_ours(); }, 3s));
  EXPECT_EQ(occurrences(agent.stop().err, "waiting for snmpd"), 1U);
}

TEST_F(SubagentLife, ItIsBackWithinThreeSecondsOfEachRestart) {
  Subagent agent(snmpd, proc.options());
  for (const int signal : {SIGTERM, SIGKILL, SIGTERM}) {
    snmpd.process().stop(signal);
    snmpd.start();
    const auto start = std::chrono::steady_clock::now();
    EXPECT_TRUE(eventually([&] { return is_ours(); }, 3s));
    std::cout << "back after " << (std::chrono::steady_clock::now() - start) / 1ms << " ms\n";
    EXPECT_TRUE(eventually([&] { return snmpd.get(kUcdMemory + ".5.0").text == "16000000"; }, 1s));
  }
  EXPECT_EQ(agent.stop().status, 0);
}

// As at `systemctl restart snmpd hostwalk-agent`.
TEST_F(SubagentLife, ItStopsQuietlyIfTheMasterGoesWhileItSaysGoodbye) {
  // Net-SNMP 5.9.3's netsnmp_unix_recv() loses an address when the peer goes with data unread.
  Child agent(agent_command(Words{"--agentx", snmpd.socket()} + proc.options()),
              {"ASAN_OPTIONS=detect_leaks=0"});
  agent.await_log("serving through");
  snmpd.process().signal(SIGSTOP);
  agent.signal(SIGTERM);
  agent.await_log("stopping");
  std::this_thread::sleep_for(200ms);
  snmpd.process().stop(SIGKILL);
  const Outcome outcome = agent.wait();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_LACKS(outcome.err, "_callback_lock");
}

TEST_F(SubagentLife, ItOutlastsAMasterThatIsFrozen) {
  Subagent agent(snmpd, proc.options());
  snmpd.process().signal(SIGSTOP);
  std::this_thread::sleep_for(4s);
  snmpd.process().signal(SIGCONT);
  std::this_thread::sleep_for(2s);
  EXPECT_TRUE(eventually([&] { return is_ours(); }, 5s)) << agent.err();
  EXPECT_EQ(agent.stop().status, 0);
}

TEST_F(SubagentLife, AStuckReadStallsNothingAndTheRestIsServed) {
  for (const char* file : {"77/cmdline", "78/stat", "vmstat"}) {
    if (file[0] == '7') proc.set({.pid = std::stoi(file), .name = "stuck", .command = {"/bin/stuck"}});
    proc.remove(file);
    mkfifo((proc.proc() + "/" + file).c_str(), 0644);
  }
  Subagent agent(snmpd, proc.options());
  // snmpd gives a subagent one second, and the tool gives up on any error.
  EXPECT_TRUE(eventually([&] { return snmpd.walk(kHr + ".4.2.1.2").size() == 3; }, 5s));
  proc.set({.pid = 79, .name = "newcomer"});
  std::this_thread::sleep_for(1100ms);
  EXPECT_EQ(snmpd.get(kHr + ".4.2.1.2.79").text, "newcomer");
  EXPECT_EQ(snmpd.get(kHr + ".4.2.1.2.77").text, "stuck");
  EXPECT_EQ(snmpd.get(kHw + ".4.1.8.77").type, "");
  EXPECT_EQ(snmpd.get(kUcdMemory + ".5.0").number(), 16'000'000);

  const Outcome outcome = agent.stop();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(occurrences(outcome.err, "reading 77/cmdline hangs"), 1U) << outcome.err;
}

TEST_F(SubagentLife, NothingCanBeSet) {
  Snmpd writable("rwcommunity public 127.0.0.1\n");
  const Subagent agent(writable, proc.options());
  const Outcome outcome =
      run({"snmpset", "-v2c", "-c", "public", writable.address(), kHr + ".4.2.1.7.1", "i", "4"});
  EXPECT_CONTAINS(outcome.err, "notWritable");
}

}  // namespace
}  // namespace hostwalk::test
