#pragma once

#include "common/error.hpp"
#include "common/text.hpp"
#include "tests/support/sim_fleet.hpp"
#include "tests/support/sim_server.hpp"

namespace hostwalk::bench {

/// Any number of hosts behind one port. A host's community, or its SNMPv3 context, is its number.
class SimulatedFleet {
 public:
  /// A `rough` fleet has 20 ms of delay and 1% loss, and every tenth host is dead.
  explicit SimulatedFleet(bool rough = false, bool churn = false)
      : mib_(churn),
        server({.find = [this, rough](std::string_view selector) -> const test::SimMib* {
                  const auto host = parse_number<std::size_t>(selector);
                  if (!host || (rough && is_dead(*host))) return nullptr;
                  mib_.become(*host);
                  return &mib_;
                },
                .delay = std::chrono::milliseconds(rough ? 20 : 0),
                .loss = rough ? 0.01 : 0}) {}

  static bool is_dead(std::size_t host) { return host % 10 == 9; }

  /// The hosts are called by their numbers.
  std::string host_list(std::size_t hosts, std::string_view selector_key = "community") const {
    std::string list;
    for (std::size_t host = 0; host < hosts; ++host)
      list += fmt::format("{0} name={1} {2}={1}\n", server.address(), host, selector_key);
    return list;
  }

 private:
  test::FleetMib mib_;

 public:
  test::SimServer server;
};

}  // namespace hostwalk::bench
