// Users, services, commands and their figures, from a folder that stands in for /proc to each output.
#include <thread>

#include "tests/support/expect.hpp"
#include "tests/support/fake_proc.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::test {
namespace {

class Details : public testing::Test {
 protected:
  Details() {
    proc.set({.pid = 5, .name = "cron", .command = {"/usr/sbin/cron"}, .cgroup = job.cgroup});
    proc.set(job);
    proc.write_sys("fs/cgroup/cgroup.controllers", "cpu memory\n");
    proc.write_sys("fs/cgroup/system.slice/cron.service/memory.max", "1073741824\n");
    set_throttled(0);
    proc.write("vmstat", "oom_kill 0\n");
  }

  void set_throttled(std::int64_t seconds) const {
    proc.write_sys("fs/cgroup/system.slice/cron.service/cpu.stat",
                   fmt::format("nr_throttled 1\nthrottled_usec {}\n", seconds * 1'000'000));
  }

  /// Two seconds later by the host's clock. It waits, as the agent keeps a snapshot for up to a second.
  void poll(const LoopbackAgent& agent, const std::string& config = "") {
    std::this_thread::sleep_for(1100ms);
    proc.set_uptime(uptime += 2);
    const Outcome outcome =
        hostwalk({"poll", "--once", "--config", hostwalk.dir.write("config", config), agent.address()});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  void work() {
    job.cpu_cs += 100;
    job.read_kib += 200;
    job.written_kib += 4000;
    job.wait_cs += 50;
    proc.set(job);
    set_throttled(1);
  }

  std::string metrics(const std::string& config) const {
    const std::string address = "127.0.0.1:" + std::to_string(free_port());
    Child server(
        hostwalk.command({"serve", "--listen", address, "--config", hostwalk.dir.write("serve", config)}));
    server.await_log("serving");
    return run({"curl", "-sS", "http://" + address + "/metrics"}).out;
  }

  FakeProc proc;
  std::int64_t uptime = 1010;
  FakeProcess job{.pid = 10,
                  .name = "python3",
                  .command = {"python3", "/opt/report.py", "--full", "--password", "hunter2"},
                  .cpu_cs = 10,
                  .parent = 5,
                  .uid = 54'321,
                  .cgroup = "0::/system.slice/cron.service\n",
                  .open_files = 7};
  Hostwalk hostwalk;
};

TEST_F(Details, AServiceThatWasEmptyForAPollIsNotThrottledAgainForItsPast) {
  const Standalone agent(proc.options());
  set_throttled(500);
  poll(agent);
  for (const char* pid : {"5", "10"}) proc.remove(pid);
  poll(agent);
  job.pid = 11;
  job.parent = 1;
  proc.set(job);
  set_throttled(501);
  poll(agent);
  // An empty service has no counter to measure from.
  EXPECT_TRUE(hostwalk.top("cron.service", {"--per", "service"}).is_null("throttled_percent"));
  set_throttled(502);
  poll(agent);
  EXPECT_EQ(hostwalk.top("cron.service", {"--per", "service"}).number("throttled_percent"), 50);
}

TEST_F(Details, LoadPressureAndEachRealFileSystemOnceComeFromTheAgent) {
  proc.write("loadavg", "3.25 0.40 0.30 1/100 7\n");
  proc.write("pressure/io", "some avg10=0 avg60=12.50 avg300=0\n");
  const std::string folder = hostwalk.dir.path();
  proc.write(
      "mounts",
      fmt::format("/dev/vda {0} ext4 rw 0 0\n/dev/vda / ext4 rw 0 0\ntmpfs /dev/shm tmpfs rw 0 0\n"
                  "/dev/loop0 /usr squashfs ro 0 0\noverlay /etc overlay rw 0 0\nproc /proc proc rw 0 0\n",
                  folder));
  const Standalone agent(proc.options());
  poll(agent);
  proc.write(
      "stat",
      "cpu  480 20 120 1660 80 10 10 20 0 0\ncpu0 300 0 100 600 0 0 0 0 0 0\ncpu1 100 0 0 900 0 0 0 0 0 0\n");
  poll(agent);
  const Row load = hostwalk.rows({"load"}).at(0);
  for (const auto& [field, value] : std::map<std::string, double>{{"load1", 3.25},
                                                                  {"user_percent", 25},
                                                                  {"system_percent", 10},
                                                                  {"iowait_percent", 20},
                                                                  {"steal_percent", 5},
                                                                  {"pressure_io_percent", 12.5}})
    EXPECT_EQ(load.number(field), value) << field;
  EXPECT_TRUE(load.is_null("pressure_cpu_percent"));

  const Rows disks = hostwalk.rows({"df"});
  ASSERT_EQ(disks.size(), 1U);
  EXPECT_EQ(disks[0].text("mount"), "/");
  const std::string printed = run({"df", "-k", "--output=size,pcent", "/"}).out;
  const auto words = split(printed, " %\n");
  EXPECT_EQ(disks[0].number("total_kib"), parse_number<double>(words.at(2)));
  EXPECT_NEAR(disks[0].number("used_percent"), parse_number<double>(words.at(3)).value_or(-9) - 0.5, 0.6)
      << "df rounds up";
  const std::string exported = metrics("");
  EXPECT_CONTAINS(exported, fmt::format("hostwalk_host_load1{{host=\"{}\"}} 3.25\n", agent.address()));
  EXPECT_CONTAINS(
      exported, fmt::format("hostwalk_filesystem_used_percent{{host=\"{}\",mount=\"/\"}} ", agent.address()));
}

TEST_F(Details, ReachTheCommandsChecksWatchesAndPrometheus) {
  const Standalone agent(proc.options());
  const std::string watch = "[[watch]]\nper = 'user'\nprocess = '54321'\nmetric = 'io'\nrange = '1000'\n";
  poll(agent, watch);
  work();
  poll(agent, watch);

  const Row command = hostwalk.rows({"ps"}).at(0);
  EXPECT_EQ(command.text("command"), "python3 /opt/report.py");
  EXPECT_EQ(command.text("parents"), "cron");
  EXPECT_EQ(command.number("pid"), 10);
  const Row service = hostwalk.top("cron.service", {"--per", "service"});
  for (const Row& row :
       {command, service, hostwalk.top("python3"), hostwalk.top("54321", {"--per", "user"})}) {
    EXPECT_EQ(row.number("cpu_percent"), 50);
    EXPECT_EQ(row.number("read_kib_per_second"), 100);
    EXPECT_EQ(row.number("write_kib_per_second"), 2000);
    EXPECT_EQ(row.number("wait_percent"), 25);
  }
  EXPECT_EQ(service.number("open_files"), 8);
  EXPECT_EQ(service.number("throttled_percent"), 50);
  EXPECT_EQ(service.number("mem_limit_kib"), 1 << 20);

  EXPECT_CONTAINS(hostwalk({"check", "--host", agent.address(), "--metric", "throttled", "-w", "10"}).out,
                  "WARNING - " + agent.address() + ": cron.service spends 50.0% of the time throttled");
  EXPECT_CONTAINS(hostwalk.rows({"alerts"}).at(0).text("text"), "user 54321 uses 2.1 MiB/s of disk I/O");

  const std::string exported = metrics("");
  EXPECT_CONTAINS(
      exported, fmt::format("hostwalk_service_throttled_percent{{host=\"{}\",service=\"cron.service\"}} 50\n",
                            agent.address()));
  EXPECT_LACKS(exported, "report.py");
  const std::string with_commands = metrics("[metrics]\ncommands = true\n");
  EXPECT_CONTAINS(with_commands, "hostwalk_command_cpu_percent{command=\"python3 /opt/report.py\"");
  EXPECT_EQ(run({"promtool", "check", "metrics"}, {}, with_commands).err, "");
}

TEST_F(Details, WhatCannotBeReadIsUnknownAndProbeSaysWhatWouldHelp) {
  proc.remove("10/io");
  const Standalone agent(proc.options());
  poll(agent);
  work();
  proc.remove("10/io");
  poll(agent);
  EXPECT_EQ(hostwalk.top("python3").number("cpu_percent"), 50);
  EXPECT_TRUE(hostwalk.top("python3").is_null("write_kib_per_second"));
  EXPECT_TRUE(hostwalk.top("cron.service", {"--per", "service"}).is_null("write_kib_per_second"));
  EXPECT_CONTAINS(hostwalk({"probe", agent.address()}).out, "CAP_NET_ADMIN");
}

TEST_F(Details, KeepArgumentsMasksAndHideArgumentsWins) {
  const Standalone agent(proc.options());
  poll(agent, "[poll]\nkeep_arguments = true\n");
  EXPECT_TRUE(has_row(hostwalk.rows({"ps"}), "command", "python3 /opt/report.py --full --password ***"));

  const Standalone discreet(proc.options() + Words{"--hide-arguments"});
  const Walked all = discreet.walk(kHw);
  EXPECT_TRUE(all.contains(kHw + ".13.1.2.1"));
  for (const auto& [name, value] : all) {
    for (const std::string word : {"report", "full", "hunter2"}) EXPECT_LACKS(value.text, word) << name;
  }
}

TEST_F(Details, AnOomEventNamesItsProbableVictimAndService) {
  const Standalone agent(proc.options());
  poll(agent);
  proc.remove("10");
  proc.write("vmstat", "oom_kill 1\n");
  poll(agent);
  EXPECT_CONTAINS(row_with(hostwalk.rows({"events"}), "kind", "oom").text("text"),
                  "killed 1 process, probably python3 /opt/report.py (PID 10, user 54321, in cron.service");
}

}  // namespace
}  // namespace hostwalk::test
