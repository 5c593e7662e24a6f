#include "tests/support/expect.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

TEST(NameLimit, AHostWhoseNamesNeverRepeatKeepsItsBusyOnesAndItsTotalAndCostsOthersNothing) {
  Store store;
  for (std::int64_t minute = 0; minute < 6; ++minute) {
    std::vector<Sample> names{{fmt::format("busy-{}", minute), 3000, 10, 1}};
    for (int i = 0; i < 4800; ++i) names.emplace_back(fmt::format("job-{}-{}", minute, i), 0, 10, 1);
    store.write(
        {poll_of("churning", kMidnight + 60 * minute, 6000, names),
         poll_of("calm", kMidnight + 60 * minute, 6000, {{fmt::format("calm-{}", minute), 0, 10, 1}})});
  }
  // 5,000 at once and one for each 36 s, the busy ones, those of the calm host, and the overflow.
  EXPECT_EQ(store.sql("SELECT count(*) AS n FROM names").at(0).number("n"), 5000 + 300 / 36 + 6 + 6 + 1);
  const Rows top = store.ask("top", {{"host", "churning"}});
  EXPECT_EQ(top.at(0).text("name"), "busy-5");
  EXPECT_GT(row_with(top, "name", "(overflow)").number("count"), 4790);
  EXPECT_EQ(store.ask("history", {{"host", "churning"}}).back().number("mem_kib"), 48'010);
  EXPECT_EQ(store.ask("top", {{"host", "calm"}}).at(0).text("name"), "calm-5");
}

TEST(NameLimit, TheOverflowHasNoSumOfAFigureThatSomeOfItsNamesLack) {
  Store store;
  std::vector<Sample> names;
  for (int i = 0; i < 5100; ++i) {
    Sample& sample = names.emplace_back(fmt::format("job-{}", i), 0, 6000 - i, 1);
    sample.figures[kSwap] = 1;
    if (i != 5099) sample.figures[kFiles] = 3;
  }
  store.write({poll_of("churning", kMidnight, 6000, names)});
  const Rows rows = store.sql(
      "SELECT swap_kib, open_files IS NULL AS unknown FROM usage_history WHERE name = '(overflow)'");
  EXPECT_EQ(rows.at(0).number("swap_kib"), 100);
  EXPECT_EQ(rows.at(0).number("unknown"), 1);
}

}  // namespace
}  // namespace hostwalk::test
