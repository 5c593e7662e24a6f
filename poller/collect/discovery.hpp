#pragma once

#include <set>

#include "poller/snmp/session.hpp"

/// Finding the SNMP agents at a list of addresses.
namespace hostwalk::collect {

struct Search {
  std::vector<std::string> addresses;
  std::uint16_t port = 161;
  std::vector<snmp::Credentials> credentials;  ///< in the order in which they are tried
  std::chrono::milliseconds timeout{};
  int tries = 1;
  std::int64_t requests_per_second = 1;
  std::function<void(std::size_t asked, std::size_t found)> progress;
};

struct Sighting {
  enum class Processes { shown, hidden, unknown };

  std::string address;
  std::optional<std::size_t> credential;  ///< the one that works; none if the agent refuses them all
  std::string system_name;
  std::set<std::string> own_addresses;  ///< by its own address table
  Processes processes = Processes::unknown;
};

/// In the order of the addresses.
std::vector<Sighting> discover(const Search& search);

}  // namespace hostwalk::collect
