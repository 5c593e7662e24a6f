#include "model/zfs_arc.hpp"

#include <gtest/gtest.h>

namespace hostwalk {
namespace {

constexpr std::int64_t kGibInKib = 1 << 20;
constexpr std::int64_t kGibInBytes = 1 << 30;

TEST(ZfsArc, IsReadAsEachSystemPrintsIt) {
  for (const char* text : {"zfs:0:arcstats:c_min\t1024\nzfs:0:arcstats:size    5120\nzfs:0:vdev:size 7\n",
                           "kstat.zfs.misc.arcstats.size: 5120\r\nkstat.zfs.misc.arcstats.c_min: 1024\r\n"
                           "kstat.zfs.misc.arcstats.l2_size: 7\r\nsize: 7",
                           "9 1 0x01 147 39984 1 2\nname  type data\nc_min   4    1024\nsize  4  5120\n"
                           "data_size 4 7\nsize of something else\n"}) {
    EXPECT_EQ(arc_reclaimable_kib(parse_arcstats(text), 100), 4) << text;
  }
}

TEST(ZfsArc, AnAbsurdOrMissingNumberIsUnknown) {
  for (const std::string size : {"-1", "18446744073709551615", "99999999999999999999999", "5G", "1e9", ""})
    EXPECT_EQ(arc_reclaimable_kib(parse_arcstats("c_min 4 0\nsize 4 " + size), {}), std::nullopt) << size;
  EXPECT_EQ(arc_reclaimable_kib(parse_arcstats("size 4 5120"), 100), std::nullopt);
  EXPECT_EQ(arc_reclaimable_kib(parse_arcstats("size 4 1024\nc_min 4 5120"), 100), 0);
}

TEST(ZfsArc, HeadersAndDnodesThatAreAvailableAlreadyAreNotCountedAgain) {
  ArcStats arc{.size = 4 * kGibInBytes,
               .c_min = kGibInBytes / 2,
               .hdr_size = kGibInBytes,
               .dnode_size = 2 * kGibInBytes,
               .is_from_linux = true};
  const auto reclaimable_gib = [&](OptionalInt slab_kib, std::string_view version) {
    return static_cast<double>(arc_reclaimable_kib(arc, 16 * kGibInKib, slab_kib, version).value()) /
           kGibInKib;
  };
  for (const char* version : {"2.2.7-1\n", "2.2.10-pve1", "2.3.0", "", "unknown"})
    EXPECT_EQ(reclaimable_gib(4 * kGibInKib, version), 0.5) << version;
  for (const char* version : {"2.2.6-1", "2.1.11-1", "0.8.3-1ubuntu12"})
    EXPECT_EQ(reclaimable_gib(4 * kGibInKib, version), 3.5) << version;
  EXPECT_EQ(reclaimable_gib(kGibInKib / 4, ""), 3.25);
  EXPECT_EQ(reclaimable_gib({}, ""), 0.5);
  arc.is_from_linux = false;
  EXPECT_EQ(reclaimable_gib({}, ""), 3.5);
}

TEST(ZfsArc, TheArcOfAnotherMachineGivesNothingBack) {
  ArcStats arc{.size = kGibInBytes, .c_min = 0, .memory_all_bytes = 64 * kGibInBytes, .is_from_linux = true};
  EXPECT_EQ(arc_reclaimable_kib(arc, 64 * kGibInKib), kGibInKib);
  for (const std::int64_t total_gib : {8, 63, 128})
    EXPECT_EQ(arc_reclaimable_kib(arc, total_gib * kGibInKib), std::nullopt) << total_gib;
  arc.memory_all_bytes.reset();
  EXPECT_EQ(arc_reclaimable_kib(arc, kGibInKib / 2), std::nullopt);
}

}  // namespace
}  // namespace hostwalk
