#include <gtest/gtest.h>

#include "agent/measure/footprint.hpp"
#include "agent/measure/spec.hpp"
#include "common/error.hpp"

namespace hostwalk::agent {
namespace {

using namespace std::chrono_literals;

TEST(MemoryUsageSpec, TakesPrefixesInAnyOrderAndOnePeriod) {
  EXPECT_EQ(parse_spec("all"), (Spec{true, true, 1s}));
  EXPECT_EQ(parse_spec("30m:a"), (Spec{true, true, 30min}));
  EXPECT_EQ(parse_spec("ex:beg"), (Spec{true, true}));
  EXPECT_EQ(parse_spec("e"), (Spec{false, true}));
  EXPECT_EQ(parse_spec("timed:15"), (Spec{false, false, 15s}));
  EXPECT_EQ(parse_spec("end:2h"), (Spec{false, true, 2h}));
}

TEST(MemoryUsageSpec, RefusesAllElse) {
  for (const char* wrong : {"", ":", "all:", "begin::end", "ends", "t:0", "t:-1", "t:1.5", "t:1d", "t:1ms",
                            "t:s", "t:1:2", "t:1h30m", "t:99999999999", "t:999999h", "begin,end", " all"})
    EXPECT_THROW(parse_spec(wrong), UsageError) << wrong;
}

TEST(Smaps, PagesAreToldApartByTheirFileAndTheirNeighbour) {
  std::string smaps;
  const auto map = [&](std::string_view heading, std::string_view path, int kib,
                       std::string_view flags = "rd") {
    smaps += fmt::format(
        "{} 00000000 fe:00 0      {}\nRss: {} kB\nPss: 1 kB\nPss_Dirty: 9 kB\nVmFlags: {} mr mw me ac\n",
        heading, path, kib, flags);
  };
  map("1000-2000 r-xp", "/opt/my  app (deleted)", 1);
  map("2000-3000 rw-p", "/opt/my  app (deleted)", 2);
  map("3000-4000 rw-p", "", 4);
  map("9000-a000 rw-p", "[heap]", 8);
  map("10000-11000 ---p", "", 0);
  map("11000-811000 rw-p", "", 16);
  map("900000-901000 ---p", "", 0);
  map("901000-922000 rw-p", "", 32, "nr");
  map("a00000-a01000 r--p", "/lib/libc.so.6", 64);
  map("a01000-a02000 r-xp", "/lib/libc.so.6", 128);
  map("a02000-b00000 rw-p", "", 256);
  map("b00000-b01000 r--s", "/var/cache/index", 512);
  map("b01000-b02000 rwxp", "", 1024);
  map("f00000-f01000 rw-p", "[stack]", 2048);
  const auto sum = parse_smaps(smaps, "/opt/my  app (deleted)");
  EXPECT_EQ(sum->resident,
            (Pages{.code = 1, .libraries = 192, .data = 6, .heap = 296, .stack = 2064, .other = 1536}));
  EXPECT_EQ(sum->pss_kib, 14);
  EXPECT_FALSE(parse_smaps("", "").has_value());
}

}  // namespace
}  // namespace hostwalk::agent
