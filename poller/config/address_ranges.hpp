#pragma once

#include <span>
#include <string>
#include <vector>

namespace hostwalk::config {

inline constexpr std::size_t kMostAddresses = 65'536;

/// The numeric addresses in CIDR blocks and single addresses, each once and in rising order. An IPv4 block
/// leaves out its network and broadcast address. Throws a UsageError for more than kMostAddresses.
std::vector<std::string> addresses_in(std::span<const std::string> ranges);

}  // namespace hostwalk::config
