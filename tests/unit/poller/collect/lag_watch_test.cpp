#include "poller/collect/lag_watch.hpp"

#include "tests/support/expect.hpp"

namespace hostwalk::test {
namespace {

using namespace std::chrono_literals;

TEST(LagWatch, SpeaksOnceAnIntervalAndNamesTheBottleneck) {
  collect::LagWatch lag;
  EXPECT_EQ(lag.note_waiting(100s, 107s, 60s), std::nullopt);
  lag.note_bottleneck(collect::Bottleneck::storing);
  EXPECT_CONTAINS(lag.note_waiting(100s, 108s, 60s).value_or(""), "8s late, as storing them takes too long");
  EXPECT_EQ(lag.note_waiting(140s, 160s, 60s), std::nullopt);
  EXPECT_NE(lag.note_waiting(150s, 170s, 60s), std::nullopt);
}

TEST(LagWatch, APollerThatWasSuspendedIsNotOverloaded) {
  collect::LagWatch lag;
  lag.note_pauses(1000s, 600s, 60s);
  EXPECT_EQ(lag.note_waiting(450s, 1001s, 60s), std::nullopt);
  // A pause excuses no more than its own length.
  lag.note_pauses(1100s, 605s, 60s);
  EXPECT_CONTAINS(lag.note_waiting(1080s, 1100s, 60s).value_or(""), "short of CPU");
}

}  // namespace
}  // namespace hostwalk::test
