// The ZFS ARC through `extend hostwalk-arc`, on a real snmpd.
#include "tests/support/expect.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::test {
namespace {

constexpr std::int64_t kArcBytes = 80 << 20, kArcFloorBytes = 16 << 20;

std::string linux_arcstats() {
  std::string text = "13 1 0x01 147 39984 1234 5678\nname                            type data\n";
  for (int line = 0; line < 140; ++line)
    text += fmt::format("l2_other_{}_size                4    12345678\n", line);
  return text +
         fmt::format("c_min                           4    {}\nsize                            4    {}\n",
                     kArcFloorBytes, kArcBytes);
}

TEST(StockArc, CountsAsCacheInEachFormThatTheCommandMayPrint) {
  for (const std::string& printed :
       {fmt::format("zfs:0:arcstats:size\t{}\nzfs:0:arcstats:c_min\t{}\n", kArcBytes, kArcFloorBytes),
        fmt::format("kstat.zfs.misc.arcstats.size: {}\nkstat.zfs.misc.arcstats.c_min: {}\n", kArcBytes,
                    kArcFloorBytes),
        linux_arcstats()}) {
    const Hostwalk hostwalk;
    const std::string other_ran = hostwalk.dir / "other-ran";
    const Snmpd snmpd(
        fmt::format("{}extend hostwalk-arc /bin/cat {}\nextend a-later-extension /bin/touch {}\n",
                    Snmpd::kOpenAccess, hostwalk.dir.write("arcstats", printed), other_ran));
    ASSERT_EQ(hostwalk({"poll", "--once", snmpd.address()}).status, 0);
    const Row memory = hostwalk.rows({"mem"}).at(0);
    EXPECT_EQ(memory.number("arc_reclaimable_kib"), 64 << 10);
    EXPECT_EQ(memory.number("used_kib"),
              memory.number("total_kib") - memory.number("available_kib") - (64 << 10));
    EXPECT_NE(access(other_ran.c_str(), F_OK), 0);
  }
}

TEST(StockArc, TheLineThatProbePrintsWorks) {
  const Hostwalk hostwalk;
  const auto probe = [&](const Snmpd& snmpd) {
    return row_with(hostwalk.rows({"probe", snmpd.address()}), "item", "zfs-arc");
  };
  const std::string mend = probe(Snmpd()).text("mend");
  const std::string line(split(mend, "`").at(1));
  const std::string path = "/proc/spl/kstat/zfs/arcstats";
  ASSERT_TRUE(line.starts_with("extend hostwalk-arc ") && line.ends_with(path)) << line;
  const auto config_for = [&](const std::string& file) {
    return Snmpd::kOpenAccess + line.substr(0, line.size() - path.size()) + file + "\n";
  };
  EXPECT_EQ(probe(Snmpd(config_for(hostwalk.dir.write("arcstats", linux_arcstats())))).text("detail"),
            "64.0 MiB counts as cache");

  const Row broken = probe(Snmpd(config_for(hostwalk.dir / "absent")));
  EXPECT_EQ(broken.text("status"), "missing");
  EXPECT_CONTAINS(broken.text("mend"), "ZFS is loaded");
}

}  // namespace
}  // namespace hostwalk::test
