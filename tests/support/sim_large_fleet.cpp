#include "tests/support/sim_large_fleet.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <array>

namespace hostwalk::test {
namespace {

constexpr std::uint32_t kFirstAddress = 0x7F'10'00'00;  // 127.16.0.0
constexpr std::string_view kCommunity = "public";
constexpr std::size_t kIdBytes = 4;

/// The place of the request ID's value. After the community come the PDU's type and length, and the ID's.
std::size_t place_of_id(std::string_view packet) {
  const std::size_t length_at = packet.find(kCommunity) + kCommunity.size() + 1;
  const auto first = static_cast<unsigned char>(packet.at(length_at));
  return length_at + 1 + (first < 0x80 ? 0 : first & 0x7F) + 2;
}

std::vector<std::size_t> places_of_placeholders(std::string_view packet) {
  constexpr std::array<char, 3> kLengthAndMark{4, FleetMib::kPlaceholder >> 8, FleetMib::kPlaceholder & 255};
  const std::string_view mark(kLengthAndMark.data(), kLengthAndMark.size());
  std::vector<std::size_t> places;
  for (std::size_t at = 0; (at = packet.find(mark, at)) != std::string_view::npos;) places.push_back(++at);
  return places;
}

}  // namespace

LargeFleet::LargeFleet(std::chrono::milliseconds delay, double loss)
    : server_({.find = [this](std::string_view) { return &mib_; },
               .delay = delay,
               .loss = loss,
               .whole_loopback = true,
               .intercept = std::bind_front(&LargeFleet::answer, this)}) {}

std::string LargeFleet::host_list(std::size_t hosts) const {
  std::string list;
  for (std::size_t host = 0; host < hosts; ++host) {
    const std::size_t address = kFirstAddress + host;
    list += fmt::format("127.{}.{}.{}:{} name={}\n", address >> 16 & 255, address >> 8 & 255, address & 255,
                        server_.port(), host);
  }
  return list;
}

std::vector<std::string> LargeFleet::answer(std::string request, std::string_view address,
                                            const SimServer::Answer& as_usual) {
  mib_.become(ntohl(inet_addr(std::string(address.substr(1)).c_str())) - kFirstAddress);
  const std::size_t id_at = place_of_id(request);
  if (request.at(id_at - 1) != kIdBytes) return as_usual(std::move(request));

  const std::string id = request.substr(id_at, kIdBytes);
  request.replace(id_at, kIdBytes, kIdBytes, '\1');
  const auto [entry, is_new] = replies_.try_emplace(request);
  Template& known = entry->second;
  if (is_new) {
    mib_.use_placeholders(true);
    known.packet = as_usual(request).at(0);
    mib_.use_placeholders(false);
    known.placeholders = places_of_placeholders(known.packet);
  }
  std::string reply = known.packet;
  for (const std::size_t at : known.placeholders) {
    const std::int64_t figure = mib_.figure_for(reply[at + 2], static_cast<unsigned char>(reply[at + 3]));
    for (std::size_t byte = 0; byte < 4; ++byte)
      reply[at + byte] = static_cast<char>(figure >> (24 - 8 * byte));
  }
  reply.replace(place_of_id(reply), kIdBytes, id);
  return {std::move(reply)};
}

}  // namespace hostwalk::test
