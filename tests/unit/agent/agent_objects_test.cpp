#include "tests/unit/agent/agent_objects.hpp"

namespace hostwalk::test {
namespace {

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

}  // namespace
}  // namespace hostwalk::test
