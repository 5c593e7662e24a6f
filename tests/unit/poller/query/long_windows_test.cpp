#include <cmath>
#include <numbers>

#include "poller/query/commands.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

class LongWindows : public testing::Test {
 protected:
  /// Polls of web1 from midnight on, which `shape` fills in.
  void fill(std::int64_t minutes, std::int64_t every,
            const std::function<void(PollRecord&, std::int64_t minute)>& shape) {
    std::vector<PollRecord> polls;
    for (std::int64_t minute = 0; minute < minutes; minute += every)
      shape(polls.emplace_back(poll_of("web1", kMidnight + 60 * minute, 6000 * every, {})), minute);
    store.write(polls);
    store.now = polls.back().time;
  }

  Store store;
};

TEST_F(LongWindows, PressureAndSwapKeepTheirOwnPeaksAwayFromTheFullestPoll) {
  fill(240, 1, [](PollRecord& poll, std::int64_t minute) {
    const bool is_short = minute >= 10 && minute < 20;
    poll.memory = settle({.total_kib = 100,
                          .available_kib = minute == 40 ? 1 : 50,
                          .swap_total_kib = 80,
                          .swap_used_kib = is_short ? 80 : 2},
                         {});
    poll.detail = std::make_shared<const MemoryDetail>(
        MemoryDetail{.activity = {.pressure_some = is_short ? 6000 : 0}});
  });
  for (const bool expired : {false, true}) {
    if (expired) store.expire({.polls = std::chrono::hours(1)});
    const Row hour = store.ask("mem", {{"since", at(kMidnight)}, {"step", "1h"}}).at(0);
    EXPECT_EQ(hour.number("used_kib"), 99);
    EXPECT_EQ(hour.number("swap_used_kib"), 2);
    EXPECT_EQ(hour.number("swap_used_peak_kib"), 80);
    EXPECT_EQ(hour.number("pressure_some_peak_percent"), 60);
  }
}

TEST_F(LongWindows, AtASpikeWhosePollsHaveExpiredItsNameLeadsAndAtOtherTimesItDoesNot) {
  fill(240, 1, [](PollRecord& poll, std::int64_t minute) {
    poll.names = {{"steady", 3000, 1, 1},
                  {"backup", minute >= 20 && minute < 23 ? 18'000 + minute : 0, 1, 1}};
  });
  store.expire({.polls = std::chrono::hours(1)});
  const query::Parameters spike{{"at", at(kMidnight + 1260)}};
  const Row first = store.ask("top", spike).at(0);
  EXPECT_EQ(first.text("name"), "backup");
  EXPECT_EQ(first.text("cpu_peak_time"), "2026-12-24T00:22:00Z");
  EXPECT_EQ(first.number("cpu_percent"), 15.02);
  EXPECT_EQ(store.ask("overview", spike).at(0).text("busiest"), "backup");
  EXPECT_EQ(store.ask("top", {{"at", at(kMidnight + 2400)}}).at(0).text("name"), "steady");
}

TEST_F(LongWindows, ADailyCycleIsNoLeakAtAnyHourAndALeakUnderItIsFound) {
  fill(std::int64_t{4} * 1440, 10, [](PollRecord& poll, std::int64_t minute) {
    const std::int64_t cycle =
        std::llround(400'000 * (1 + std::sin(static_cast<double>(minute) / 720 * std::numbers::pi)));
    poll.names = {{"cycle", 0, 1000 + cycle, 1}, {"leak", 0, 1000 + cycle + 100 * minute, 1}};
  });
  for (std::int64_t hour = 0; hour < 24; hour += 3) {
    const UnixTime until = kMidnight + 3 * kDay + hour * kHour;
    for (const std::int64_t length : {6 * kHour, kDay}) {
      SCOPED_TRACE(fmt::format("{} s until hour {}", length, hour));
      const Rows rows =
          store.ask("top", {{"by", "growth"}, {"since", at(until - length)}, {"until", at(until)}});
      EXPECT_NEAR(row_with(rows, "name", "cycle").number("growth_kib_per_hour"), 0, 100);
      EXPECT_NEAR(row_with(rows, "name", "leak").number("growth_kib_per_hour"), 6000, 2000);
    }
  }
}

TEST_F(LongWindows, ALongAnswerComesInPartsThatMakeTheSameText) {
  fill(300, 1, [](PollRecord& poll, std::int64_t minute) {
    for (int name = 0; name < 40; ++name) poll.names.emplace_back(fmt::format("n{}", name), minute % 7, 5, 1);
  });
  const query::Parameters all{{"host", "web1"}, {"name", "*"}, {"since", "1d"}};
  for (const Format format : {Format::json, Format::csv}) {
    Renderer renderer(format, false);
    std::string text;
    int parts = 0;
    query::Fleet fleet(Words{store.db()}, {.take_part = [&](const Report& part) {
                         text += renderer.more(part);
                         ++parts;
                       }});
    const Report last = query::history(fleet, query::Query(all, store.now));
    text += renderer.last(last);
    EXPECT_EQ(parts, 2);
    EXPECT_TRUE(text == render(store.report("history", all), format));
  }
}

}  // namespace
}  // namespace hostwalk::test
