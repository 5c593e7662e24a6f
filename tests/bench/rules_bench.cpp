#include "common/error.hpp"
#include "tests/bench/bench.hpp"
#include "tests/support/programs.hpp"
#include "tests/support/sim_large_fleet.hpp"

namespace hostwalk::bench {
namespace {

using namespace test;

/// Half are on a name and half on a glob. Those on the first names match processes of every host.
std::string rules_of(std::string_view kind, int count) {
  std::string config;
  for (int rule = 0; rule < count; ++rule) {
    config += fmt::format("[[{}]]\nname = 'rule {}'\nprocess = '{}{}'\n", kind, rule,
                          rule % 2 == 0 ? "" : "*", FleetMib::process_name(rule));
    if (kind == "watch") config += "metric = 'cpu'\nrange = '90'\n";
  }
  return config;
}

double cpu_to_poll(const std::string& hosts, const std::string& config, int rounds) {
  const Hostwalk hostwalk;
  const Outcome outcome = hostwalk({"poll", "--hosts", "-", "--count", std::to_string(rounds), "--interval",
                                    "1s", "--config", hostwalk.dir.write("config", config)},
                                   hosts);
  if (outcome.status != 0) throw Error("{}", outcome.err);
  return outcome.cpu_seconds;
}

}  // namespace

void rules() {
  heading("Many watches and groups: CPU for five rounds of 1,000 hosts (medians of three)");
  const LargeFleet fleet({}, 0);
  const auto cost = [&](std::size_t hosts, const std::string& config, int rounds) {
    const std::string list = fleet.host_list(hosts);
    return median({cpu_to_poll(list, config, rounds), cpu_to_poll(list, config, rounds),
                   cpu_to_poll(list, config, rounds)});
  };
  const double without = cost(1000, "", 5);
  figure("with none", without, "s");
  for (const std::string_view kind : {"watch", "group"}) {
    at_most(fmt::format("with 1,000 [[{}]] tables, as a multiple of that", kind),
            cost(1000, rules_of(kind, 1000), 5) / without, 2);
    at_most("  one poll with 10,000 of them, as a multiple of one with 1,000",
            cost(1, rules_of(kind, 10'000), 1) / cost(1, rules_of(kind, 1000), 1), 10);
  }
}

}  // namespace hostwalk::bench
