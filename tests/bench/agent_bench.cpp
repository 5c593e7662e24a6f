#include <thread>

#include "common/error.hpp"
#include "tests/bench/bench.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::bench {
namespace {

using namespace test;

/// The community "standard" does not see HOSTWALK-MIB, so the poller walks the standard tables.
const std::string kAccess = fmt::format(
    "{}view standard included .1\nview standard excluded .{}\nrocommunity standard 127.0.0.1 -V standard\n",
    Snmpd::kOpenAccess, kHw);

double cpu_ms(std::initializer_list<const Child*> processes) {
  double total = 0;
  for (const Child* process : processes) total += 1000 * process->cpu_seconds();
  return total;
}

/// The CPU that one poll costs the processes that answer it.
double cost_of_poll(const LoopbackAgent& agent, const std::string& community,
                    std::initializer_list<const Child*> processes) {
  const Hostwalk hostwalk;
  const double before = cpu_ms(processes);
  const Outcome outcome =
      hostwalk({"poll", "--once", "--timeout", "10s", "--retries", "0", "-c", community, agent.address()});
  const double cost = cpu_ms(processes) - before;
  if (outcome.status != 0 || hostwalk.top("sleeper-99").number("count") != 100)
    throw Error("a poll went wrong: {}", outcome.err);
  return cost;
}

void under_storm(Snmpd& master, const Subagent& subagent) {
  constexpr int kSeconds = 20;
  Child storm({test_program("workload"), "storm", "storm", "1000"});
  storm.await_log("ready");
  const double before = cpu_ms({&subagent});
  std::this_thread::sleep_for(std::chrono::seconds(kSeconds));
  figure("under 1,000 new processes a second: subagent's CPU between polls",
         (cpu_ms({&subagent}) - before) / kSeconds / 10, "%");
  figure("  CPU for one poll", cost_of_poll(master, "public", {&master.process(), &subagent}), "ms");
  at_most("  peak RSS", megabytes(subagent.status_kib("VmHWM")), 25, "MB");
}

}  // namespace

void agent() {
  heading("The agent, on 10,000 processes of 100 names (medians of seven polls, 32 s apart)");
  Child sleepers({test_program("workload"), "idle", "sleeper", "10000", "100"});
  sleepers.await_log("ready");
  Snmpd stock(kAccess);
  Snmpd master(kAccess);
  const Subagent subagent(master);
  const Standalone standalone({}, kAccess);
  std::this_thread::sleep_for(3s);

  std::vector<double> cold, by_name, native, through_agentx, idle;
  for (int round = 0; round < 7; ++round) {
    constexpr int kPauseSeconds = 32;  // snmpd's cache has run out by then
    const double idle_before = cpu_ms({&subagent});
    std::this_thread::sleep_for(std::chrono::seconds(kPauseSeconds));
    idle.push_back((cpu_ms({&subagent}) - idle_before) / kPauseSeconds / 10);
    cold.push_back(cost_of_poll(stock, "public", {&stock.process()}));
    by_name.push_back(cost_of_poll(master, "public", {&master.process(), &subagent}));
    native.push_back(cost_of_poll(standalone, "standard", {&standalone.process}));
    std::this_thread::sleep_for(1100ms);
    through_agentx.push_back(cost_of_poll(master, "standard", {&master.process(), &subagent}));
  }
  figure("stock snmpd, cold cache, CPU for one poll", median(cold), "ms");
  figure("subagent and snmpd, tables by name, user, service and command", median(by_name), "ms");
  at_most("  as a share of stock's", median(by_name) / median(cold), 1.0 / 6);
  figure("standalone, standard tables, scan included", median(native), "ms");
  at_most("  as a share of stock's", median(native) / median(cold), 1.0 / 3);
  figure("subagent and snmpd, standard tables", median(through_agentx), "ms");
  figure("  as a share of stock's", median(through_agentx) / median(cold), "");
  at_most("subagent's peak RSS", megabytes(subagent.status_kib("VmHWM")), 25, "MB");
  at_most("standalone's peak RSS", megabytes(standalone.process.status_kib("VmHWM")), 25, "MB");
  at_most("subagent's CPU while nobody polls", median(idle), 0.1, "%");
  under_storm(master, subagent);
}

}  // namespace hostwalk::bench
