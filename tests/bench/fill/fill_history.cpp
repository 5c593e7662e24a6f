// fill_history FILE END DAYS [agent]: stores the made-up fleet's polls up to the Unix time END. With `agent`,
// they have all that hostwalk-agent gives.
//
// scripts/bench also builds it against the first release, to have the same data in that one's format.
#include <cstdio>

#include "tests/bench/made_up_fleet.hpp"

#ifdef HOSTWALK_FIRST_RELEASE
#include "storage/writer.hpp"
#else
#include "storage/write/writer.hpp"
#include "tests/bench/fill/made_up_details.hpp"
#endif

int main(int argc, char** argv) try {
  using namespace hostwalk;
  using namespace storage;
  using namespace bench::made_up;
  const std::vector<std::string> words(argv, argv + argc);
  std::vector<PollRecord> round;
  std::vector<bench::made_up::Host> hosts;
  for (std::int64_t host = 0; host < kHosts; ++host) {
    hosts.emplace_back(host);
    round.push_back(
        {.host = {host_name(host), host_name(host)},
         .system = "Linux",
         .source = "host-resources",
         .mem_measure = "rss",
         .cpus = 4,
         .listed = Listed::all,
         .elapsed_cs = 6000,
         .memory = settle({16'000'000, 300'000, 90'000, 9'000'000, 50'000, 9'500'000, 2'000'000, 40'000}, {}),
         .baseline = std::string(900, 'x')});
  }
  Writer writer(words.at(1));
  each_round(std::stol(words.at(2)), std::stol(words.at(3)), [&](UnixTime time) {
    for (std::int64_t host = 0; host < kHosts; ++host) {
      round[host].time = time;
      round[host].names.clear();
      for (std::int64_t name = 0; name < kNames; ++name) {
        const NameFigures figures = hosts[host].next(name);
        round[host].names.emplace_back(process_name(name), figures.cpu_cs, figures.mem_kib, figures.count);
      }
#ifndef HOSTWALK_FIRST_RELEASE
      std::mt19937_64 random(time * kHosts + host);
      words.size() > 4 ? add_details(round[host], random) : add_stock_commands(round[host]);
      add_load_and_disks(round[host], random);
#endif
    }
    writer.write(round);
    while (writer.tidy({}, time)) {
    }
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
