#include "common/report.hpp"
#include "tests/support/expect.hpp"

namespace hostwalk::test {
namespace {

Report wide_report() {
  Report report{{{"host", Unit::text, "HOST"},
                 {"text", Unit::text, "TEXT"},
                 {"cpu", Unit::percent, "CPU%"},
                 {"command", Unit::text, "COMMAND"}},
                {{"db1", "one two three four five six seven eight nine ten", 12.5,
                  "python3 /opt/日本語/日本語/a/long/way/down/report.py"}}};
  report.prose = "text";
  return report;
}

TEST(Table, ShortensTextInTheMiddleAndWrapsProseToFitTheTerminal) {
  EXPECT_EQ(Renderer(Format::table, false, 70).last(wide_report()),
            "HOST  CPU%  COMMAND                     TEXT\n"
            "db1   12.5  python3 /opt/…wn/report.py  one two three four five six\n"
            "                                        seven eight nine ten\n");
}

TEST(Table, FitsEveryWidthAndSaysWhichColumnsItLeftOut) {
  for (std::size_t width = 12; width < 130; ++width) {
    const std::string table = Renderer(Format::table, false, width).last(wide_report());
    for (const std::string_view line : split(table, "\n")) EXPECT_LE(display_width(line), width) << table;
    EXPECT_TRUE(is_utf8(table));
  }
  EXPECT_CONTAINS(Renderer(Format::table, false, 50).last(wide_report()), "No room for COMMAND");
  Report keeping = wide_report();
  keeping.keep_in_table = {"command"};
  EXPECT_CONTAINS(Renderer(Format::table, false, 58).last(keeping), "No room for CPU%;");
  EXPECT_LACKS(Renderer(Format::csv, false, 20).last(wide_report()), "…");
}

}  // namespace
}  // namespace hostwalk::test
