#include <filesystem>
#include <thread>

#include "tests/bench/bench.hpp"
#include "tests/bench/simulated_fleet.hpp"
#include "tests/support/programs.hpp"

namespace hostwalk::bench {
namespace {

using namespace test;

constexpr int kRounds = 3;

/// The daemon on a rough fleet, for three one-minute rounds.
class RoughRun {
 public:
  explicit RoughRun(std::size_t hosts)
      : hosts_(hosts),
        poller_(Words{"prlimit", "--nofile=1024:1024"} + hostwalk_.command({"poll", "--hosts", "-"}), {},
                fleet_.host_list(hosts)) {}

  void finish() {
    if (!eventually([&] { return contains(poller_.err(), fmt::format("round {}:", kRounds)); },
                    (kRounds + 1) * 60s))
      throw Error("{}", poller_.err());
    std::this_thread::sleep_for(2s);
    const std::filesystem::directory_iterator open_files(fmt::format("/proc/{}/fd", poller_.pid()));
    descriptors = static_cast<double>(std::distance(begin(open_files), end(open_files)));
    peak_mb = megabytes(poller_.status_kib("VmHWM"));
    cpu_seconds = poller_.stop().cpu_seconds;
  }

  /// The live hosts with a failed poll, too few polls, or more than an interval between two.
  double hosts_missed() const {
    const Rows good = hostwalk_.sql(fmt::format(R"(
        SELECT count(*) AS n FROM (SELECT 1 FROM polls JOIN hours ON hours.id = hour_id GROUP BY host_id
          HAVING count(*) >= {} AND max(status) = 0 AND count(elapsed_cs) = count(*) - 1 AND max(elapsed_cs) < 6300))",
                                                kRounds));
    const auto live = hosts_ - hosts_ / 10;
    return static_cast<double>(live) - good.at(0).number("n");
  }

  /// Over every busy name at every poll.
  double worst_error() const {
    const Rows rows = hostwalk_.sql(R"(
        SELECT max(abs(100.0 * cpu_cs / elapsed_cs - (1 + (hosts.name + substr(names.name, 9)) % 20))) AS worst
        FROM samples JOIN polls ON polls.id = poll_id JOIN hours ON hours.id = polls.hour_id JOIN hosts ON hosts.id = host_id
        JOIN names ON names.id = name_id WHERE elapsed_cs IS NOT NULL AND substr(names.name, 9) % 6 = 0)");
    return rows.at(0).number("worst");
  }

  double descriptors = 0, peak_mb = 0, cpu_seconds = 0;

 private:
  std::size_t hosts_;
  SimulatedFleet fleet_{true};
  Hostwalk hostwalk_;
  Child poller_;
};

void rough_fleet() {
  heading("10,000 hosts with 20 ms delay, 1% loss and a tenth dead: the daemon for three 60 s rounds");
  RoughRun large(10'000);
  large.finish();
  at_most("live hosts that missed a round", large.hosts_missed(), 0);
  at_most("worst error of any percentage", large.worst_error(), 1, "points");
  at_most("peak RSS", large.peak_mb, 300, "MB");
  at_most("open descriptors", large.descriptors, 1024);
  figure("CPU for each round", large.cpu_seconds / kRounds, "s");
}

void growth() {
  heading("From 1,000 to 10,000 hosts: three rounds each");
  const SimulatedFleet fleet;
  const auto measure = [&](std::size_t hosts) {
    const Outcome outcome =
        Hostwalk()({"poll", "--hosts", "-", "--count", "3", "--interval", hosts > 1000 ? "8s" : "2s"},
                   fleet.host_list(hosts));
    if (outcome.status != 0) throw Error("{}", outcome.err);
    return std::pair(outcome.cpu_seconds, megabytes(outcome.peak_rss_kib));
  };
  std::vector<double> cpu_factors, memory_factors;
  for (int repeat = 0; repeat < 5; ++repeat) {
    const auto small = measure(1000);
    const auto large = measure(10'000);
    cpu_factors.push_back(large.first / small.first);
    memory_factors.push_back(large.second / small.second);
  }
  at_most("CPU grows by a factor of (median of five)", median(cpu_factors), 10);
  at_most("peak RSS grows by a factor of", median(memory_factors), 10);
}

void churn() {
  heading("1,000 hosts on which ten processes are replaced each second: 60 rounds");
  const SimulatedFleet fleet(false, true);
  const Hostwalk hostwalk;
  Child poller(hostwalk.command({"poll", "--hosts", "-", "--interval", "1s"}), {}, fleet.host_list(1000));
  poller.await_log("round 10:");
  const double early = megabytes(poller.status_kib("VmRSS"));
  poller.await_log("round 35:");
  poller.await_log("round 60:");
  figure("RSS after 10 rounds", early, "MB");
  at_most("RSS after 50 more, as a multiple of that", megabytes(poller.status_kib("VmRSS")) / early, 1.05);
}

}  // namespace

void fleet() {
  rough_fleet();
  growth();
  churn();
}

}  // namespace hostwalk::bench
