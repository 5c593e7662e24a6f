#include "poller/config/address.hpp"

#include <arpa/inet.h>

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk::config {
namespace {

bool parses_as(int family, std::string_view text) {
  in6_addr bytes{};
  // An IPv6 address may name its interface.
  const std::string plain(family == AF_INET6 ? text.substr(0, text.find('%')) : text);
  return inet_pton(family, plain.c_str(), &bytes) == 1;
}

void check_name(std::string_view name, std::string_view where) {
  constexpr std::size_t kLongestName = 253;
  if (name.empty()) throw UsageError("{}: the host's address is missing", where);
  if (name.size() > kLongestName)
    throw UsageError("{}: a host name has at most {} characters", where, kLongestName);
  const auto allowed = [](char c) {
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || contains("._-", {&c, 1});
  };
  if (const auto* const bad = std::ranges::find_if_not(name, allowed); bad != name.end()) {
    // Not the rest: it may be a community.
    if (*bad == '@')
      throw UsageError("{}: an address has no '@'; give a community as community=, or with -c", where);
    const std::string_view start = name.substr(0, bad - name.begin() + 1);
    const bool looks_like_csv = contains(",;", {bad, 1});
    throw UsageError(
        "{}: '{}...' is not a host name or address{}", where, printable(start),
        looks_like_csv ? "; a CSV file needs a header with a host, hostname, address or ip column" : "");
  }
  if (name.find_first_not_of("0123456789.") == std::string_view::npos && !parses_as(AF_INET, name)) {
    throw UsageError("{}: '{}' is not an IPv4 address (four numbers up to 255, without leading zeros)", where,
                     name);
  }
  if (name.front() == '-' || name.front() == '.' || contains(name, ".."))
    throw UsageError("{}: '{}' is not a host name", where, name);
}

}  // namespace

bool is_ip_address(std::string_view text) { return parses_as(AF_INET, text) || parses_as(AF_INET6, text); }

std::uint16_t parse_port(std::string_view text, std::string_view where) {
  // A spreadsheet may give a number decimals.
  const std::size_t point = text.find_first_of(".,");
  const bool whole = point != std::string_view::npos && text.size() - point <= 3 &&
                     text.find_first_not_of('0', point + 1) == std::string_view::npos;
  const auto port = parse_number<std::uint16_t>(whole ? text.substr(0, point) : text);
  // Only digits are quoted: in a row whose cells have slipped, it may be a community.
  if (text.empty() || text.find_first_not_of("0123456789.,-") != std::string_view::npos)
    throw UsageError("{}: the port is not a number", where);
  if (!port || *port == 0) throw UsageError("{}: the port '{}' is not a number from 1 to 65535", where, text);
  return *port;
}

Address parse_address(std::string_view text, std::string_view where) {
  for (const std::string_view transport : {"udp:", "udp6:"}) {
    if (lower(text).starts_with(transport)) text.remove_prefix(transport.size());
  }
  if (parses_as(AF_INET6, text)) return {std::string(text)};

  std::string_view host = text.substr(0, text.find(':'));
  std::string_view rest = text.substr(host.size());
  if (text.starts_with('[')) {
    const std::size_t close = text.find(']');
    host = text.substr(1, close - 1);
    if (close == std::string_view::npos || !parses_as(AF_INET6, host))
      throw UsageError("{}: what is in brackets is not an IPv6 address", where);
    rest = text.substr(close + 1);
  } else {
    check_name(host, where);
  }
  if (rest.empty()) return {std::string(host)};
  if (!rest.starts_with(':') || contains(rest.substr(1), ":")) {
    throw UsageError("{}: the address is not HOST, HOST:PORT or [IPV6]:PORT; only UDP is supported", where);
  }
  return {std::string(host), parse_port(rest.substr(1), where)};
}

std::string with_port(std::string_view host, std::uint16_t port) {
  return contains(host, ":") ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

}  // namespace hostwalk::config
