#include <linux/taskstats.h>
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "agent/snmp/walks.hpp"
#include "mibs/hostwalk_oids.hpp"
#include "mibs/standard_oids.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_proc.hpp"
#include "tests/support/sim_agent.hpp"

namespace hostwalk::test {
namespace {

using agent::Catalog;

/// The agent's objects over a folder that stands in for /proc, without Net-SNMP.
class AgentObjects : public testing::Test {
 protected:
  static Catalog whole_catalog() {
    std::vector<agent::Object> objects = agent::standard_module().objects;
    for (agent::Object& object : agent::hostwalk_module().objects) objects.push_back(std::move(object));
    return Catalog(std::move(objects));
  }

  agent::Snapshots& snapshots() {
    settings.proc_root = proc.proc();
    settings.sys_root = proc.sys();
    return snapshots_ ? *snapshots_ : snapshots_.emplace(settings);
  }
  void restart() { snapshots_.reset(); }

  agent::Value get(const Oid& object, OidView index) {
    agent::View view(snapshots());
    view.begin_request();
    const Oid name = child(object, index);
    return catalog.get(view, *catalog.object_of(name), name);
  }
  OptionalInt number(const Oid& object, const Oid& index = {0}) {
    const agent::Value value = get(object, index);
    return value.present() ? OptionalInt(std::get<std::int64_t>(value.content)) : std::nullopt;
  }
  std::string text(const Oid& object, SubId index) {
    return std::get<std::string>(get(object, Oid{index}).content);
  }
  OptionalInt count_of(const std::string& name) { return number(kNameCount, string_index(name)); }
  OptionalInt pool(Pool which) { return number(mib::hwPoolSize, {static_cast<SubId>(which) + 1}); }
  void read_rules(const std::string& toml) {
    settings.groups = read_group_rules(ConfigTable::load(dir.write("rules", toml)), true);
  }

  FakeProc proc;
  TempDir dir;
  agent::Settings settings;
  Catalog catalog = whole_catalog();

 private:
  std::optional<agent::Snapshots> snapshots_;
};

TEST_F(AgentObjects, StorageRowsHaveSnmpdsIndexesAndMeanings) {
  proc.set_meminfo({"MemTotal 1000", "MemFree 100", "MemAvailable 700", "Buffers 20", "Cached 500",
                    "SReclaimable 30", "Shmem 5", "SwapTotal 400", "SwapFree 300"});
  const std::map<SubId, std::tuple<std::string, OptionalInt, OptionalInt>> rows{
      {1, {"Physical memory", 1000, 900}}, {3, {"Virtual memory", 1400, 1000}},
      {6, {"Memory buffers", 1000, 20}},   {7, {"Cached memory", 530, 530}},
      {8, {"Shared memory", 5, 5}},        {10, {"Swap space", 400, 100}},
      {11, {"Available memory", 700, 0}}};
  for (const auto& [index, row] : rows) {
    EXPECT_EQ(std::tuple(text(mib::hrStorageDescr, index), number(mib::hrStorageSize, {index}),
                         number(mib::hrStorageUsed, {index})),
              row);
  }
}

TEST_F(AgentObjects, OnALargeHostUnitsGrowAndNarrowObjectsSaturate) {
  proc.set_meminfo(
      {"MemTotal 5368709120", "MemFree 3000000000", "MemAvailable 4000000000", "Buffers 0", "Cached 4096"});
  EXPECT_EQ(number(mib::hrStorageAllocationUnits, {1}), 4096);
  EXPECT_EQ(number(mib::hrStorageSize, {1}), 1'342'177'280);
  EXPECT_EQ(number(mib::hrStorageAllocationUnits, {7}), 4096);  // also while the cache is small
  EXPECT_EQ(number(mib::hrMemorySize), mib::kSaturated);
  EXPECT_EQ(number(child(mib::ucdMemory, {mib::memAvailReal.narrow})), mib::kSaturated);
  EXPECT_EQ(number(child(mib::ucdMemory, {mib::memTotalReal.wide})), 5'368'709'120);
  EXPECT_EQ(number(child(mib::hwMemory, {11})), 2549);
}

TEST_F(AgentObjects, FileSystemsKeepTheIndexesThatSnmpdGivesThem) {
  const std::string spaced = dir.write("a b/file", "").substr(0, dir.path().size() + 4);
  proc.write("mounts", fmt::format("proc /proc proc rw 0 0\n/dev/a / ext4 rw 0 0\nnfs:/x {}/a\\040b nfs4 rw "
                                   "0 0\n/dev/b /gone xfs rw 0 0\n",
                                   dir.path()));
  EXPECT_EQ(text(mib::hrStorageDescr, 32), "/");
  EXPECT_EQ(text(mib::hrStorageDescr, 33), spaced);
  EXPECT_EQ(std::get<Oid>(get(mib::hrStorageType, Oid{33}).content).back(), 10U);
  EXPECT_GT(number(mib::hrStorageSize, {33}), 0);
  EXPECT_EQ(number(mib::hrStorageSize, {34}), std::nullopt);

  proc.write("mounts", "/dev/b /gone xfs rw 0 0\n/dev/c /tmp xfs rw 0 0\n");
  EXPECT_TRUE(eventually([&] { return !get(mib::hrStorageDescr, Oid{32}).present(); }));
  EXPECT_EQ(text(mib::hrStorageDescr, 34), "/gone");
  EXPECT_EQ(text(mib::hrStorageDescr, 35), "/tmp");
}

TEST_F(AgentObjects, AProcessorHasALoadFromTheStartAndThenARecentOne) {
  EXPECT_EQ(number(mib::hrProcessorLoad, {196'608}), 40);
  proc.write("stat", "cpu0 310 0 100 680 10 0 0 0\ncpu1 190 0 5 900 0 0 5 0\n");
  EXPECT_TRUE(eventually([&] { return number(mib::hrProcessorLoad, {196'608}) == 10; }));
  EXPECT_EQ(number(mib::hrProcessorLoad, {196'609}), 100);
}

TEST_F(AgentObjects, ThePoolsAddUpAndNoPageIsInTwo) {
  proc.set_meminfo({"MemTotal 100000", "MemFree 10000", "Buffers 1000", "Cached 30000", "SwapCached 900",
                    "Active(anon) 20000", "Inactive(anon) 15400", "AnonPages 30000", "Shmem 5000",
                    "KReclaimable 2100", "Slab 3000", "SReclaimable 2000", "SUnreclaim 1000",
                    "KernelStack 300", "PageTables 400", "VmallocUsed 500", "Percpu 50", "HugePages_Total 2",
                    "Hugepagesize 2048"});
  proc.write("spl/kstat/zfs/arcstats",
             "name type data\nsize 4 20480000\nc_min 4 1024000\ndnode_size 4 102400\n");
  proc.write_sys("module/zfs/version", "2.1.11-1\n");
  EXPECT_EQ(pool(Pool::page_cache), 25'000);
  EXPECT_EQ(pool(Pool::swap_cache), 400);
  EXPECT_EQ(pool(Pool::kernel_reclaimable), 100);
  EXPECT_EQ(pool(Pool::vmalloc), 200);
  EXPECT_EQ(pool(Pool::huge_pages), 4096);
  EXPECT_EQ(pool(Pool::zfs_arc), 19'900);
  EXPECT_EQ(pool(Pool::zswap), std::nullopt);
  std::int64_t total = *number(child(mib::hwMemory, {18}));
  EXPECT_EQ(total, 554);
  for (SubId index = 1; index <= kPoolNames.size(); ++index)
    total += number(mib::hwPoolSize, {index}).value_or(0);
  EXPECT_EQ(total, 100'000);
  EXPECT_EQ(number(child(mib::hwMemory, {9})), 19'000);
}

TEST_F(AgentObjects, TheArcsReclaimableSlabIsAvailableOnlyOnce) {
  proc.set_meminfo({"MemTotal 16777216", "MemFree 900000", "MemAvailable 4194304", "SReclaimable 3200000"});
  proc.write("spl/kstat/zfs/arcstats",
             "size 4 4294967296\nc_min 4 536870912\nhdr_size 4 1073741824\n"
             "dnode_size 4 2147483648\nmemory_all_bytes 4 17179869184\n");
  for (const auto& [version, used] :
       std::map<std::string, int>{{"2.2.6-1\n", 5313}, {"2.2.7-1\n", 7188}, {"", 7188}}) {
    restart();
    proc.write_sys("module/zfs/version", version);
    EXPECT_EQ(number(child(mib::hwMemory, {11})), used) << version;
  }
}

TEST_F(AgentObjects, InAContainerTheHostsArcIsNeitherAvailableNorAPool) {
  proc.set_meminfo({"MemTotal 8388608", "MemFree 900000", "MemAvailable 1048576"});
  for (const std::int64_t gib : {1, 8, 30}) {
    restart();
    proc.write("spl/kstat/zfs/arcstats",
               fmt::format("size 4 {}\nc_min 4 1024\nmemory_all_bytes 4 68719476736\n", gib << 30));
    EXPECT_EQ(number(child(mib::hwMemory, {11})), 8750) << gib;
    EXPECT_EQ(pool(Pool::zfs_arc), std::nullopt);
  }
}

TEST_F(AgentObjects, EmptySlabsAreAbsentUnderSlubAndCountedUnderSlab) {
  for (const auto& [tunables, pages_free] :
       std::map<std::string, OptionalInt>{{"0 0 0", {}}, {"120 60 8", 0}}) {
    restart();
    proc.write("slabinfo", "dentry 300 400 192 21 1 : tunables " + tunables + " : slabdata 20 20 0\n");
    EXPECT_EQ(number(child(mib::hwSlab, {1})), 20);
    EXPECT_EQ(number(child(mib::hwSlab, {2})), pages_free);
  }
}

TEST_F(AgentObjects, RssComesFromStatmOrElseFromStat) {
  proc.set({.pid = 10, .name = "exact", .rss_pages = 100});
  proc.write("10/statm", "600 111 90 5 0 80 0\n");
  EXPECT_EQ(number(kNameRss, string_index("exact")), 111 * agent::page_kib());
  EXPECT_EQ(number(kNameRss, string_index("init")), 100 * agent::page_kib());
}

TEST_F(AgentObjects, NodesPagingPressureAndSlabsAreServed) {
  proc.set_meminfo({"MemTotal 1000", "MemFree 100", "Slab 100"});
  EXPECT_EQ(number(mib::hwNodeTotal, {1}), 1000);  // one node on a host without NUMA
  restart();
  proc.write_sys("devices/system/node/node2/meminfo", "Node 2 MemTotal:   600 kB\nNode 2 MemFree:  60 kB\n");
  proc.write("vmstat", "pgpgin 5\npswpout 3\noom_kill 2\n");
  proc.write(
      "pressure/memory",
      "some avg10=9.00 avg60=1.25 avg300=0.00 total=1\nfull avg10=0.00 avg60=0.50 avg300=0.00 total=1\n");
  proc.write(
      "slabinfo",
      "slabinfo - version: 2.1\n# name\ndentry 300 400 192 21 1 : tunables 0 0 0 : slabdata 18 20 0\n");
  EXPECT_EQ(number(mib::hwNodeTotal, {1}), std::nullopt);
  EXPECT_EQ(number(child(mib::hwNodeEntry, {4}), {3}), 540);
  EXPECT_EQ(number(child(mib::hwActivity, {4})), 3 * agent::page_kib());
  EXPECT_EQ(number(child(mib::hwActivity, {6})), 2);
  EXPECT_EQ(number(child(mib::hwActivity, {7})), 125);
  std::vector<OptionalInt> slab;
  for (SubId id = 1; id <= 8; ++id) slab.push_back(number(child(mib::hwSlab, {id})));
  EXPECT_EQ(slab, (std::vector<OptionalInt>{18, 2, 300, 100, 57'600, 19'200, 7500, 102'400 - 76'800}));
}

TEST_F(AgentObjects, AnOldKernelOrAMissingFileLeavesOnlyItsOwnValuesAbsent) {
  proc.set_meminfo({"MemTotal 1000", "MemFree 100", "Buffers 50", "Cached 450", "VmallocUsed 99999"});
  proc.remove("stat");
  proc.remove("uptime");
  testing::internal::CaptureStderr();
  EXPECT_EQ(number(mib::memSysAvail), std::nullopt);
  EXPECT_EQ(number(mib::hrStorageSize, {11}), std::nullopt);
  EXPECT_EQ(number(mib::hrSystemUptime), std::nullopt);
  EXPECT_EQ(number(mib::hwHostBusyTime), std::nullopt);
  EXPECT_EQ(pool(Pool::vmalloc), std::nullopt);
  EXPECT_EQ(number(child(mib::hwMemory, {10})), 400);
  std::this_thread::sleep_for(300ms);
  EXPECT_EQ(count_of("init"), 1);
  EXPECT_EQ(occurrences(testing::internal::GetCapturedStderr(), proc.proc() + "/stat:"), 1U);
}

TEST_F(AgentObjects, AnyNameIsServedAndABrokenProcessSpoilsNoOther) {
  proc.set({.pid = 10, .name = "a) S 1 (b", .cpu_cs = 77});
  proc.set({.pid = 11, .name = "two\nlines"});
  proc.set({.pid = 15, .name = "caf\xE9"});
  proc.write("12/stat", "12 (cut) S 1");
  proc.write("13/other", "a process that vanished");
  proc.set({.pid = 14, .name = "", .command = {"/bin/nameless"}});
  EXPECT_EQ(text(mib::hrSWRunName, 10), "a) S 1 (b");
  EXPECT_EQ(number(mib::hrSWRunPerfCPU, {10}), 77);
  EXPECT_EQ(count_of("two\nlines"), 1);
  EXPECT_EQ(count_of("nameless"), 1);
  EXPECT_EQ(count_of("caf\\xE9"), 1);
  EXPECT_EQ(number(child(mib::hrSystem, {6})), 5);
}

TEST_F(AgentObjects, StatesMeanWhatManagersExpect) {
  const std::map<char, int> statuses{{'R', 1}, {'S', 2}, {'I', 2}, {'D', 3}, {'T', 3}, {'t', 3}, {'Z', 4}};
  for (const auto& [state, status] : statuses) proc.set({.pid = state, .name = "p", .state = state});
  for (const auto& [state, status] : statuses)
    EXPECT_EQ(number(mib::hrSWRunStatus, {static_cast<SubId>(state)}), status) << state;
  EXPECT_EQ(count_of("p"), 6);
}

TEST_F(AgentObjects, NamesAreWholeAndKernelThreadsAreFolded) {
  proc.set({.pid = 10, .name = "billing-worker-", .command = {"/opt/billing-worker-eu-west", "-v"}});
  proc.set({.pid = 11,
            .name = "unattended-upgr",
            .command = {"/usr/bin/python3", "-u", "/usr/share/unattended-upgrade-shutdown"}});
  proc.set({.pid = 12, .name = "kworker/0:1-events", .kernel_thread = true});
  proc.set({.pid = 13, .name = "kworker/u4:2", .kernel_thread = true});
  proc.set({.pid = 14, .name = "postfix/smtpd", .command = {"smtpd"}});
  for (const char* name : {"billing-worker-eu-west", "unattended-upgrade-shutdown", "postfix/smtpd"})
    EXPECT_EQ(count_of(name), 1) << name;
  EXPECT_EQ(count_of("kworker"), 2);
  EXPECT_EQ(text(mib::hrSWRunName, 10), "billing-worker-");
}

TEST_F(AgentObjects, GroupRulesMatchOnNamePathArgumentsUserAndUnit) {
  read_rules(
      R"(group = [{name = "billing", process = "java", arguments = "-jar billing.jar"}, {name = "vendor", path = "/opt/vendor/*"},
                         {name = "nobodys", user = 54321}, {name = "site", unit = "nginx"}, {name = "roots-php", process = "php*", user = "root"}])");
  proc.set({.pid = 10,
            .name = "java",
            .command = {"java", "-cp", std::string(30'000, 'x'), "-jar", "billing.jar"}});
  proc.set({.pid = 11, .name = "java", .command = {"java", "-jar", "other.jar"}});
  proc.set({.pid = 12, .name = "x", .command = {"/opt/vendor/bin/x"}});
  proc.set({.pid = 13, .name = "php8", .uid = 54'321});
  proc.set({.pid = 14, .name = "php8", .cgroup = "0::/system.slice/nginx.service\n"});
  proc.set({.pid = 15, .name = "php8"});
  for (const char* name : {"billing", "java", "vendor", "nobodys", "site", "roots-php"})
    EXPECT_EQ(count_of(name), 1) << name;
  EXPECT_EQ(text(mib::hrSWRunParameters, 10).size(), 128U);
  EXPECT_EQ(text(child(mib::hwProcessEntry, {8}), 10).size(), 2048U);
}

TEST_F(AgentObjects, HiddenArgumentsAreInNoObjectButStillGroup) {
  settings.hide_arguments = true;
  read_rules("[[group]]\nname = 'billing'\narguments = 'billing.jar'");
  proc.set({.pid = 10, .name = "java", .command = {"/bin/java", "--password=hunter2", "billing.jar"}});
  proc.set({.pid = 11, .name = "retitled", .command = {"retitled --password=hunter2"}});
  EXPECT_EQ(count_of("billing"), 1);
  EXPECT_EQ(text(mib::hrSWRunPath, 10), "/bin/java");
  agent::View view(snapshots());
  view.begin_request();
  auto instance = catalog.first_from(view, Oid{1}, false, Oid{1});
  do {
    if (const auto* value = std::get_if<std::string>(&instance->value.content)) {
      EXPECT_LACKS(*value, "hunter2");
    }
  } while (catalog.advance(view, *instance, Oid{1}));
}

TEST_F(AgentObjects, ANamesCounterKeepsTheCpuOfProcessesThatHaveExited) {
  proc.set({.pid = 10, .name = "job", .cpu_cs = 500});
  EXPECT_EQ(number(kNameCpuTime, string_index("job")), 500);
  proc.remove("10");
  EXPECT_TRUE(eventually([&] { return count_of("job") == 0; }));
  proc.set({.pid = 10, .name = "job", .cpu_cs = 20, .start_cs = 999});
  EXPECT_TRUE(eventually([&] { return count_of("job") == 1; }));
  EXPECT_EQ(number(kNameCpuTime, string_index("job")), 520);
}

TEST_F(AgentObjects, AProcessThatCannotBeReadForAMomentIsNotCreditedAgain) {
  const FakeProcess job{.pid = 10, .name = "job", .cpu_cs = 5000};
  for (const bool readable : {true, false, true}) {
    proc.set(job);
    if (!readable) proc.write("10/stat", "");
    EXPECT_EQ(number(kNameCpuTime, string_index("job")), 5000);
    std::this_thread::sleep_for(400ms);
  }
}

TEST(ReadGuard, ASlowReadIsLeftBehindAndAvoidedSoThatTheWorkGetsPastIt) {
  const auto guard = std::make_shared<agent::ReadGuard>();
  agent::Worker worker(guard, {[guard] {
                         int skipped = 0;
                         for (const std::string what : {"a", "b", "c"})
                           skipped += guard->run(what, [] { return usleep(300'000); }) ? 0 : 1;
                         return std::make_shared<const int>(skipped);
                       }});
  agent::Worker::Snapshot made;
  ASSERT_TRUE(eventually([&] { return (made = worker.fresh(agent::Worker::Clock::now() + 1s)) != nullptr; }));
  EXPECT_GT(*static_cast<const int*>(made.get()), 0);
}

TEST_F(AgentObjects, AWalkKeepsItsSnapshotWhileAnotherGetsAFreshOne) {
  proc.set({.pid = 10, .name = "before"});
  agent::Walks walks(snapshots(), catalog);
  const auto next = [&](const Oid& from) {
    agent::Walks::Walk& walk = walks.find(std::array{OidView(from)}, {});
    const auto instance = catalog.first_from(walk.view, from, false, mib::hrSWRunTable);
    walk.returned.push_back(instance->name);
    return std::get<std::string>(instance->value.content);
  };
  EXPECT_EQ(next(mib::hrSWRunName), "init");
  proc.set({.pid = 10, .name = "after"});
  std::this_thread::sleep_for(1100ms);
  EXPECT_EQ(text(mib::hrSWRunName, 10), "after");
  EXPECT_EQ(next(child(mib::hrSWRunName, {1})), "before");
  EXPECT_EQ(next(mib::hrSWRunName), "init");
  EXPECT_EQ(next(child(mib::hrSWRunName, {1})), "after");

  // A manager that always starts at one row gets fresh answers too.
  EXPECT_EQ(next(child(mib::hrSWRunName, {9})), "after");
  proc.set({.pid = 10, .name = "later"});
  std::this_thread::sleep_for(1100ms);
  EXPECT_EQ(next(child(mib::hrSWRunName, {9})), "later");
}

/// Two walks of hrSWRunName. Every process is called "old" in the first's snapshot, and "new" in the
/// second's.
class TwoWalks : public AgentObjects {
 protected:
  void name_all(const std::string& name) {
    for (int pid = 1; pid <= 5; ++pid) proc.set({.pid = pid, .name = name});
    ASSERT_TRUE(eventually([&] { return count_of(name) == 5; }));
  }
  /// Asks for the row after `pid`, and returns its name.
  std::string next(SubId pid, agent::Walks::Origin origin) {
    const Oid from = pid == 0 ? mib::hrSWRunName : child(mib::hrSWRunName, {pid});
    last = &walks.find(std::array{OidView(from)}, origin);
    const auto instance = catalog.first_from(last->view, from, false, mib::hrSWRunTable);
    last->returned.push_back(instance->name);
    return std::get<std::string>(instance->value.content);
  }

  agent::Walks walks{snapshots(), catalog};
  agent::Walks::Walk* last = nullptr;
};

TEST_F(TwoWalks, AtOneRowAreToldApartByTransactionOrByAddress) {
  for (const auto& [first, second] : std::vector<std::pair<agent::Walks::Origin, agent::Walks::Origin>>{
           {{.transaction = 1}, {.transaction = 2}}, {{.manager = 1}, {.manager = 2}}}) {
    name_all("old");
    EXPECT_EQ(next(0, first), "old");
    name_all("new");
    EXPECT_EQ(next(0, second), "new");
    for (SubId pid = 1; pid < 5; ++pid) {
      EXPECT_EQ(next(pid, first), "old");
      EXPECT_EQ(next(pid, second), "new");
    }
  }
}

TEST_F(TwoWalks, OfAManagerThatTakesItsPortsInTurnEachHaveTheirOwnSnapshot) {
  std::int64_t request = 0;
  for (const std::string name : {"first", "second", "third"}) {
    name_all(name);
    for (SubId pid = 0; pid < 5; ++pid) {
      const int tries = pid == 2 ? 2 : 1;  // as after a lost reply
      for (int i = 0; i < tries; ++i) {
        ++request;
        EXPECT_EQ(next(pid, {request, 1 + static_cast<std::uint64_t>(request) % 4}), name);
      }
    }
  }
}

TEST_F(TwoWalks, TheOneThatCatchesUpIsHeldUntilTheOtherHasMovedOn) {
  name_all("old");
  next(0, {1});
  agent::Walks::Walk& first = *last;
  name_all("new");
  next(0, {2});
  agent::Walks::Walk& second = *last;
  // However slow this machine is, the first walk has just been heard from, and the second's request is new.
  first.used_at = second.transaction_started = agent::Walks::Clock::now() + 1h;
  ASSERT_TRUE(walks.must_wait(second));
  bool is_sent = false;
  second.send_held_answer = [&] { is_sent = true; };
  EXPECT_FALSE(walks.release_answers());
  EXPECT_EQ(next(1, {3}), "old");
  EXPECT_TRUE(walks.release_answers() && is_sent);
  EXPECT_EQ(next(1, {4}), "new");

  // A walk that has ended, or is very slow, holds up no other.
  first.used_at -= 1s;
  EXPECT_FALSE(walks.must_wait(second));
}

TEST_F(TwoWalks, ARetryGetsItsOwnWalksSnapshot) {
  name_all("old");
  for (SubId pid = 0; pid < 4; ++pid) next(pid, {static_cast<std::int64_t>(pid) + 1});
  name_all("new");
  next(0, {10});
  EXPECT_EQ(next(3, {11}), "old");
}

TEST_F(AgentObjects, AfterALongScanTheTimeAndAllCountersAreOfItsEnd) {
  proc.set({.pid = 10, .name = "job", .cpu_cs = 0});
  agent::ProcessSampler sampler(agent::Root(proc.proc(), std::make_shared<agent::ReadGuard>()), settings);
  sampler.make();
  proc.set_uptime(1060);
  proc.set({.pid = 10, .name = "job", .cpu_cs = 6000});
  // The scan has read the job when it comes to this pipe, and the host runs for five more seconds.
  proc.set({.pid = 20, .name = "slow"});
  proc.remove("20/cmdline");
  const std::string pipe = proc.proc() + "/20/cmdline";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0644), 0);
  const std::jthread host([&] {
    const std::ofstream held_open(pipe);
    proc.set_uptime(1065);
    proc.set({.pid = 10, .name = "job", .cpu_cs = 6500});
    std::this_thread::sleep_for(200ms);
  });
  const auto snapshot = sampler.make();
  EXPECT_EQ(snapshot->time_cs, 106'500);
  EXPECT_EQ(snapshot->names.at(0).figures[kCpu], 6500);
}

TEST(SlowWorker, HasASnapshotReadyForEachPollOnceItKnowsTheirInterval) {
  using Clock = agent::Worker::Clock;
  agent::Worker worker(std::make_shared<agent::ReadGuard>(), {[] {
                         std::this_thread::sleep_for(800ms);
                         return std::make_shared<const Clock::time_point>(Clock::now());
                       }});
  // Without a head start, each poll gets the snapshot that the one before asked for, which is 1.7 s old.
  auto poll_at = Clock::now();
  EXPECT_TRUE(eventually([&] {
    std::this_thread::sleep_until(poll_at);
    const auto made = worker.fresh(Clock::now() + 700ms);
    const auto asked_at = std::exchange(poll_at, poll_at + 2500ms);
    return made != nullptr && asked_at - *static_cast<const Clock::time_point*>(made.get()) < 500ms;
  }));
}

TEST(Taskstats, ARecordIsReadAsTheKernelsHeaderLaysItOutOrRefusedWithTheReason) {
#if TASKSTATS_VERSION < 12 || TASKSTATS_VERSION == 15
  GTEST_SKIP() << "needs kernel headers with the usual layout";
#else
  taskstats stats{.version = 13,
                  .ac_flag = 0x21,
                  .cpu_run_virtual_total = 5,
                  .ac_comm = "job",
                  .ac_uid = 33,
                  .ac_pid = 7,
                  .ac_ppid = 6,
                  .ac_utime = 1,
                  .ac_stime = 2,
                  .ac_tgid = 7,
                  .ac_tgetime = 9};
  const std::span<const char> bytes(reinterpret_cast<const char*>(&stats), sizeof stats);
  const agent::ExitRecord record = agent::parse_taskstats(bytes).value();
  EXPECT_EQ(
      std::tuple(record.pid, record.parent, record.uid, record.name, record.cpu_ns, record.process_age_ns),
      std::tuple(7, 6, 33, "job", 5, 9000));
  EXPECT_TRUE(record.is_first_thread && record.is_last_thread && record.never_ran_exec);
  stats.cpu_run_virtual_total = 0;
  EXPECT_EQ(agent::parse_taskstats(bytes).value().cpu_ns, 3000);

  const auto refusal = [&](std::uint16_t version, std::size_t bytes_inserted) {
    stats.version = version;
    std::vector<char> record_bytes(bytes.begin(), bytes.end());
    record_bytes.insert(record_bytes.begin() + offsetof(taskstats, blkio_count), bytes_inserted, 0);
    return message_of<Error>([&] { agent::check_taskstats_layout(record_bytes, 7); });
  };
  EXPECT_CONTAINS(refusal(16, 0), "nothing was thrown");
  EXPECT_CONTAINS(refusal(11, 0), "Linux 5.19");
  EXPECT_CONTAINS(refusal(15, 16), "version 15, of early Linux 6.14");
  EXPECT_CONTAINS(refusal(20, 16), "version 20");
#endif
}

}  // namespace
}  // namespace hostwalk::test
