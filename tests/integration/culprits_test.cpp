// Real processes, a real snmpd, and the kernel's own counts to compare with.
#include <unistd.h>

#include <thread>

#include "tests/support/expect.hpp"
#include "tests/support/scripts.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::test {
namespace {

class Culprits : public testing::Test {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "needs root, to run scripts as other users";
  }

  void poll(const Words& options = {}) {
    const Outcome outcome = hostwalk(Words{"poll", "--once", "--debug", snmpd.address()} + options);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    logs += outcome.err;
  }

  /// The seconds that the latest poll measured.
  double interval() const {
    return hostwalk.sql("SELECT sum(measured_cs) / 100.0 AS seconds FROM blocks").at(0).number("seconds");
  }

  Row ps(const Words& script) const {
    return row_with(hostwalk.rows({"ps", "--limit", "0"}), "command", "python3 " + script.at(1));
  }

  static void go(const std::vector<Child*>& scripts) {
    for (const Child* script : scripts) script->signal(SIGUSR1);
    for (Child* script : scripts) script->await_log("done");
  }

  OwnCgroup cgroup;
  ScriptFolder folder;
  Snmpd snmpd;
  Hostwalk hostwalk;
  std::string logs;
};

TEST_F(Culprits, ScriptsOfTwoUsersAndAWriterAreNamedWithTheKernelsFigures) {
  const Words report = folder.waiting_script("report.py", "spin(2)");
  const Words sync = folder.waiting_script("sync.py", "spin(1.2)");
  const Words dump = folder.waiting_script("dump.py", "write(100)");
  Child first(as_user(1, report));
  Child second(as_user(54'322, sync));
  Child writer(dump);
  for (Child* script : {&first, &second, &writer}) script->await_log("ready");
  // Only now, or the first poll could get a snapshot from before Python's start-up.
  const Subagent agent(snmpd);
  poll();
  const std::array cpu_before{first.cpu_seconds(), second.cpu_seconds()};
  go({&first, &second, &writer});
  poll();

  EXPECT_EQ(ps(report).text("user"), "daemon");
  EXPECT_EQ(ps(report).number("pid"), first.pid());
  EXPECT_NEAR(ps(report).number("cpu_percent"), 100 * (first.cpu_seconds() - cpu_before[0]) / interval(), 2);
  EXPECT_EQ(ps(sync).text("user"), "54322");
  const double sync_percent = 100 * (second.cpu_seconds() - cpu_before[1]) / interval();
  EXPECT_NEAR(ps(sync).number("cpu_percent"), sync_percent, 2);
  EXPECT_NEAR(hostwalk.top("54322", {"--per", "user"}).number("cpu_percent"), sync_percent, 2);
  // Where the folder is in memory, the kernel counts nothing, and the script need not matter.
  if (const double kib = written_kib_of(writer.pid()); kib > 0) {
    EXPECT_NEAR(ps(dump).number("write_kib_per_second") * interval(), kib, 0.05 * kib);
  }
}

TEST_F(Culprits, AScriptThatLivesBetweenTwoPollsHasItsCommandUserParentsAndService) {
  if (!cgroup.exists()) GTEST_SKIP() << "needs a cgroup v2 that may have children";
  const Subagent agent(snmpd);
  if (contains(agent.err(), "short-lived") || contains(agent.err(), "exec events"))
    GTEST_SKIP() << agent.err();
  const Words job =
      folder.script("nightly.py", "spin(2); write(20); time.sleep(1); print(time.process_time())");
  const std::string shell_script = folder.write("backup", join(job, " ") + "\nexit 0\n");
  poll();
  const Outcome outcome = run(cgroup.running(as_user(54'323, {"sh", shell_script})));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  poll();

  const double percent = 100 * std::stod(outcome.out) / interval();
  const Row row = ps(job);
  EXPECT_EQ(row.text("user"), "54323");
  EXPECT_EQ(row.text("service"), cgroup.name());
  EXPECT_TRUE(row.text("parents").ends_with("sh " + shell_script)) << row.text("parents");
  EXPECT_NEAR(row.number("cpu_percent"), percent, 2);
  EXPECT_NEAR(hostwalk.top(cgroup.name(), {"--per", "service"}).number("cpu_percent"), percent, 2);
}

TEST_F(Culprits, TheSumsForNamesUsersAndServicesAgree) {
  const Subagent agent(snmpd);
  poll();
  ASSERT_EQ(run(as_user(54'324, folder.script("short.py", "spin(1); write(10); time.sleep(1)"))).status, 0);
  poll();
  const auto sum = [&](const std::string& per, const std::string& field) {
    double total = 0;
    for (const Row& row : hostwalk.rows({"top", "--per", per, "--limit", "0"}))
      total += row.is_null(field) ? 0 : row.number(field);
    return total;
  };
  EXPECT_GT(sum("name", "cpu_percent"), 10);
  for (const std::string per : {"user", "service"}) {
    EXPECT_EQ(sum(per, "count"), sum("name", "count")) << per;
    EXPECT_EQ(sum(per, "mem_kib"), sum("name", "mem_kib")) << per;
    EXPECT_NEAR(sum(per, "cpu_percent"), sum("name", "cpu_percent"), 2) << per;
  }
}

TEST_F(Culprits, APasswordIsNowhereInTheDatabaseTheApiOrTheLogs) {
  // They are large, so that they matter at a first poll.
  const std::string grow = "held = bytearray(b'x' * (200 << 20)); print('ready', flush=True); time.sleep(99)";
  const Words large = folder.script("large.py", grow);
  Child with_option(large + Words{"--password", "hunter2", "db://ann:hunter2@db1"});
  Child with_code({"/usr/bin/python3", "-c", "import time; hunter2 = 1; " + grow});
  with_option.await_log("ready");
  with_code.await_log("ready");
  const Words keep{"--config", hostwalk.dir.write("keep", "[poll]\nkeep_arguments = true\n")};
  poll(keep);
  EXPECT_CONTAINS(hostwalk({"ps", "--by", "mem", "--format", "csv"}).out, "large.py --password ***");
  const Subagent agent(snmpd, {"--debug"});
  poll();
  EXPECT_EQ(ps(large).number("pid"), with_option.pid());
  std::this_thread::sleep_for(1100ms);
  poll(keep);

  const std::string address = "127.0.0.1:" + std::to_string(free_port());
  Child server(hostwalk.command({"serve", "--listen", address}));
  server.await_log("serving");
  const std::string answer = run({"curl", "-sS", "http://" + address + "/api/v1/ps?since=1h&limit=0"}).out;
  EXPECT_CONTAINS(answer, "large.py");
  for (const std::string& text :
       {answer, logs, agent.err(), server.err(), run({"cat", hostwalk.db(), hostwalk.db() + "-wal"}).out})
    EXPECT_FALSE(contains(text, "hunter2"));
}

}  // namespace
}  // namespace hostwalk::test
