#include <atomic>
#include <filesystem>
#include <regex>
#include <thread>

#include "agent/linux/exit_records.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_proc.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::test {
namespace {

const Words kAsNobody{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=KILL"};

/// 200 real processes that each live 20 ms, while the agent is asked all the time, so that scans see some of
/// them.
class ShortLived : public testing::Test {
 protected:
  void run_children(const std::string& accounting, const std::string& threads, bool ask_meanwhile = true) {
    Child parent({test_program("workload"), "short", name, "200", "20", threads});
    parent.await_log("ready");
    const Subagent agent(snmpd, {"--exit-accounting", accounting});
    const double parent_before = credited(name) - parent.cpu_seconds();
    parent.signal(SIGUSR1);
    ASSERT_TRUE(eventually(
        [&] { return (!ask_meanwhile || credited(name) >= 0) && contains(parent.out(), " us"); }, 60s));
    std::this_thread::sleep_for(1100ms);
    used = std::stod(parent.out().substr(parent.out().find("used ") + 5)) / 1e6;
    to_own_name = credited(name + "-kid");
    to_parent = credited(name) - parent.cpu_seconds() - parent_before;
    std::cout << "children used " << used << " s; to their name " << to_own_name << ", to the parent's "
              << to_parent << "\n";
    EXPECT_GE(used, 4.0);
  }

  double credited(const std::string& process) const {
    const Printed value = snmpd.get(name_cell(5, process));
    return value.type.empty() ? 0 : static_cast<double>(value.number()) / 100;
  }

  static std::string why_no_taskstats() {
    return message_of<Error>([] { agent::ExitRecords(); });
  }

  const std::string name = "p" + std::to_string(getpid());
  Snmpd snmpd;
  double used = 0, to_own_name = 0, to_parent = 0;
};

TEST_F(ShortLived, WithTaskstatsTheirOwnNameGetsTheirCpuOnce) {
  if (!contains(why_no_taskstats(), "nothing was thrown")) GTEST_SKIP() << why_no_taskstats();
  run_children("taskstats", "0");
  EXPECT_GE(to_own_name, 0.95 * used);
  EXPECT_LE(to_own_name + to_parent, 1.02 * used);
}

TEST_F(ShortLived, WithTaskstatsThreadsCountUnderTheirProcess) {
  if (!contains(why_no_taskstats(), "nothing was thrown")) GTEST_SKIP() << why_no_taskstats();
  run_children("taskstats", "2");
  EXPECT_GE(to_own_name, 0.95 * used);
  EXPECT_LE(to_own_name + to_parent, 1.02 * used);
}

TEST_F(ShortLived, WithTaskstatsThreadsThatEndedBeforeTheAgentStartedHideNoCpu) {
  if (!contains(why_no_taskstats(), "nothing was thrown")) GTEST_SKIP() << why_no_taskstats();
  Child server({test_program("workload"), "threaded", name, "500"});
  server.await_log("ready");
  const Subagent agent(snmpd);
  EXPECT_NEAR(credited(name), 0.5, 0.05);
  server.stop(SIGUSR1);
  std::this_thread::sleep_for(1100ms);
  EXPECT_NEAR(credited(name), 1.0, 0.05);
}

TEST_F(ShortLived, WithoutTaskstatsTheirParentGetsTheirCpuOnce) {
  run_children("parents", "0", false);
  EXPECT_GE(to_parent, 0.95 * used);
  EXPECT_LE(to_own_name + to_parent, used + 0.03);
}

TEST_F(ShortLived, WithoutTaskstatsWhatAScanSawOfThemIsNotCreditedAgainToTheParent) {
  run_children("parents", "0");
  EXPECT_GT(to_own_name, 0);
  EXPECT_GE(to_own_name + to_parent, 0.95 * used);
  EXPECT_LE(to_own_name + to_parent, used + 0.03);
}

TEST_F(ShortLived, InAnotherNetworkNamespaceTheAgentSaysWhyAndTheirParentGetsTheirCpu) {
  if (!contains(why_no_taskstats(), "nothing was thrown")) GTEST_SKIP() << why_no_taskstats();
  if (run({"unshare", "--net", "true"}).status != 0) GTEST_SKIP() << "needs network namespaces";
  Child parent({test_program("workload"), "short", name, "25", "20"});
  parent.await_log("ready");
  Child agent(Words{"unshare", "--net"} + agent_command({"--agentx", snmpd.socket()}));
  agent.await_log("serving through");
  EXPECT_CONTAINS(agent.err(), "host's network namespace only");
  EXPECT_EQ(snmpd.get(kHw + ".2.6.0").number(), 2);
  ASSERT_TRUE(eventually([&] { return !snmpd.get(name_cell(5, name)).type.empty(); }));
  parent.signal(SIGUSR1);
  parent.await_log(" us");
  EXPECT_TRUE(eventually([&] { return credited(name) >= 0.47; }));
}

TEST_F(ShortLived, TheirGroupGoesByTheRealUserWhetherOrNotAScanSawThem) {
  if (getuid() != 0 || !contains(why_no_taskstats(), "nothing was thrown"))
    GTEST_SKIP() << "needs root, and taskstats";
  const std::string rules = fmt::format(
      "group = [{{name = 'roots', process = '{0}', user = 'root'}},"
      "{{name = 'others', process = '{0}', user = 54321}}]",
      name);
  const Subagent agent(snmpd, {"--config", snmpd.dir.write("agent.toml", rules)});
  const Words job{test_program("workload"), "job", name, "300", "0", "54321"};
  Child seen(job);
  seen.await_log("ready");
  Child server({test_program("workload"), "worker", name, "300", "54321"});
  server.await_log("ready");
  ASSERT_TRUE(
      eventually([&] { return credited("roots") >= 0.3 && snmpd.get(name_cell(3, "roots")).text == "2"; }));
  EXPECT_EQ(snmpd.get(fmt::format("{}.4.1.4.{}", kHw, seen.pid())).number(), 54'321);

  // Nobody asks meanwhile, so no scan sees the second job, or the server's worker.
  Child unseen(job);
  unseen.await_log("ready");
  for (Child* each : {&seen, &unseen, &server}) EXPECT_EQ(each->stop(SIGUSR1).status, 0);
  ASSERT_TRUE(eventually([&] { return snmpd.get(name_cell(3, "roots")).text == "0"; }));
  EXPECT_NEAR(credited("roots"), 0.6, 0.06);
  EXPECT_NEAR(credited("others"), 0.3, 0.06);
}

TEST(Sleepers, HaveTheRssThatStatmGives) {
  const std::string name = "r" + std::to_string(getpid());
  Child parent({test_program("workload"), "idle", name, "20", "1"});
  parent.await_log("ready");
  const Standalone agent;
  std::int64_t expected_kib = 0;
  for (const auto& [cell, its_name] : agent.walk(kHr + ".4.2.1.2")) {
    if (its_name.text != name + "-0") continue;
    const std::string statm = file_text("/proc/" + cell.substr(cell.rfind('.') + 1) + "/statm");
    expected_kib += std::stol(statm.substr(statm.find(' '))) * sysconf(_SC_PAGESIZE) / 1024;
  }
  EXPECT_GT(expected_kib, 0);
  EXPECT_TRUE(eventually([&] { return agent.get(name_cell(7, name + "-0")).number() == expected_kib; }));
}

// Above 1,000 processes, the agent looks at those that sleep only in turns, and at first only at their size.
TEST(ManySleepers, OneThatLosesPagesWithoutRunningShowsItsNewSize) {
  Child crowd({test_program("workload"), "idle", "crowd", "1100", "1"});
  crowd.await_log("ready");
  const TempDir dir;
  const std::string mapped = dir.write("mapped", std::string(32 << 20, 'x'));
  Child sleeper({"python3", "-c", R"(
import mmap, os, sys, time
pages = mmap.mmap(os.open(sys.argv[1], os.O_RDWR), 0)
pages.find(b"y")
print("ready", flush=True)
time.sleep(600))",
                 mapped});
  sleeper.await_log("ready");
  const Standalone agent;
  const auto served_kib = [&] {
    return agent.get(fmt::format("{}.5.1.1.2.{}", kHr, sleeper.pid())).number();
  };
  const std::int64_t before_kib = served_kib();
  ASSERT_GT(before_kib, 32 << 10);
  std::filesystem::resize_file(mapped, 0);
  EXPECT_TRUE(eventually([&] { return served_kib() < before_kib - (30 << 10); }));
}

TEST(ManyNames, ABusyOneWithTheHighestPidGetsARowInAFullTable) {
  const std::string name = "m" + std::to_string(getpid());
  Child sleepers({test_program("workload"), "idle", name, "300", "300"});
  sleepers.await_log("ready");
  const TempDir dir;
  const Standalone agent({"--config", dir.write("agent.toml", "max_names = 100")});
  ASSERT_TRUE(eventually([&] { return agent.get(kHw + ".2.8.0").text == "100"; }));
  Child job({test_program("workload"), "job", name + "-job", "500"});
  job.await_log("ready");
  ASSERT_TRUE(eventually([&] { return !agent.get(name_cell(5, name + "-job")).type.empty(); }));
  EXPECT_GE(agent.get(name_cell(5, name + "-job")).number(), 50);
  EXPECT_GT(agent.get(name_cell(3, "(overflow)")).number(), 200);
}

/// A busy process's CPU is in the table by name and, much later in a walk, in the table by PID. The two agree
/// only within one snapshot.
TEST(TenManagers, EachWalkHasOneSnapshot) {
  const std::string name = "w" + std::to_string(getpid());
  Child sleepers({test_program("workload"), "idle", name, "40", "20"});
  Child busy({test_program("workload"), "busy", name + "-busy", "20"});
  sleepers.await_log("ready");
  busy.await_log("ready");
  const Snmpd snmpd;
  const Subagent subagent(snmpd);
  const Standalone standalone;
  for (const LoopbackAgent* agent : std::array<const LoopbackAgent*, 2>{&snmpd, &standalone}) {
    std::atomic<int> whole = 0;
    std::vector<std::jthread> managers;
    managers.reserve(10);
    for (int manager = 0; manager < 10; ++manager) {
      managers.emplace_back([&, manager] {
        std::this_thread::sleep_for(manager * 70ms);
        for (int walk = 0; walk < 2; ++walk) {
          Walked seen = agent->walk(kHw, {manager % 3 == 0 ? "-Cr25" : "-Cr10"});
          const Printed by_name = seen[name_cell(5, name + "-busy")];
          if (!by_name.type.empty() && by_name == seen[fmt::format("{}.4.1.6.{}", kHw, busy.pid())]) ++whole;
        }
      });
    }
    managers.clear();
    EXPECT_EQ(whole, 20) << (agent == &snmpd ? "through snmpd" : "standalone");
  }
}

TEST(ThePoller, GetsEachOfManyQuickPollsFromOneSnapshot) {
  const std::string name = "q" + std::to_string(getpid());
  Child sleepers({test_program("workload"), "idle", name, "60", "60"});
  sleepers.await_log("ready");
  const Standalone agent;
  const Hostwalk hostwalk;
  EXPECT_EQ(hostwalk({"poll", "--count", "8", "--interval", "2100ms", agent.address()}).status, 0);
  // A row from an older snapshot would have a lower counter, or change the number of rows.
  const Rows totals = hostwalk.rows({"history", "--host", "*"});
  ASSERT_EQ(totals.size(), 8U);
  for (const Row& poll : totals) EXPECT_FALSE(poll.is_null("count"));
  // A late poll may find the same snapshot as the one before, but then no name has CPU.
  EXPECT_TRUE(
      hostwalk
          .sql(
              "SELECT time FROM process_history GROUP BY time HAVING count(cpu_percent) NOT IN (0, count(*))")
          .empty());
}

TEST(SharedMemory, EightForksAreEightTimesTheRssAndOnceThePss) {
  const std::string name = "s" + std::to_string(getpid());
  Child forks({test_program("workload"), "shared", name, "8", "100"});
  forks.await_log("ready");
  for (const bool pss : {false, true}) {
    const Standalone agent(pss ? Words{"--pss"} : Words{});
    const Hostwalk hostwalk;
    // A scan reads PSS for a limited time, so a busy machine can take several.
    ASSERT_TRUE(eventually([&] {
      hostwalk({"poll", "--once", agent.address()});
      return !hostwalk.top(name).is_null("mem_kib");
    }));
    EXPECT_NEAR(hostwalk.top(name).number("mem_kib") / 1024, pss ? 110 : 850, pss ? 15 : 50);
    EXPECT_CONTAINS(hostwalk({"top"}).out, pss ? "PSS" : "RSS");
  }
}

TEST(ThePoller, StoresPoolsNodesPagingAndPressureAsTheAgentShowsThemLocally) {
  const FakeProc proc;
  proc.write_sys("devices/system/node/node0/meminfo",
                 "Node 0 MemTotal: 9000000 kB\nNode 0 MemFree: 100000 kB\n");
  proc.write_sys("devices/system/node/node1/meminfo",
                 "Node 1 MemTotal: 7000000 kB\nNode 1 MemFree: 200000 kB\n");
  proc.write("pressure/memory", "some avg10=0 avg60=12.50 avg300=0\n");
  proc.write("vmstat", "pswpout 0\noom_kill 1\n");
  const Standalone agent(proc.options());
  const Hostwalk hostwalk;
  EXPECT_EQ(hostwalk({"poll", "--once", agent.address()}).status, 0);
  for (const Words& options : {Words{}, {"--buffers-used"}, {"--pools"}, {"--numa"}}) {
    Rows stored = hostwalk.rows(Words{"mem"} + options);
    Rows local =
        parse_rows(run(Words{agent_program(), "memory", "--format", "json"} + proc.options() + options).out);
    for (Rows* rows : {&stored, &local}) {
      for (Row& row : *rows) row.fields.at("time") = row.fields.at("host") = {};
    }
    EXPECT_FALSE(stored.empty());
    EXPECT_TRUE(stored == local) << join(options, " ");
  }
  EXPECT_EQ(hostwalk.rows({"mem", "--numa"}).at(1).number("used_kib"), 6'800'000);
  EXPECT_EQ(hostwalk.rows({"mem"}).at(0).number("pressure_some_percent"), 12.5);
  EXPECT_CONTAINS(run(Words{agent_program(), "memory"} + proc.options()).out, "15.3 GiB  2.4 GiB   15.6");

  proc.write("vmstat", "pswpout 100000\noom_kill 3\n");
  std::this_thread::sleep_for(1100ms);
  hostwalk({"poll", "--once", agent.address()});
  EXPECT_GT(hostwalk.rows({"mem"}).at(0).number("swap_out_kib_per_second"), 0);
  EXPECT_EQ(row_with(hostwalk.rows({"events"}), "kind", "oom").text("text"),
            "out of memory: the kernel killed 2 processes");
}

class StandaloneAgent : public testing::Test {
 protected:
  StandaloneAgent() {
    for (int pid = 2; pid < 150; ++pid) proc.set({.pid = pid, .name = "p" + std::to_string(pid % 7)});
  }
  static Outcome get_uptime(const LoopbackAgent& agent, const Words& credentials) {
    return run(Words{"snmpget", "-t", "0.5", "-r", "1"} + credentials +
               Words{agent.address(), kHr + ".1.1.0"});
  }

  FakeProc proc;
};

TEST_F(StandaloneAgent, GetbulkOfAnySizeGivesWhatGetnextDoes) {
  const Standalone agent(proc.options());
  EXPECT_CONTAINS(agent.get("1.3.6.1.2.1.1.1.0").text, "Linux ");
  const auto names = [&](const Words& tool) {
    const Outcome outcome = run(tool + Words{"-v2c", "-c", "public", "-Oqn", agent.address(), ".1"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    Words found;
    for (const std::string_view line : split(outcome.out, "\n")) {
      // A percentage is absent until the second snapshot, which may be taken between two walks.
      static const std::regex percentage(R"(\.25\.(3|11|12|13)\.1\.6\.)");
      if (line.starts_with(".1.") && !std::regex_search(line.begin(), line.end(), percentage))
        found.emplace_back(line.substr(0, line.find(' ')));
    }
    return found;
  };
  const Words one_by_one = names({"snmpwalk"});
  EXPECT_GT(one_by_one.size(), 149U * 16);
  for (const char* size : {"-Cr2", "-Cr37", "-Cr1000"})
    EXPECT_TRUE(names({"snmpbulkwalk", size}) == one_by_one) << size;
}

TEST_F(StandaloneAgent, AViewHoldsAlsoInTheMiddleOfAGetbulk) {
  const Standalone agent(
      proc.options(),
      "view some included .1.3.6.1.2.1.25.4\nview some excluded .1.3.6.1.2.1.25.4.2.1.5\n"
      "view some excluded .1.3.6.1.2.1.25.4.2.1.2.77\nrocommunity public 127.0.0.1 -V some\n");
  const Walked seen = agent.walk(".1", {"-Cr60"});
  EXPECT_EQ(seen.size(), 149U * 6 - 1);
  EXPECT_FALSE(seen.contains(kHr + ".4.2.1.2.77"));
  EXPECT_EQ(agent.get(kHr + ".4.2.1.5.1").type, "");
}

TEST_F(StandaloneAgent, AnswersOnlyThoseThatItsAccessLinesName) {
  const Standalone closed(proc.options(), "sysLocation here\n");
  EXPECT_CONTAINS(closed.process.err(), "nobody gets an answer");
  EXPECT_CONTAINS(get_uptime(closed, {"-v2c", "-c", "public"}).err, "Timeout");

  const Standalone open(
      proc.options(),
      "rocommunity s3cret 127.0.0.1\ncreateUser ops SHA-256 auth-secret AES priv-secret\nrouser ops priv\n");
  const Words v3{"-v3", "-u", "ops", "-a", "SHA-256", "-A", "auth-secret", "-x", "AES", "-X", "priv-secret"};
  EXPECT_EQ(get_uptime(open, {"-v2c", "-c", "s3cret"}).status, 0);
  EXPECT_EQ(get_uptime(open, v3 + Words{"-l", "authPriv"}).status, 0);
  EXPECT_NE(get_uptime(open, v3 + Words{"-l", "authNoPriv"}).status, 0);
  EXPECT_NE(get_uptime(open, {"-v2c", "-c", "public"}).status, 0);
  EXPECT_EQ(Hostwalk()(Words{"poll", "--once", open.address()} + v3).status, 0);
}

TEST_F(StandaloneAgent, AMistakeIsOneLineThatNamesIt) {
  const TempDir dir;
  const std::string access = dir.write("access", "rocommunity public 127.0.0.1\n");
  const Standalone taken;
  const std::map<Words, std::pair<int, std::string>> mistakes{
      {{"--listen", "udp:127.0.0.1:1"}, {2, "go together"}},
      {{"--listen", "udp:127.0.0.1:1", "--snmp-config", dir / "none"}, {2, "No such file"}},
      {{"--listen", "udp:127.0.0.1:1", "--snmp-config", dir.write("bad", "\ncreateUser x SHA short\n")},
       {2, "line 2"}},
      {{"--listen", "udp:" + taken.address(), "--snmp-config", access}, {1, "cannot listen"}},
      {{"--proc-root", dir / "none"}, {2, "is not a folder"}},
      {{"--config", dir.write("toml", "[[group]]\nname = 'x'\nargs = 'y'\n")},
       {2, "toml:3: unknown key 'args'"}},
  };
  for (const auto& [options, expected] : mistakes) {
    const Outcome outcome = run(agent_command(options));
    EXPECT_EQ(outcome.status, expected.first) << outcome.err;
    EXPECT_CONTAINS(outcome.err, expected.second);
  }
}

/// These need root, to give it up.
class Confined : public testing::Test {
 protected:
  void SetUp() override {
    if (run({"unshare", "--mount", "true"}).status != 0) GTEST_SKIP() << "needs root, and mount namespaces";
    std::filesystem::copy_file(agent_program(), dir / "agent");
  }
  Words agent_as_nobody() const {
    return kAsNobody + Words{dir / "agent", "--config", "/dev/null", "--agentx", snmpd.socket()};
  }

  TempDir dir;
  Snmpd snmpd;
  Hostwalk hostwalk;
};

TEST_F(Confined, WithoutRootOnlyWhatNeedsRootIsAbsent) {
  Child agent(agent_as_nobody());
  agent.await_log("serving through");
  EXPECT_EQ(snmpd.get(kHw + ".2.6.0").number(), 2);
  for (int twice = 0; twice < 2; ++twice) {
    std::this_thread::sleep_for(1100ms);
    EXPECT_TRUE(snmpd.walk(kHw + ".5").empty());
    EXPECT_EQ(hostwalk({"poll", "--once", snmpd.address()}).status, 0);
  }
  EXPECT_FALSE(hostwalk.top("snmpd").is_null("cpu_percent"));
  const std::string log = agent.stop().err;
  EXPECT_EQ(occurrences(log, "slabinfo"), 1U) << log;
  EXPECT_EQ(occurrences(log, "taskstats would"), 1U) << log;
  EXPECT_LE(occurrences(log, "exec events would"), 1U) << log;  // From Linux 6.6 on, anyone may have them.
}

TEST_F(Confined, UnderHidepidThePollerSaysThatVisibilityIsRestricted) {
  for (const std::string level : {"1", "2"}) {
    Child agent(Words{"unshare", "--mount", "sh", "-c",
                      "mount -t proc -o hidepid=" + level + " proc /proc && exec \"$@\"", "sh"} +
                agent_as_nobody());
    agent.await_log("serving through");
    EXPECT_EQ(hostwalk({"poll", "--once", snmpd.address()}).status, 1);
    const Row host = hostwalk.rows({"hosts"}).at(0);
    EXPECT_EQ(host.text("status"), "partial");
    EXPECT_CONTAINS(host.text("error"), "visibility is restricted");
    EXPECT_FALSE(hostwalk.rows({"mem"}).at(0).is_null("used_kib"));
    EXPECT_EQ(occurrences(agent.stop().err, "(hidepid)"), 1U);
  }
}

TEST_F(Confined, UnderHidepidAJobThatExitsBringsOnlyWhatItCanHaveUsedInTheInterval) {
  const std::string name = "h" + std::to_string(getpid());
  Child job({test_program("workload"), "job", name, "3000"});
  job.await_log("ready");
  Child agent(
      Words{"unshare", "--mount", "sh", "-c", "mount -t proc -o hidepid=2 proc /proc && exec \"$@\"", "sh"} +
      kAsNobody +
      Words{"--inh-caps=+net_admin", "--ambient-caps=+net_admin", dir / "agent", "--config", "/dev/null",
            "--agentx", snmpd.socket()});
  agent.await_log("serving through");
  if (snmpd.get(kHw + ".2.6.0").number() != 1) GTEST_SKIP() << "needs taskstats";
  ASSERT_TRUE(eventually([&] { return !snmpd.get(kHw + ".2.1.0").type.empty(); }));
  const std::int64_t before_cs = snmpd.get(kHw + ".2.1.0").number();
  job.stop(SIGUSR1);
  std::this_thread::sleep_for(1100ms);
  Walked seen = snmpd.walk(kHw);
  const Printed credited = seen[name_cell(5, name)];
  const std::int64_t interval_cs = seen.at(kHw + ".2.1.0").number() - before_cs;
  EXPECT_LE(credited.type.empty() ? 0 : credited.number(), interval_cs + 10);
}

TEST_F(Confined, AHungMountBlocksNoAnswer) {
  // A FUSE mount whose server never answers, in a mount namespace of its own, listed as NFS.
  const FakeProc proc;
  const std::string mount_point = dir / "hung";
  std::filesystem::create_directory(mount_point);
  proc.write("mounts", fmt::format("server:/x {} nfs rw 0 0\n/dev/a / ext4 rw 0 0\n", mount_point));
  const std::string mount =
      "exec 3<>/dev/fuse && mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 hung " + mount_point;
  if (run({"unshare", "--mount", "sh", "-c", mount}).status != 0) GTEST_SKIP() << "needs FUSE";
  // At the exit LeakSanitizer stops every thread, and would wait for the hung one for ever.
  Child agent(Words{"unshare", "--mount", "sh", "-c", mount + " && exec \"$@\"", "sh"} +
                  agent_command(Words{"--agentx", snmpd.socket()} + proc.options()),
              {"ASAN_OPTIONS=detect_leaks=0"});
  agent.await_log("serving through");
  // Each of these walks would throw if snmpd had to give up on the agent.
  Walked rows;
  ASSERT_TRUE(eventually([&] { return (rows = snmpd.walk(kHr + ".2.3")).contains(kHr + ".2.3.1.3.31"); }));
  EXPECT_EQ(rows.at(kHr + ".2.3.1.3.31").text, mount_point);
  EXPECT_FALSE(rows.contains(kHr + ".2.3.1.5.31"));
  EXPECT_GT(rows.at(kHr + ".2.3.1.5.32").number(), 0);
  EXPECT_CONTAINS(agent.stop().err, mount_point + " hangs");
}

}  // namespace
}  // namespace hostwalk::test
