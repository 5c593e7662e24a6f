#include <thread>

#include "common/file.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "tests/bench/bench.hpp"
#include "tests/bench/cloned_history.hpp"
#include "tests/support/sim_large_fleet.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::bench {
namespace {

using namespace test;

constexpr std::int64_t kLargeFleet = 100'000;
constexpr int kRoundsToStart = 2, kRoundsBeforeHour = 3, kRoundsAfterHour = 4;

/// What a poller would have stored of a simulated host since the hour began.
std::vector<PollRecord> polls_of_hour(UnixTime until) {
  std::vector<PollRecord> polls;
  for (UnixTime time = floor_to(until, kHour); time < until; time += 60) {
    PollRecord& poll = polls.emplace_back(poll_of("", time, 6000, {}));
    for (std::size_t name = 0; name < FleetMib::kNames; ++name) {
      const std::int64_t percent = FleetMib::cpu_percent(0, name);
      poll.names.emplace_back(FleetMib::process_name(name), percent * 60 + (percent > 0 ? time / 60 % 3 : 0),
                              2000 + (percent > 0 ? time % 64 * 4 : 0), 1);
    }
  }
  return polls;
}

double own_metric(const std::string& page, const std::string& name) {
  const std::size_t at = page.find("\n" + name + " ");
  if (at == std::string::npos) throw Error("the poller did not tell {}: {}", name, page);
  return std::stod(page.substr(at + name.size() + 2));
}

}  // namespace

void scale() {
  heading(
      "One poller of 100,000 hosts with 20 ms delay and 1% loss, from 3 minutes before an hour to 4 after");
  const UnixTime hour = floor_to(unix_now(), kHour) + kHour;
  const UnixTime start = hour - 60L * kRoundsBeforeHour;
  Store store;
  // A poller numbers its hosts in the order in which it first polls them, which is that of their phases.
  Words names(kLargeFleet);
  for (std::size_t host = 0; host < names.size(); ++host) names[host] = std::to_string(host);
  std::ranges::sort(names, {}, [](const std::string& name) { return stable_hash(name) % 60'000; });
  constexpr std::int64_t kInTransaction = 2000;
  for (auto first = names.begin(); first != names.end(); first += kInTransaction)
    store_clones(store.writer(), polls_of_hour(start - 30), {first, first + kInTransaction}, 0);
  store.close();
  sync();

  // Only the poller's wall clock is moved.
  const LargeFleet fleet(20ms, 0.01);
  const std::string listen = fmt::format("127.0.0.1:{}", free_port());
  Child poller(store.command({"poll", "--hosts", store.dir.write("hosts", fleet.host_list(kLargeFleet)),
                              "--listen", listen}),
               wall_clock_moved_by(start - unix_now()));
  const auto await_round = [&](int round) {
    if (!eventually([&] { return contains(poller.err(), fmt::format("round {}:", round)); }, 180s))
      throw Error("{}", poller.err());
    return poller.cpu_seconds();
  };
  const auto scrape = [&] { return run({"curl", "-sSf", fmt::format("http://{}/metrics/poller", listen)}); };
  // The first round also reads what each host is, and the second catches up.
  const double cpu_of_first = await_round(1);
  const double cpu_before = await_round(kRoundsToStart);
  const std::string before = scrape().out;
  const auto began = std::chrono::steady_clock::now();
  constexpr int kLastRound = kRoundsBeforeHour + kRoundsAfterHour;
  for (int round = kRoundsToStart + 1; round < kLastRound; ++round) await_round(round);
  const double cpu_after = await_round(kLastRound);
  const double minutes = std::chrono::duration<double>(std::chrono::steady_clock::now() - began) / 1min;
  const Outcome after = scrape();
  const double peak_mb = megabytes(poller.status_kib("VmHWM"));
  const std::string log = poller.stop().err;
  fmt::print("{}", log);

  storage::Connection db(store.db(), storage::Connection::Mode::read);
  const auto count = [&](const char* sql) {
    return static_cast<double>(db.optional_int(sql, hour).value_or(0));
  };
  const auto rise = [&](const std::string& name) {
    return own_metric(after.out, name) - own_metric(before, name);
  };
  double polls = 0;
  for (int round = kRoundsToStart + 1; round <= kLastRound; ++round) {
    const std::string start_of_line = fmt::format("round {}: ", round);
    polls += std::stod(log.substr(log.find(start_of_line) + start_of_line.size()));
  }
  figure("at the start: CPU for the first round", cpu_of_first, "s");
  figure("  polls that were late in two rounds", own_metric(before, "hostwalk_poller_late_polls_total"), "");
  at_most("afterwards: minutes for each round", minutes / (kLastRound - kRoundsToStart), 1.01);
  at_least(
      "  polls on time, of all hosts in all rounds",
      100 * (polls - rise("hostwalk_poller_late_polls_total")) / (kLastRound - kRoundsToStart) / kLargeFleet,
      99.9, "%");
  at_most("polls that could not be stored", own_metric(after.out, "hostwalk_poller_lost_polls_total"), 0);
  figure("hosts whose last poll was not ok", count("SELECT count(*) FROM hosts WHERE status != 0 AND ?"), "");
  figure("hours finished, of those whose turn had come",
         100 * count("SELECT count(*) FROM blocks WHERE stage = 1 AND time < ?") /
             (kLargeFleet * kRoundsAfterHour / 12.0),
         "%");
  at_most("peak RSS", peak_mb, 1000, "MB");
  figure("CPU for each round", (cpu_after - cpu_before) / (kLastRound - kRoundsToStart), "s");
  figure("/metrics/poller", after.wall_seconds * 1000, "ms");
  figure("top", store({"top"}).wall_seconds, "s");
}

}  // namespace hostwalk::bench
