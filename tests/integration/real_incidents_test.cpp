// Incidents on real processes, each on a host of its own, through the real agent and a running poller.
//
// A host's /proc links to its own processes only, so that nothing else on the machine can be a finding. What
// a test must not do to the machine is staged in that folder: a shortage of memory, a limit, slow disks.
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <list>
#include <mutex>
#include <thread>

#include "agent/linux/process.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_proc.hpp"
#include "tests/support/scripts.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::test {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMemoryKib = 1'000'000;

class StagedHost {
 public:
  StagedHost() {
    proc.remove("uptime");
    fs::create_symlink("/proc/uptime", proc.proc() + "/uptime");
    proc.write_sys("fs/cgroup/cgroup.controllers", "cpu memory\n");
    proc.write("vmstat", "oom_kill 0\n");
    tick();
    agent.emplace(proc.options());
    // The host's counters run on while the test waits for a command, however long that takes.
    clock_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        std::this_thread::sleep_for(200ms);
        tick();
      }
    });
  }

  /// Returns the command by which hostwalk should know it.
  std::string start(const Words& command, const std::string& service = "jobs.service") {
    const std::scoped_lock lock(mutex_);
    const Child& child = children.emplace_back(command);
    const std::string real = fmt::format("/proc/{}/", child.pid());
    eventually([&] {
      return file_text(real + "cmdline")
          .starts_with(command.front() == "setpriv" ? "/usr/bin/" : command.front());
    });
    // It is made under another name, so that the agent never sees half of it.
    proc.write("new/cgroup", "0::/system.slice/" + service + "\n");
    for (const char* name : {"stat", "status", "cmdline", "io", "schedstat", "fd"})
      fs::create_symlink(real + name, proc.proc() + "/new/" + name);
    fs::rename(proc.proc() + "/new", fmt::format("{}/{}", proc.proc(), child.pid()));
    return command.back().ends_with(".py") ? "python3 " + command.back() : command.front();
  }

  void end_all() {
    const std::scoped_lock lock(mutex_);
    for (const Child& child : children) proc.remove(std::to_string(child.pid()));
    children.clear();
  }

  void replace(const std::string& name, std::string_view content) const {
    proc.write(name + ".next", content);
    fs::rename(proc.proc() + "/" + name + ".next", proc.proc() + "/" + name);
  }

  FakeProc proc;
  std::list<Child> children;
  std::optional<Standalone> agent;
  std::atomic<bool> is_waiting = false, is_throttled = false;

 private:
  /// Lets a fifth of a second pass on the host's own counters, with its memory as its processes use it.
  void tick() {
    const std::scoped_lock lock(mutex_);
    std::int64_t used_kib = kMemoryKib * 6 / 10;
    for (const Child& child : children)
      used_kib +=
          hostwalk::agent::parse_rss_kib(file_text(fmt::format("/proc/{}/statm", child.pid()))).value_or(0);
    replace("meminfo", fmt::format("MemTotal: {} kB\nMemFree: 5000 kB\nMemAvailable: {} kB\n", kMemoryKib,
                                   std::max<std::int64_t>(kMemoryKib - used_kib, 5000)));
    idle_ += is_waiting ? 10 : 40;
    iowait_ += is_waiting ? 30 : 0;
    replace("stat", fmt::format("cpu  0 0 0 {} {} 0 0 0\ncpu0 0 0 0 1 0 0 0 0\ncpu1 0 0 0 1 0 0 0 0\n", idle_,
                                iowait_));
    throttled_usec_ += is_throttled ? 100'000 : 0;
    proc.write_sys("fs/cgroup/system.slice/jobs.service/new",
                   fmt::format("nr_throttled 1\nthrottled_usec {}\n", throttled_usec_));
    fs::rename(proc.sys() + "/fs/cgroup/system.slice/jobs.service/new",
               proc.sys() + "/fs/cgroup/system.slice/jobs.service/cpu.stat");
  }

  std::int64_t idle_ = 0, iowait_ = 0, throttled_usec_ = 0;
  std::mutex mutex_;  ///< for `children`, which the clock reads
  std::jthread clock_;
};

class RealIncidents : public testing::Test {
 protected:
  /// Asks about a host while its incident goes on.
  Rows expect_first(const std::string& name, const std::string& kind, const std::string& subject) {
    const Words why{"why", "--host", name};
    const Rows rows = hostwalk.rows(why);
    EXPECT_EQ(rows.empty() ? "" : rows[0].text("kind") + " " + rows[0].fields.at("subject").text.value_or(""),
              kind + " " + subject)
        << name << ": " << hostwalk(why).out;
    hosts[name].end_all();
    return rows;
  }

  Words busy(const std::string& name, double share) const {
    return folder.script(name, fmt::format("busy({})", share));
  }

  ScriptFolder folder;
  std::map<std::string, StagedHost> hosts;
  Hostwalk hostwalk;
};

TEST_F(RealIncidents, TheFirstFindingIsTheCause) {
  constexpr auto kToShow = 4s;
  std::string list;
  for (const char* name : {"script", "program", "newcomer", "two", "doubles", "workers", "swarm", "leak",
                           "throttled", "writer", "oom", "outage", "calm"})
    list += fmt::format("{} name={}\n", hosts[name].agent->address(), name);
  hosts["newcomer"].start(busy("database.py", 0.55));
  const std::string server = hosts["doubles"].start(
      folder.script("server.py", "signal.signal(signal.SIGUSR1, lambda *_: busy(0.8))\nbusy(0.1)"));
  hosts["calm"].start(busy("steady.py", 0.1));
  hosts["throttled"].start({"sleep", "300"});
  Child poller(hostwalk.command({"poll", "--interval", "1s", "--hosts", folder.write("hosts", list)}));
  std::this_thread::sleep_for(16s);

  // It grows while no share of a core is being judged: in a virtual machine, fresh memory can take a whole
  // core.
  const std::string leak =
      hosts["leak"].start(folder.script("leak.py",
                                        "kept = []\nfor _ in range(33):\n    kept.append(b'x' * (10 << "
                                        "20))\n    time.sleep(0.1)\nsignal.pause()"));
  std::this_thread::sleep_for(kToShow);

  const std::string small = hosts["newcomer"].start(busy("small.py", 0.4));
  std::this_thread::sleep_for(kToShow);
  EXPECT_EQ(expect_first("newcomer", "cpu", small).size(), 1U);
  expect_first("leak", "memory", leak);

  const Words report = busy("report.py", 0.7);
  const std::string script =
      hosts["script"].start(geteuid() == 0 ? as_user(1, report) : report, "cron.service");
  hosts["doubles"].children.front().signal(SIGUSR1);
  std::this_thread::sleep_for(kToShow);
  EXPECT_CONTAINS(expect_first("script", "cpu", script).at(0).text("text"), "in cron.service");
  expect_first("doubles", "cpu", server);

  const std::string large = hosts["two"].start(busy("large.py", 0.9));
  const std::string second = hosts["two"].start(busy("second.py", 0.4));
  hosts["outage"].agent->process.signal(SIGKILL);
  std::this_thread::sleep_for(kToShow);
  EXPECT_EQ(expect_first("two", "cpu", large).at(1).text("subject"), second);

  std::string worker;
  for (int i = 0; i < 4; ++i) worker = hosts["workers"].start(busy("worker.py", 0.15));
  for (int i = 0; i < 4; ++i) hosts["swarm"].start(busy(fmt::format("task{}.py", i), 0.12));
  const std::string hog =
      hosts["oom"].start(folder.script("hog.py", "kept = b'x' * (330 << 20)\nsignal.pause()"));
  std::this_thread::sleep_for(kToShow);
  expect_first("workers", "cpu", worker);
  expect_first("swarm", "cpu", "python3");

  hosts["oom"].end_all();
  hosts["oom"].replace("vmstat", "oom_kill 1\n");
  hosts["program"].start({"sha256sum", "/dev/zero"});
  hosts["throttled"].start(busy("limited.py", 0.5));
  hosts["throttled"].is_throttled = true;
  const std::string writer =
      hosts["writer"].start(folder.script("dump.py", "while True:\n    write(2)\n    time.sleep(0.2)"));
  hosts["writer"].is_waiting = true;
  std::this_thread::sleep_for(kToShow);
  expect_first("program", "cpu", "sha256sum");
  expect_first("throttled", "throttled", "jobs.service");
  // Where the folder is in memory, the kernel counts no writes.
  expect_first("writer", "io", written_kib_of(hosts["writer"].children.front().pid()) > 0 ? writer : "");
  expect_first("oom", "oom", hog);
  expect_first("outage", "outage", "");
  EXPECT_TRUE(hostwalk.rows({"why", "--host", "calm", "--since", "5m"}).empty());
}

}  // namespace
}  // namespace hostwalk::test
