#include <filesystem>
#include <thread>

#include "poller/query/fleet.hpp"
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
    query::Fleet fleet(Words{hostwalk_.db()});
    Report unused;
    std::size_t missed = hosts_ - hosts_ / 10;
    for (const query::FleetHost* host : fleet.select(query::Query({}, 0), unused)) {
      int polls = 0;
      int measured = 0;
      const auto take = [&](const Slice& slice) {
        ++polls;
        measured +=
            slice.poll->status == Status::ok && slice.measured_cs > 0 && slice.measured_cs < 6300 ? 1 : 0;
      };
      fleet.visit(*host, {.may_join = [](UnixTime, UnixTime) { return false; }, .take = take});
      if (polls >= kRounds && measured == polls - 1) --missed;
    }
    return static_cast<double>(missed);
  }

  /// Over every busy name at every poll.
  double worst_error() const {
    const Rows rows = hostwalk_.sql(R"(
        SELECT max(abs(cpu_percent - (1 + (host + substr(name, 9)) % 20))) AS worst
        FROM process_history WHERE substr(name, 9) % 6 = 0)");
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
