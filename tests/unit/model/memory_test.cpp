#include "mibs/standard_oids.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_host.hpp"

namespace hostwalk::test {
namespace {

TEST(ClassicFigures, AreThoseOfFreeAndCdm) {
  const Memory memory{.total_kib = 8'175'444,
                      .free_kib = 154'404,
                      .buffers_kib = 4,
                      .cached_kib = 1'978'176,
                      .swap_total_kib = 8'257'532,
                      .swap_used_kib = 5'294'812};
  const ClassicMemory figures = classic(memory, false);
  EXPECT_EQ(figures.used_kib, 6'042'860);
  EXPECT_NEAR(*figures.used_percent, 73.91, 0.005);
  EXPECT_EQ(figures.combined_total_kib, 16'432'976);
  EXPECT_EQ(figures.combined_used_kib, 11'337'672);
  EXPECT_NEAR(*figures.combined_used_percent, 68.99, 0.005);
  EXPECT_EQ(classic(memory, true).used_kib, 8'021'040);
}

TEST(ClassicFigures, NoSwapIsZeroPercentAndUnknownSwapIsUnknown) {
  EXPECT_EQ(swap_used_percent({.swap_total_kib = 0, .swap_used_kib = 0}), 0);
  EXPECT_EQ(swap_used_percent({}), std::nullopt);
  EXPECT_EQ(classic({.total_kib = 100, .free_kib = 50}, false).used_kib, std::nullopt);
}

TEST(Headline, TheZfsArcAboveItsFloorIsNotInUse) {
  constexpr std::int64_t kGib = 1 << 20;
  EXPECT_NEAR(
      *used_percent(settle(
          {.total_kib = 31 * kGib, .available_kib = 86 * kGib / 10, .arc_reclaimable_kib = 13 * kGib}, {})),
      30.3, 0.1);
}

class HostMemoryOverSnmp : public testing::Test {
 protected:
  static constexpr SubId kOther = 1, kRam = 2, kVirtual = 3;

  void set_ucd(std::initializer_list<std::pair<mib::UcdFigure, std::int64_t>> figures) {
    for (const auto& [ids, kib] : figures) host.mib.set(child(mib::ucdMemory, {ids.narrow}), 0, integer(kib));
  }
  void expect_used(double share, MemoryRule rule) {
    memory = host.poll().memory;
    ASSERT_TRUE(memory.used_kib);
    EXPECT_NEAR(*used_percent(memory), share, 0.05);
    EXPECT_EQ(memory.rule, rule);
  }

  FakeHost host;
  Memory memory;
};

TEST_F(HostMemoryOverSnmp, CacheThatCanBeHadBackIsNotInUse) {
  set_ucd({{mib::memTotalReal, 16'000'000},
           {mib::memAvailReal, 300'000},
           {mib::memCached, 13'000'000},
           {mib::memBuffer, 0}});
  host.mib.set(mib::memSysAvail, 0, counter64(13'500'000));
  expect_used(15.6, MemoryRule::available);
}

TEST_F(HostMemoryOverSnmp, SharedMemoryThatHidesInTheCacheIsInUse) {
  set_ucd({{mib::memTotalReal, 16'000'000},
           {mib::memAvailReal, 200'000},
           {mib::memCached, 12'200'000},
           {mib::memBuffer, 0},
           {mib::memShared, 12'000'000}});
  expect_used(97.5, MemoryRule::classic);
  host.mib.set_storage(11, kOther, "Available memory", 1024, 400'000, 0);
  host.restart_poller();
  expect_used(97.5, MemoryRule::available);
}

TEST_F(HostMemoryOverSnmp, SharedMemoryIsAddedOnLinuxOnly) {
  host.mib.set(mib::sysDescr, 0, text("FreeBSD fake 14.0"));
  set_ucd({{mib::memTotalReal, 1000},
           {mib::memAvailReal, 100},
           {mib::memCached, 400},
           {mib::memBuffer, 0},
           {mib::memShared, 300}});
  expect_used(50, MemoryRule::classic);
}

TEST_F(HostMemoryOverSnmp, WideObjectsGoBeforeSaturatedOrWrappedOnes) {
  host.mib.set_storage(1, kRam, "Physical memory", 4096, 1'342'177'280, 1'000'000'000);
  host.mib.set_storage(11, kOther, "Available memory", 4096, 1'000'000'000, 0);
  for (const std::int64_t narrow_total : {2'147'483'647LL, 5'368'709'120LL}) {
    set_ucd({{mib::memTotalReal, narrow_total}});
    expect_used(25.5, MemoryRule::available);
  }
  host.mib.erase(mib::hrStorageEntry);
  host.mib.set(child(mib::ucdMemory, {mib::memTotalReal.wide}), 0, counter64(5'368'709'120));
  host.mib.set(mib::memSysAvail, 0, counter64(4'000'000'000));
  expect_used(25.5, MemoryRule::available);
  EXPECT_EQ(memory.total_kib, 5'368'709'120);
}

TEST_F(HostMemoryOverSnmp, CacheThatIsFoldedIntoFreeIsNotSubtractedAgain) {
  set_ucd({{mib::memTotalReal, 3'880'640},
           {mib::memAvailReal, 3'605'332},
           {mib::memCached, 695'600},
           {mib::memBuffer, 3140}});
  expect_used(7.1, MemoryRule::ram_row);
  EXPECT_EQ(classic(memory, false).used_kib, 275'308);
}

TEST_F(HostMemoryOverSnmp, ANegativeSizeIsReadAsUnsigned) {
  host.mib.set_storage(1, kRam, "Physical Memory", 1024, -1'610'629'377, 1'342'168'960);
  expect_used(50, MemoryRule::ram_row);
  EXPECT_EQ(memory.total_kib, 2'684'337'919);
}

TEST_F(HostMemoryOverSnmp, TheRamRowIsFoundByTypeWhereverItIs) {
  host.mib.set(mib::hrMemorySize, 0, integer(4000));
  for (const auto& [index, description] :
       std::map<SubId, std::string>{{2, "Real Memory"}, {11, "System RAM"}, {65'536, "main memory"}}) {
    host.mib.erase(mib::hrStorageEntry);
    host.mib.set_storage(1, 4, "Physical memory", 1024, 4000, 4000);
    host.mib.set_storage(index, kRam, description, 4096, 1000, 250);
    host.restart_poller();
    expect_used(25, MemoryRule::ram_row);
  }
}

TEST_F(HostMemoryOverSnmp, RamRowsAreNeverAddedUp) {
  host.mib.set(mib::hrMemorySize, 0, integer(4000));
  host.mib.set_storage(1, kRam, "RAM (Buffers)", 1024, 4000, 200);
  host.mib.set_storage(2, kRam, "RAM", 1024, 4000, 3000);
  host.mib.set_storage(3, kRam, "RAM (Cache)", 1024, 4000, 1800);
  for (SubId zone = 10; zone < 310; ++zone) host.mib.set_storage(zone, kRam, "UMA: zone", 1024, 50, 50);
  expect_used(25, MemoryRule::classic);
  EXPECT_EQ(memory.total_kib, 4000);
}

TEST_F(HostMemoryOverSnmp, AllocatorZonesAloneAreNoRamRow) {
  host.mib.set(mib::hrMemorySize, 0, integer(4000));
  host.mib.set_storage(1, kRam, "UMA: zone", 1024, 50, 50);
  memory = host.poll().memory;
  EXPECT_EQ(memory.total_kib, 4000);
  EXPECT_EQ(memory.used_kib, std::nullopt);
}

TEST_F(HostMemoryOverSnmp, AnImpossibleFigureIsDroppedForTheNextRule) {
  host.mib.set_storage(1, kRam, "Physical memory", 1024, 1000, 800);
  set_ucd(
      {{mib::memTotalReal, 1000}, {mib::memAvailReal, 100}, {mib::memCached, 32'000}, {mib::memBuffer, 10}});
  expect_used(80, MemoryRule::ram_row);
  EXPECT_EQ(memory.cached_kib, std::nullopt);

  set_ucd({{mib::memCached, 100}, {mib::memBuffer, -5}});
  expect_used(80, MemoryRule::ram_row);
  EXPECT_EQ(memory.buffers_kib, std::nullopt);

  host.mib.set_storage(1, kRam, "Physical memory", 1024, 1000, 1200);
  expect_used(90, MemoryRule::ram_row);
}

TEST_F(HostMemoryOverSnmp, OnlySwapIsSwap) {
  host.mib.set_storage(1, kRam, "Physical memory", 1024, 1000, 500);
  host.mib.set_storage(3, kVirtual, "Virtual memory", 1024, 3000, 600);
  host.mib.set_storage(5, kVirtual, "Tmp", 1024, 100, 1);
  host.mib.set_storage(6, kVirtual, "procfs: process file system", 4096, 1, 1);
  EXPECT_EQ(host.poll().memory.swap_total_kib, std::nullopt);
  host.mib.set_storage(10, kVirtual, "Swap space", 1024, 2000, 100);
  host.restart_poller();
  memory = host.poll().memory;
  EXPECT_EQ(memory.swap_total_kib, 2000);
  EXPECT_EQ(memory.swap_used_kib, 100);
}

}  // namespace
}  // namespace hostwalk::test
