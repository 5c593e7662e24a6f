#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hostwalk::config {

struct Address {
  std::string host;  ///< a name, or an IPv4 or IPv6 address without brackets
  std::optional<std::uint16_t> port;
};

/// `NAME`, `IPV4` or `[IPV6]`, each with an optional `:PORT`, or a bare `IPV6`; `udp:` may stand before it,
/// as for Net-SNMP's tools. Throws a UsageError that starts with `where`.
Address parse_address(std::string_view text, std::string_view where);

std::uint16_t parse_port(std::string_view text, std::string_view where);

bool is_ip_address(std::string_view text);

/// "host:port", or "[host]:port" for IPv6.
std::string with_port(std::string_view host, std::uint16_t port);

}  // namespace hostwalk::config
