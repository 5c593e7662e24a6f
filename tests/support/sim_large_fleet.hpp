#pragma once

#include <unordered_map>

#include "tests/support/sim_fleet.hpp"
#include "tests/support/sim_server.hpp"

namespace hostwalk::test {

/// Up to a million SNMPv2c hosts of FleetMib, each at a loopback address of its own. Hosts get the same
/// requests, so each reply is encoded once and then only filled in. That leaves most of a small machine to
/// the poller.
class LargeFleet {
 public:
  LargeFleet(std::chrono::milliseconds delay, double loss);

  /// The hosts are called by their numbers.
  std::string host_list(std::size_t hosts) const;

 private:
  /// An encoded reply, and where the figures go that differ between hosts.
  struct Template {
    std::string packet;
    std::vector<std::size_t> placeholders;
  };

  std::vector<std::string> answer(std::string request, std::string_view address,
                                  const SimServer::Answer& as_usual);

  FleetMib mib_;
  std::unordered_map<std::string, Template> replies_;  ///< by their requests, both with the same ID
  SimServer server_;
};

}  // namespace hostwalk::test
