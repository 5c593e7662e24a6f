#include <deque>
#include <thread>

#include "tests/support/expect.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::test {
namespace {

/// Three real processes of one name, a real snmpd, and the real poller.
class EndToEnd : public testing::Test {
 protected:
  EndToEnd() {
    for (const char* percent : {"10", "15", "20"})
      workers.emplace_back(Words{test_program("workload"), "busy", name, percent}).await_log("ready");
  }

  struct Mark {
    std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
    double cpu_seconds = 0;
  };

  Mark poll_once(const Words& options = {}) {
    const Outcome outcome = hostwalk(Words{"poll", snmpd.address(), "--once"} + options);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    Mark mark;
    for (const Child& worker : workers) mark.cpu_seconds += worker.cpu_seconds();
    return mark;
  }

  void expect_kernels_count(const Mark& from, const Mark& to) {
    const double kernel = 100 * (to.cpu_seconds - from.cpu_seconds) /
                          std::chrono::duration<double>(to.time - from.time).count();
    const Row row = hostwalk.top(name);
    std::cout << "hostwalk " << row.number("cpu_percent") << "%, kernel " << kernel << "%\n";
    EXPECT_GT(kernel, 20);
    EXPECT_NEAR(row.number("cpu_percent"), kernel, 3);
    EXPECT_EQ(row.number("count"), 3);
    EXPECT_NEAR(row.number("cpu_host_percent"),
                row.number("cpu_percent") / std::thread::hardware_concurrency(), 0.01);
  }

  std::string source() { return hostwalk.rows({"hosts"}).at(0).text("source"); }

  const std::string name = "busy" + std::to_string(getpid());
  std::deque<Child> workers;
  Snmpd snmpd;
  Hostwalk hostwalk;
};

TEST_F(EndToEnd, ThroughTheSubagentTopAgreesWithTheKernel) {
  Subagent agent(snmpd);
  const Mark start = poll_once();
  EXPECT_TRUE(hostwalk.top(name).is_null("cpu_percent"));
  std::this_thread::sleep_for(5s);
  expect_kernels_count(start, poll_once());
  EXPECT_EQ(source(), "hostwalk");
  EXPECT_EQ(agent.stop().status, 0);
}

TEST_F(EndToEnd, ThroughTheSubagentsStandardTablesOverV1TopAgreesWithTheKernel) {
  const Subagent agent(snmpd);
  const Mark start = poll_once({"-v", "1"});
  std::this_thread::sleep_for(5s);
  expect_kernels_count(start, poll_once({"-v1"}));
  EXPECT_EQ(source(), "host-resources");
}

TEST_F(EndToEnd, ThroughStockSnmpdAloneTopAgreesWithTheKernel) {
  const Mark start = poll_once();
  const Outcome cached = hostwalk({"poll", snmpd.address(), "--count", "3", "--interval", "1s"});
  EXPECT_EQ(occurrences(cached.err, "30 s cache"), 1U) << cached.err;
  EXPECT_TRUE(hostwalk.top(name).is_null("cpu_percent"));

  std::this_thread::sleep_until(start.time + 33s);
  const Mark end = poll_once();
  poll_once();  // no reading, so top keeps the one before
  expect_kernels_count(start, end);
  EXPECT_EQ(source(), "host-resources");
  EXPECT_EQ(hostwalk.rows({"mem"}).at(0).text("rule"), "available");
}

TEST_F(EndToEnd, AChangeOfSourceIsAGapAndNeverASpike) {
  const auto poll_later = [&] {
    std::this_thread::sleep_for(1200ms);
    poll_once();
  };
  poll_once();
  for (int start = 0; start < 2; ++start) {
    Subagent agent(snmpd);
    poll_later();
    poll_later();
    EXPECT_EQ(source(), "hostwalk");
    agent.stop(start == 0 ? SIGKILL : SIGTERM);
  }
  poll_later();
  EXPECT_EQ(source(), "host-resources");

  const Rows rows = hostwalk.rows({"history", "--host", "*", "--name", name});
  ASSERT_EQ(rows.size(), 6U);
  for (const std::size_t changed : {0, 1, 3, 5}) EXPECT_TRUE(rows[changed].is_null("cpu_percent")) << changed;
  for (const std::size_t steady : {2, 4}) EXPECT_NEAR(rows[steady].number("cpu_percent"), 45, 20);
  EXPECT_TRUE(hostwalk.rows({"events"}).empty());
}

}  // namespace
}  // namespace hostwalk::test
