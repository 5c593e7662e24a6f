#include "poller/usage/disk_trend.hpp"

#include <gtest/gtest.h>

#include <random>

#include "model/slice.hpp"
#include "poller/usage/baseline.hpp"

namespace hostwalk::usage {
namespace {

constexpr std::int64_t kTotalKib = 100'000'000;

/// The time until full at each minute, for a use in KiB that depends on the minute.
std::vector<OptionalInt> forecasts(std::int64_t minutes,
                                   const std::function<std::int64_t(std::int64_t)>& used_at) {
  Baseline baseline;
  std::vector<OptionalInt> all;
  for (std::int64_t minute = 0; minute < minutes; ++minute) {
    const std::int64_t used = std::min(used_at(minute), kTotalKib);
    const DiskReading disk{{"/", kTotalKib, used, used * 10'000 / kTotalKib}, kTotalKib - used};
    all.push_back(
        follow_disks(baseline.disks, {&disk, 1}, (20'000 * kDay + minute * 60) * 1000).at(0).full_in_seconds);
    // As when cron runs the poller.
    if (minute % 97 == 0) {
      EXPECT_EQ(decode_baseline(encode(baseline)), baseline);
    }
  }
  return all;
}

std::size_t known_from(const std::vector<OptionalInt>& all, std::ptrdiff_t first) {
  return std::count_if(all.begin() + first, all.end(), [](OptionalInt each) { return each.has_value(); });
}

TEST(DiskTrend, TenPollsOfSteadyGrowthGiveTheTimeUntilFull) {
  const auto all = forecasts(10, [](std::int64_t minute) { return 39'100'000 + minute * 100'000; });
  EXPECT_EQ(known_from(all, 0), 1U);
  EXPECT_EQ(all.back(), 36'000);
}

TEST(DiskTrend, AStepNoiseAndShrinkingAreNoGrowth) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  EXPECT_EQ(
      known_from(forecasts(600, [](std::int64_t minute) { return minute < 30 ? 1000 : 50'000'000; }), 0), 0U);
  EXPECT_EQ(known_from(forecasts(600, [](std::int64_t minute) { return 50'000'000 - minute * 1000; }), 0),
            0U);
  EXPECT_EQ(known_from(forecasts(3000, [&](std::int64_t) { return 50'000'000 + random() % 500'000; }), 0),
            0U);
}

TEST(DiskTrend, ASawtoothIsNoGrowthOnceOneToothHasBeenSeen) {
  for (const std::int64_t period : {4, 7, 12, 60, 1440}) {
    const auto all = forecasts(5 * period + 20, [&](std::int64_t minute) {
      return 60'000'000 + minute % period * 30'000'000 / period;
    });
    EXPECT_EQ(known_from(all, period), 0U) << period;
  }
}

TEST(DiskTrend, GrowthShowsUnderASawtoothAndWhenRotationStops) {
  const auto under =
      forecasts(600, [](std::int64_t minute) { return 10'000'000 + minute * 10'000 + minute % 5 * 500'000; });
  ASSERT_TRUE(under.back());
  EXPECT_NEAR(static_cast<double>(*under.back()), 82e6 / 10'000 * 60, 5000);
  const auto stopped = forecasts(220, [](std::int64_t minute) {
    return 10'000'000 + (minute < 120 ? minute % 60 : minute - 120) * 100'000;
  });
  EXPECT_FALSE(stopped[170]);
  EXPECT_TRUE(stopped.back());
}

TEST(DiskTrend, GrowthThatStopsIsUnknownUnlessTheDiskIsFull) {
  EXPECT_FALSE(forecasts(21, [](std::int64_t minute) {
                 return std::min<std::int64_t>(minute, 19) * 1'000'000;
               }).back());
  EXPECT_EQ(forecasts(300, [](std::int64_t minute) { return minute * 1'000'000; }).back(), 0);
  EXPECT_EQ(forecasts(300, [](std::int64_t minute) { return minute < 20 ? 1000 : kTotalKib; }).back(), 0);
  EXPECT_EQ(forecasts(300, [](std::int64_t minute) { return std::min<std::int64_t>(minute, 95) * 1'000'000; })
                .back(),
            0)
      << "the rest is kept for root";
  EXPECT_FALSE(forecasts(300, [](std::int64_t) { return kTotalKib; }).back());
}

}  // namespace
}  // namespace hostwalk::usage
