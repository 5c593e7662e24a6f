#include "mibs/hostwalk_oids.hpp"
#include "mibs/standard_oids.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_host.hpp"

namespace hostwalk::test {
namespace {

enum class PausedAgent { uncached, cached, ours };

/// A host with 40 idle processes and, last in its table, one at a steady 50%. Its figures are those of the
/// moment at which they are asked for, or at which its 30 s cache was loaded.
class PausedPoller : public testing::TestWithParam<PausedAgent> {
 protected:
  void start_host(double interval) {
    host.emplace();
    host->settings.interval = std::chrono::milliseconds(static_cast<int>(interval * 1000));
    host->quirks.most_values = 30;
    if (GetParam() == PausedAgent::ours) host->mib.add_our_agent();
    if (GetParam() == PausedAgent::cached)
      host->mib.set(mib::sysORID, 1, object_id({1, 3, 6, 1, 6, 3, 10, 3, 1, 1}));
    for (SubId row = 1; row <= 40; ++row) set_row(row, "p" + std::to_string(row), 1);
    host->before_answer = [this, loaded_at = std::int64_t{0}]() mutable {
      const std::int64_t now = host->mib.get(child(mib::hrSystemUptime, {0}))->number;
      const bool reloads =
          starts_with(host->requests.back().front(), mib::hrSWRunName) && now - loaded_at >= 3000;
      if (GetParam() == PausedAgent::cached && !reloads) return;
      loaded_at = now;
      set_row(99, "steady", now / 2);
    };
  }

  void set_row(SubId index, const std::string& name, std::int64_t cpu_cs) {
    if (GetParam() == PausedAgent::ours) {
      host->mib.set_name(name, 1, cpu_cs, 10);
    } else {
      host->mib.set_process(index, name, cpu_cs, 10);
    }
  }

  /// Polls for two minutes, and returns how many polls measured CPU.
  int expect_fifty_or_nothing(double interval) {
    int readings = 0;
    for (int polls = 0; polls * interval < 120; ++polls) {
      const PollRecord poll = host->poll();
      host->after_answer = nullptr;
      EXPECT_EQ(poll.status, Status::ok) << poll.error;
      EXPECT_TRUE(poll.events.empty());
      EXPECT_NEAR(static_cast<double>(poll.uptime_seconds.value_or(0)), 86'400, 1000);
      if (poll.elapsed_cs) {
        EXPECT_EQ(cpu_percent(poll, "steady"), 50);
        ++readings;
      }
      host->wait(interval);
    }
    return readings;
  }

  std::optional<FakeHost> host;
};
INSTANTIATE_TEST_SUITE_P(EachAgent, PausedPoller,
                         testing::Values(PausedAgent::uncached, PausedAgent::cached, PausedAgent::ours));

TEST_P(PausedPoller, GivesNoWrongFigureWhereverInAPollItIsStopped) {
  for (const auto& [interval, pause] : {std::pair(60.0, 8.0), {10.0, 8.0}, {1.0, 3.0}}) {
    for (std::size_t request = 1; request <= 8; ++request) {
      SCOPED_TRACE(fmt::format("every {} s, stopped after request {}", interval, request));
      start_host(interval);
      expect_fifty_or_nothing(interval);
      host->wait(40);  // so that the next poll walks a cached table too
      host->after_answer = [&, seconds = pause] {
        if (host->requests.size() == request) host->stop_poller_for(seconds);
      };
      EXPECT_GT(expect_fifty_or_nothing(interval), 0);
    }
  }
}

}  // namespace
}  // namespace hostwalk::test
