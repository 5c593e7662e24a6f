#include "poller/config/address_ranges.hpp"

#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v4.hpp>
#include <boost/asio/ip/network_v6.hpp>
#include <set>

#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk::config {

namespace ip = boost::asio::ip;

std::vector<std::string> addresses_in(std::span<const std::string> ranges) {
  constexpr int kMostHostBits = 16;
  std::set<ip::address> found;
  for (const std::string& written : ranges) {
    const std::string_view range = trim(written);
    const std::size_t slash = std::min(range.find('/'), range.size());
    boost::system::error_code error;
    const ip::address first = ip::make_address(range.substr(0, slash), error);
    const std::uint8_t bits = first.is_v4() ? 32 : 128;
    const std::uint8_t prefix =
        slash == range.size() ? bits : parse_number<std::uint8_t>(range.substr(slash + 1)).value_or(255);
    if (error || prefix > bits)
      throw UsageError("'{}' is not an address or a CIDR block, such as 192.0.2.0/24", written);
    if (bits - prefix > kMostHostBits)
      throw UsageError("{} has more than {} addresses; ask for a /{} at a time", written, kMostAddresses,
                       bits - kMostHostBits);
    const auto add = [&](const ip::address& address) {
      if (address.is_multicast() || address.is_unspecified() || address == ip::address_v4::broadcast())
        throw UsageError("{} is not a range of hosts' addresses", written);
      found.insert(address);
    };
    if (prefix == bits) {
      add(first);
    } else if (first.is_v6()) {
      for (const ip::address_v6& address : ip::network_v6(first.to_v6(), prefix).hosts()) add(address);
    } else if (const ip::network_v4 block(first.to_v4(), prefix); prefix == bits - 1) {
      for (const ip::address_v4& address : {block.network(), block.broadcast()}) add(address);  // RFC 3021
    } else {
      for (const ip::address_v4& address : block.hosts()) add(address);
    }
    if (found.size() > kMostAddresses)
      throw UsageError("the ranges have more than {} addresses; ask for fewer at a time", kMostAddresses);
  }
  std::vector<std::string> addresses;
  addresses.reserve(found.size());
  for (const ip::address& address : found) addresses.push_back(address.to_string());
  return addresses;
}

}  // namespace hostwalk::config
