#include "common/text.hpp"
#include "common/time_text.hpp"
#include "tests/bench/bench.hpp"
#include "tests/bench/made_up_fleet.hpp"
#include "tests/support/made_up_host.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::bench {
namespace {

using namespace test;

/// The tests' noisy database server, with as many names as a real host has.
std::vector<PollRecord> polls_of_server(unsigned seed, UnixTime since, UnixTime until, OptionalInt incident) {
  const auto stage = [&](Minute& minute) {
    if (incident && std::abs(minute.time - *incident) <= 240)
      minute.jobs.push_back(cron_script("/opt/jobs/report.py", 520));
  };
  std::vector<PollRecord> polls = MadeUpHost{.seed = seed, .stage = stage}.polls(since, until);
  for (PollRecord& poll : polls) {
    for (std::int64_t name = std::ssize(poll.names); name < made_up::kNames; ++name) {
      Sample& sample = poll.names.emplace_back(
          made_up::process_name(name), name % 8 == 0 ? (poll.time / 60 + name) % 50 : 0, 1000 + name, 1);
      sample.figures[kRead] = sample.figures[kWrite] = 0;
    }
  }
  return polls;
}

/// Runs the two by turns, and compares their median times.
void compare_times(const Store& store, const std::string& what, const Words& ours, const Words& peer,
                   double most) {
  std::vector<double> times, ratios;
  for (int run = 0; run < 11; ++run) {
    const Outcome outcome = store(ours);
    if (!contains(outcome.out, "report.py")) throw Error("{} missed the incident: {}", what, outcome.err);
    times.push_back(outcome.wall_seconds * 1000);
    ratios.push_back(outcome.wall_seconds / store(peer).wall_seconds);
  }
  figure(what, median(times), "ms");
  at_most("  as a multiple of " + peer.front(), median(ratios), most);
}

}  // namespace

void why() {
  heading("why, in the busiest hour of servers with 140 names");
  const UnixTime end = floor_to(unix_now(), kDay) - 8 * kHour;
  const UnixTime incident = end - kHour + 420;

  Store one;
  one.write(polls_of_server(1, end - 8 * kDay, end, incident));
  one.close();
  const Words day{"--host", "db1", "--since", at(end - kDay), "--until", at(end)};
  compare_times(one, "one host with 8 days of history, at an incident",
                {"why", "--host", "db1", "--at", at(incident)}, Words{"history"} + day, 1.5);
  compare_times(one, "the same over a day", Words{"why"} + day, Words{"history"} + day, 1.5);

  constexpr unsigned kFleet = 1000, kKinds = 50;
  Store fleet;
  for (unsigned kind = 0; kind < kKinds; ++kind) {
    std::vector<PollRecord> polls =
        polls_of_server(kind, end - 6 * kHour, end, kind == 0 ? OptionalInt(incident) : std::nullopt);
    for (unsigned host = kind; host < kFleet; host += kKinds) {
      for (PollRecord& poll : polls) poll.host.name = made_up::host_name(host);
      fleet.write(polls);
    }
  }
  fleet.close();
  compare_times(fleet, "1,000 hosts with 6 hours of history, of which 20 have an incident",
                {"why", "--at", at(incident)}, {"top", "--at", at(incident)}, 5);
}

}  // namespace hostwalk::bench
