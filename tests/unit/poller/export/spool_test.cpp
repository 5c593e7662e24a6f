#include "poller/export/spool.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

namespace hostwalk::test {
namespace {

TEST(Spool, GivesItsSectionsBackInOrderAndInSmallParts) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::string> sections(1 + seed % 7);
    exports::Spool spool(sections[0] = "the start");
    for (unsigned i = 0; i < 3 * seed; ++i) {
      const std::size_t section = random() % sections.size();
      const std::string text =
          std::to_string(i) + std::string(random() % (i == 40 ? 3'000'000 : 40'000), 'x');
      sections[section] += text;
      spool.append(text, section);
    }
    const std::string expected = std::accumulate(sections.begin(), sections.end(), std::string());
    EXPECT_EQ(spool.size(), expected.size());
    std::string read;
    for (std::string part; !(part = spool.take()).empty(); read += part) EXPECT_LE(part.size(), 512U << 10);
    EXPECT_TRUE(read == expected) << seed;
  }
}

}  // namespace
}  // namespace hostwalk::test
