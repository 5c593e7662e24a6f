#include "tests/support/expect.hpp"
#include "tests/support/fake_proc.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::test {
namespace {

/// Two processes named java, which have 700 KiB swapped out between them.
class SwapByName : public testing::Test {
 protected:
  SwapByName() {
    proc.set_meminfo({"MemTotal 16000000", "MemAvailable 100000", "SwapTotal 9000", "SwapFree 8000"});
    proc.set({.pid = 10, .name = "java", .swap_kib = 300});
    proc.set({.pid = 11, .name = "java", .swap_kib = 400});
    proc.set({.pid = 12, .name = "kthreadd", .kernel_thread = true});
  }

  FakeProc proc;
  Hostwalk hostwalk;
};

TEST_F(SwapByName, GoesFromProcToTheCommandsChecksWatchesSqlAndPrometheus) {
  const Standalone agent(proc.options());
  EXPECT_EQ(agent.get(name_cell(9, "java")).number(), 700);
  const std::string config =
      hostwalk.dir.write("config", "[[watch]]\nprocess = 'java'\nmetric = 'swap'\nrange = '500'\n");
  ASSERT_EQ(hostwalk({"poll", "--once", "--config", config, agent.address()}).status, 0);

  const Rows top = hostwalk.rows({"top", "--by", "swap"});
  EXPECT_EQ(top.at(0).text("name"), "java");
  EXPECT_EQ(top.at(0).number("swap_kib"), 700);
  EXPECT_EQ(row_with(top, "name", "kthreadd").number("swap_kib"), 0);
  EXPECT_EQ(hostwalk.rows({"history", "--host", "*"}).at(0).number("swap_kib"), 700);
  EXPECT_CONTAINS(
      hostwalk({"check", "--host", agent.address(), "--name", "java", "--metric", "swap", "-w", "500"}).out,
      "java uses 700 KiB of swap | swap=700KB;500");
  EXPECT_EQ(hostwalk.rows({"alerts"}).at(0).text("alert"), "java swap");
  for (const std::string view : {"usage_history", "usage_hourly"})
    EXPECT_EQ(hostwalk.sql("SELECT * FROM " + view + " WHERE name = 'java'").at(0).number("swap_kib"), 700);

  const std::string address = "127.0.0.1:" + std::to_string(free_port());
  Child server(hostwalk.command({"serve", "--listen", address}));
  server.await_log("serving");
  EXPECT_CONTAINS(
      run({"curl", "-sS", "http://" + address + "/metrics"}).out,
      fmt::format("hostwalk_process_swap_bytes{{host=\"{}\",name=\"java\"}} 716800\n", agent.address()));
}

TEST_F(SwapByName, IsUnknownAndNeverZeroWhereItCannotBeRead) {
  proc.write("11/status", "Name:\tjava\nVmSize:\t9000 kB\n");
  const Standalone agent(proc.options());
  ASSERT_EQ(hostwalk({"poll", "--once", agent.address()}).status, 0);
  EXPECT_TRUE(hostwalk.top("java").is_null("swap_kib"));
  EXPECT_TRUE(hostwalk.rows({"history", "--host", "*"}).at(0).is_null("swap_kib"));
  EXPECT_EQ(
      hostwalk({"check", "--host", agent.address(), "--name", "*", "--metric", "swap", "-w", "1"}).status, 3);

  // The standard tables have no such figure.
  const Hostwalk over_v1;
  ASSERT_EQ(over_v1({"poll", "--once", "-v", "1", agent.address()}).status, 0);
  EXPECT_TRUE(over_v1.top("init").is_null("swap_kib"));
  EXPECT_EQ(
      over_v1({"check", "--host", agent.address(), "--name", "absent", "--metric", "swap", "-w", "1"}).status,
      3);
}

}  // namespace
}  // namespace hostwalk::test
