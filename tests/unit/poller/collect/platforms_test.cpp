// Hosts as other systems' agents show them, modelled on those agents' source.
#include "mibs/standard_oids.hpp"
#include "poller/usage/platform.hpp"
#include "tests/support/child.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_host.hpp"

namespace hostwalk::test {
namespace {

Oid enterprise(const Oid& arc) { return child(Oid{1, 3, 6, 1, 4, 1}, arc); }

TEST(Platforms, AreKnownByTheirStrongestEvidence) {
  const std::vector<std::tuple<std::string, Oid, std::string>> hosts{
      {"Linux windows-gw 6.1.0", {8072, 3, 2, 10}, "Linux"},
      {"our windows file server", {8072, 3, 2, 10}, "Linux"},
      {"linux-gw 2224368676 FreeBSD 14.0-RELEASE", {12325, 1, 1, 2, 1, 1}, "FreeBSD with bsnmpd"},
      {"pfSense fw 2.7.2-RELEASE FreeBSD 14.0", {8072, 3, 2, 8}, "FreeBSD with Net-SNMP"},
      {"TrueNAS-13.0. Software: FreeBSD 13.1", {50536, 3, 1}, "FreeBSD with Net-SNMP"},
      {"Juniper Networks, Inc. mx960, kernel JUNOS 21.4 FreeBSD", {2636, 1}, "Junos"},
      {"OpenBSD linux 7.5 GENERIC.MP", {30155, 23, 1}, "OpenBSD"},
      {"SunOS db 5.11 11.4", {8072, 3, 2, 3}, "Solaris"},
      {"AIX box 2 7 00F6", {8072, 3, 2, 15}, "AIX with Net-SNMP"},
      {"IBM PowerPC CHRP Computer", {2, 3, 1, 2, 1, 1, 3}, "AIX"},
      {"IBM OS/400 V7R4M0", {2, 6, 11}, "IBM i"},
      {"Hardware: Intel64 - Software: Windows Version 6.3", {311, 1, 1, 3, 1, 2}, "Windows"},
      {"Windows box 6.2.9200", {8072, 3, 2, 13}, "Windows with Net-SNMP"},
      {"SmartCell Gateway", {25053, 3, 1, 10}, "unknown"}};
  for (const auto& [description, arc, name] : hosts)
    EXPECT_EQ(usage::identify({description, enterprise(arc)}).name, name) << description;
}

class OtherSystem : public testing::Test {
 protected:
  static constexpr SubId kOther = 1, kRam = 2, kVirtual = 3, kDisk = 4;
  static constexpr std::int64_t kGib = 1 << 20;  // in KiB

  void become(const std::string& description, const Oid& arc) {
    host.mib.set(mib::sysDescr, 0, text(description));
    host.mib.set(mib::sysObjectID, 0, object_id(enterprise(arc)));
    host.restart_poller();
  }
  void become_freebsd() { become("FreeBSD box 14.0-RELEASE", {8072, 3, 2, 8}); }
  void become_bsnmpd() { become("pfSense fw 2.7.2-RELEASE", {12325, 1, 1, 2, 1, 1}); }

  void set_ucd(mib::UcdFigure object, std::int64_t kib) {
    host.mib.set(child(mib::ucdMemory, {object.narrow}), 0, integer(kib));
  }
  void set_ticks(std::initializer_list<std::pair<SubId, std::int64_t>> ticks) {
    for (const auto& [id, value] : ticks) host.mib.set(child(mib::systemStats, {id}), 0, counter(value));
  }
  /// Lets a minute pass, in which each of these processes' counters grows.
  PollRecord minute(const std::map<SubId, std::int64_t>& growth = {}) {
    for (const auto& [index, more] : growth) {
      const std::int64_t before = host.mib.get(child(mib::hrSWRunPerfCPU, {index}))->number;
      host.mib.set(mib::hrSWRunPerfCPU, index, integer(before + more));
    }
    host.wait(60);
    return host.poll();
  }
  std::optional<double> used() { return used_percent(minute().memory); }

  FakeHost host;
};

TEST_F(OtherSystem, WindowsRenumbersItsMemoryRowsWhenADriveComesOrGoes) {
  become("Hardware: Intel64 - Software: Windows Version 6.3", {311, 1, 1, 3, 1, 2});
  host.mib.set(mib::hrMemorySize, 0, integer(16 * kGib));
  for (const bool v1 : {false, true}) {
    host.v1 = v1;
    for (const SubId drives : {1, 2, 4, 1}) {
      host.mib.erase(mib::hrStorageEntry);
      for (SubId drive = 1; drive <= drives; ++drive)
        host.mib.set_storage(drive, kDisk, "C:\\ Label:", 4096, 4 * kGib, 4 * kGib - 1000);
      host.mib.set_storage(drives + 1, kVirtual, "Virtual Memory", 65'536, 20 * kGib / 64, 15 * kGib / 64);
      host.mib.set_storage(drives + 2, kRam, "Physical Memory", 65'536, 16 * kGib / 64, 4 * kGib / 64);
      EXPECT_EQ(used(), 25) << drives;
    }
  }
  host.v1 = false;
  minute();
  EXPECT_EQ(host.asked_for(mib::hrStorageType), 1U);  // no walk while the rows stay
}

TEST_F(OtherSystem, NamesInALocalCodePageAreReadableWithItsName) {
  become("Hardware: Intel64 - Software: Windows Version 6.3", {311, 1, 1, 3, 1, 2});
  host.mib.set_process(1, "B\xFCro.exe", 1, 10);
  host.mib.set_process(2, "", 1, 10);
  // In GBK, the second byte of this character is that of a backslash.
  host.mib.set(mib::hrSWRunPath, 2, text("C:\\\x81\x5C.exe"));
  EXPECT_EQ(names_of(host.poll()).back(), "B\\xFCro.exe");
  host.encoding = "cp1252";
  host.restart_poller();
  EXPECT_EQ(names_of(minute()).back(), "Büro.exe");
  host.encoding = "gbk";
  host.restart_poller();
  EXPECT_EQ(names_of(minute()).back(), "乗.exe");
}

TEST_F(OtherSystem, RowsOfOneTypeThatMoveAreToldApartByTheirDescription) {
  for (const SubId first : {1, 2}) {
    host.mib.erase(mib::hrStorageEntry);
    host.mib.set_storage(first - 1, kRam, "RAM (Buffers)", 1024, 4000, 200);
    host.mib.set_storage(first, kRam, "RAM", 1024, 4000, 3000);
    host.mib.set_storage(first + 1, kRam, "RAM (Cache)", 1024, 4000, 1800);
    if (first == 2) host.mib.set_storage(0, kRam, "zone", 1024, 10, 1);
    EXPECT_EQ(used(), 25);
  }
}

TEST_F(OtherSystem, MemSysAvailIsASwapDeviceExceptOnLinux) {
  set_ucd(mib::memTotalReal, 32 * kGib);
  set_ucd(mib::memAvailReal, 28 * kGib);
  set_ucd(mib::memTotalSwap, 4 * kGib);
  host.mib.set(mib::memSysAvail, 0, counter64(2 * kGib));
  for (const char* description : {"FreeBSD box", "SunOS box", "NetBSD box", "OpenBSD box"}) {
    become(description, {8072, 3, 2, 255});
    EXPECT_EQ(used(), 12.5) << description;
  }
  become("Some appliance", {99'999});
  EXPECT_EQ(used(), 93.75);
  host.mib.set_storage(11, kOther, "swap ada0p3", 1024, 2 * kGib, 0);
  host.restart_poller();
  EXPECT_EQ(used(), 12.5);
  host.mib.erase(mib::hrStorageEntry);
  set_ucd(mib::memTotalSwap, 2 * kGib);
  host.restart_poller();
  EXPECT_EQ(used(), 12.5);
}

TEST_F(OtherSystem, OnFreeBsdAChildThatEndsIsNotCountedAgainInItsParent) {
  become_freebsd();
  host.mib.set_process(1, "db", 90'000, 10);
  host.mib.set_process(2, "sh", 10, 10);
  host.mib.set_process(3, "xz", 6000, 10);
  host.mib.set_process(4, "crunch", 5'000'000, 10);
  host.poll();
  host.mib.erase_process(3);
  PollRecord poll = minute({{1, 9000}, {2, 6000}});
  EXPECT_EQ(cpu_percent(poll, "sh"), 0);
  EXPECT_EQ(cpu_percent(poll, "db"), 150);

  // More than all CPUs could use in a minute, and the PID is taken again at once. What the child used after
  // the last reading is its parent's.
  host.mib.set_process(4, "new", 60, 10);
  poll = minute({{1, 9000}, {2, 5'000'600}});
  EXPECT_EQ(cpu_percent(poll, "sh"), 10);
  EXPECT_EQ(cpu_percent(poll, "new"), 1);
  EXPECT_EQ(poll.error, "");
}

TEST_F(OtherSystem, OnFreeBsdASteadyProcessIsNotTakenForTheParent) {
  become_freebsd();
  host.mib.set_process(1, "db", 90'000, 10);
  host.mib.set_process(2, "sh", 10, 10);
  host.mib.set_process(3, "job", 0, 10);
  host.poll();
  minute({{1, 1200}, {3, 1000}});
  host.mib.erase_process(3);
  host.restart_poller();
  const PollRecord poll = minute({{1, 1200}, {2, 1000 + 4800}});
  EXPECT_EQ(cpu_percent(poll, "db"), 20);
  EXPECT_EQ(cpu_percent(poll, "sh"), 80);
}

TEST_F(OtherSystem, OnFreeBsdManyChildrenMayHaveOneParentOrSeveral) {
  become_freebsd();
  host.mib.set_process(1, "db", 90'000, 10);
  host.mib.set_process(2, "make", 10, 10);
  host.mib.set_process(3, "cron", 10, 10);
  host.mib.set_process(9, "backup", 20'000, 10);
  for (SubId index = 10; index < 810; ++index) host.mib.set_process(index, "cc", 10, 10);
  host.poll();
  for (SubId index = 9; index < 810; ++index) host.mib.erase_process(index);
  const PollRecord poll = minute({{1, 3000}, {2, 8000}, {3, 20'000}});
  EXPECT_EQ(cpu_percent(poll, "db"), 50);
  EXPECT_EQ(cpu_percent(poll, "make"), 0);
  EXPECT_EQ(cpu_percent(poll, "cron"), 0);
}

TEST_F(OtherSystem, ElsewhereAnExitTakesNothingFromAnotherProcess) {
  host.mib.set_process(1, "db", 100, 10);
  host.mib.set_process(2, "job", 3000, 10);
  host.poll();
  host.mib.erase_process(2);
  EXPECT_EQ(cpu_percent(minute({{1, 3000}}), "db"), 50);
}

TEST_F(OtherSystem, BsnmpdCountsTenthsOfASecondAndVirtualSize) {
  become_bsnmpd();
  host.mib.set_process(12, "idle", 1000, 0);
  host.mib.set_process(500, "php", 429'496'700, 90'000);  // ten times that is about to pass 2^32
  host.poll();
  const PollRecord poll = minute({{12, 600}, {500, 600}});
  EXPECT_EQ(names_of(poll), Words{"php"});
  EXPECT_EQ(cpu_percent(poll, "php"), 100);
  EXPECT_EQ(poll.mem_measure, "vsz");
}

TEST_F(OtherSystem, AnIdleLoopThatRunsTooFastShowsThatTheUnitIsWrong) {
  become_bsnmpd();
  host.mib.set_process(12, "idle", 1000, 0);
  host.mib.set_process(500, "php", 100, 90'000);
  host.poll();
  EXPECT_EQ(cpu_percent(minute({{12, 6000}, {500, 60}}), "php"), std::nullopt);
}

TEST_F(OtherSystem, BsnmpdsRealMemoryRowIsNotTheRam) {
  become_bsnmpd();
  host.mib.set(mib::hrMemorySize, 0, integer(8 * kGib));
  host.mib.set_storage(1, kRam, "Real Memory Metrics", 4096, 5 * kGib / 4, 48 * kGib / 40);
  const Memory memory = host.poll().memory;
  EXPECT_EQ(memory.total_kib, 8 * kGib);
  EXPECT_EQ(memory.used_kib, std::nullopt);
  set_ucd(mib::memTotalReal, 8 * kGib);
  set_ucd(mib::memAvailReal, 6 * kGib);
  EXPECT_EQ(used(), 25);
}

TEST_F(OtherSystem, OpenBsdsIdleLoopsAreNumbered) {
  become("OpenBSD box 7.5", {8072, 3, 2, 12});
  SubId index = 1;
  for (const char* name : {"idle0", "idle1", "idle12", "idle", "idled"})
    host.mib.set_process(index++, name, 1, 0);
  EXPECT_EQ(names_of(host.poll()), (Words{"idle", "idled"}));
}

TEST_F(OtherSystem, InterruptsAndWaitsWithinSystemTimeAreCountedOnce) {
  // In a minute on four CPUs: one busy in the kernel, one with interrupts or waiting, two idle.
  struct Case {
    std::string description;
    Oid arc;
    SubId part;
    double other_percent;
    std::int64_t ticks;
  };
  for (const Case& each :
       std::vector<Case>{{"OpenBSD box", {8072, 3, 2, 12}, mib::ssCpuRawInterrupt, 200, 6000},
                         {"NetBSD box", {8072, 3, 2, 7}, mib::ssCpuRawInterrupt, 200, 6000},
                         {"SunOS box", {8072, 3, 2, 3}, mib::ssCpuRawWait, 100, 6000},
                         {"AIX box", {8072, 3, 2, 15}, mib::ssCpuRawWait, 100, 1500}}) {
    become(each.description, each.arc);
    host.mib.erase(mib::systemStats);
    host.mib.set_process(1, "init", 5, 10);
    set_ticks({{mib::ssCpuRawUser, 1}, {mib::ssCpuRawSystem, 0}, {mib::ssCpuRawIdle, 0}, {each.part, 0}});
    minute();
    set_ticks({{mib::ssCpuRawSystem, 2 * each.ticks},
               {mib::ssCpuRawIdle, 2 * each.ticks},
               {each.part, each.ticks}});
    EXPECT_EQ(cpu_percent(minute(), "(other)"), each.other_percent) << each.description;
  }
}

TEST_F(OtherSystem, AixNamesThePackageAndHasTheProgramInThePath) {
  become("IBM PowerPC CHRP Computer", {2, 3, 1, 2, 1, 1, 3});
  SubId index = 1;
  for (const char* path : {"/usr/sbin/inetd", "/usr/sbin/syslogd", ""}) {
    host.mib.set_process(index, "bos.net.tcp.client", 1, 10);
    host.mib.set(mib::hrSWRunPath, index++, text(path));
  }
  EXPECT_EQ(names_of(host.poll()), (Words{"bos.net.tcp.client", "inetd", "syslogd"}));
  minute();
  EXPECT_EQ(host.asked_for(mib::hrSWRunPath), 0U);
}

TEST_F(OtherSystem, ALaterNetSnmpOnAppleSiliconGivesNoUsableCpu) {
  host.mib.set_process(1, "launchd", 100, 10);
  for (const char* version : {"5.6.2.1", "5.9.4"}) {
    host.mib.set(mib::versionTag, 0, text(version));
    become("Darwin mac 23.1.0 RELEASE_ARM64_T6000 arm64", {8072, 3, 2, 16});
    minute();
    const PollRecord poll = minute({{1, 60}});
    const bool is_apples = version[2] == '6';
    EXPECT_EQ(cpu_percent(poll, "launchd"), is_apples ? std::optional(1.0) : std::nullopt);
    EXPECT_EQ(contains(poll.error, "Apple silicon"), !is_apples);
  }
}

TEST_F(OtherSystem, NetBsdsBuffersAreUnknown) {
  become("NetBSD box 10.0", {8072, 3, 2, 7});
  set_ucd(mib::memTotalReal, 1000);
  set_ucd(mib::memAvailReal, 500);
  set_ucd(mib::memBuffer, 150);
  const Memory memory = host.poll().memory;
  EXPECT_EQ(memory.buffers_kib, std::nullopt);
  EXPECT_EQ(memory.used_kib, 500);
}

TEST_F(OtherSystem, ARamRowWithAWrongUnitIsReadInTheUnitThatFitsTheTotal) {
  host.mib.set(mib::hrMemorySize, 0, integer(kGib));
  for (const auto& [unit, size] : {std::pair<std::int64_t, std::int64_t>(4096, kGib),
                                   {1, kGib},
                                   {1024, kGib * 1024},
                                   {4096, kGib / 4}}) {
    host.mib.set_storage(1, kRam, "Physical memory", unit, size, size / 4);
    host.restart_poller();
    const Memory memory = minute().memory;
    EXPECT_EQ(memory.total_kib, kGib) << unit;
    EXPECT_EQ(memory.used_kib, kGib / 4) << unit;
  }
}

TEST_F(OtherSystem, ARowOfTheRamsSizeIsTheRamWhateverItsTypeUnlessItIsSomethingElse) {
  host.mib.set(mib::hrMemorySize, 0, integer(kGib));
  host.mib.set_storage(1, kVirtual, "Swap space", 1024, kGib, 0);
  host.mib.set_storage(2, kDisk, "/dev/shm", 1024, kGib, 0);
  host.mib.set_storage(3, kOther, "Memory buffers", 1024, kGib, 0);
  host.mib.set_storage(4, kDisk, "data", 1024, kGib, 0);
  EXPECT_EQ(used(), std::nullopt);
  for (const auto& [type, description] :
       std::map<SubId, std::string>{{kOther, "System"}, {kVirtual, "Main Memory"}, {9, "DRAM"}}) {
    host.mib.set_storage(5, type, description, 1024, kGib, kGib / 4);
    host.restart_poller();
    EXPECT_EQ(used(), 25) << description;
  }
}

TEST_F(OtherSystem, RamRowsAddUpOnIbmIAlone) {
  host.mib.set_storage(1, kRam, "RAM", 4096, 1000, 900);
  host.mib.set_storage(2, kRam, "RAM", 4096, 3000, 100);
  EXPECT_EQ(host.poll().memory.total_kib, 12'000);
  become("IBM OS/400 V7R4M0", {2, 6, 11});
  const Memory memory = minute().memory;
  EXPECT_EQ(memory.total_kib, 16'000);
  EXPECT_EQ(memory.used_kib, 4000);
  host.mib.set_storage(2, kRam, "RAM", 4096, 2000, 100);
  host.mib.set_storage(3, kRam, "RAM", 4096, 1000, 0);
  EXPECT_EQ(minute().memory.total_kib, 16'000);
}

TEST_F(OtherSystem, OnSolarisTheArcAboveItsFloorIsCacheOnceTheExtendLineIsThere) {
  become("SunOS box 5.11", {8072, 3, 2, 3});
  set_ucd(mib::memTotalReal, 32 * kGib);
  set_ucd(mib::memAvailReal, 2 * kGib);
  EXPECT_EQ(used(), 93.75);
  const Oid index = string_index("hostwalk-arc");
  host.mib.cells[child(mib::nsExtendOutNumLines, index)] = integer(2);
  host.mib.set(child(mib::nsExtendOutLine, index), 1,
               text(fmt::format("zfs:0:arcstats:size\t{}", 20 * kGib * 1024)));
  host.mib.set(child(mib::nsExtendOutLine, index), 2,
               text(fmt::format("zfs:0:arcstats:c_min\t{}", 2 * kGib * 1024)));
  const Memory memory = minute().memory;
  EXPECT_EQ(memory.arc_reclaimable_kib, 18 * kGib);
  EXPECT_EQ(used_percent(memory), 37.5);
}

}  // namespace
}  // namespace hostwalk::test
