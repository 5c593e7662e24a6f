#include "tests/support/sim_server.hpp"

#include <arpa/inet.h>
#include <netdb.h>
#include <poll.h>

#include <array>
#include <cstring>
#include <deque>
#include <random>
#include <utility>

#include "common/error.hpp"
#include "tests/support/sim_pdu.hpp"

namespace hostwalk::test {
namespace {

using Clock = std::chrono::steady_clock;
using Pdu = std::unique_ptr<netsnmp_pdu, decltype(&snmp_free_pdu)>;

Descriptor bound_socket(const char* address, int& port) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(address, "0", &hints, &found) != 0) throw Error("{} is not an address", address);
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  Descriptor socket_fd(socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int buffer_bytes = 16 << 20;
  if (setsockopt(socket_fd.get(), SOL_SOCKET, SO_RCVBUFFORCE, &buffer_bytes, sizeof buffer_bytes) != 0) {
    setsockopt(socket_fd.get(), SOL_SOCKET, SO_RCVBUF, &buffer_bytes, sizeof buffer_bytes);
  }
  if (std::string_view(address) == "0.0.0.0") {
    // Only the loopback device can reach it, and each packet tells which address it was for.
    const int on = 1;
    if (setsockopt(socket_fd.get(), SOL_SOCKET, SO_BINDTODEVICE, "lo", 3) != 0 ||
        setsockopt(socket_fd.get(), IPPROTO_IP, IP_PKTINFO, &on, sizeof on) != 0)
      throw Error("cannot bind to the loopback device: {}", errno_text(errno));
  }
  if (bind(socket_fd.get(), found->ai_addr, found->ai_addrlen) != 0)
    throw Error("cannot bind to {}: {}", address, errno_text(errno));
  getsockname(socket_fd.get(), found->ai_addr, &found->ai_addrlen);
  port = ntohs(reinterpret_cast<const sockaddr_in*>(found->ai_addr)->sin_port);
  return socket_fd;
}

void start_library() {
  [[maybe_unused]] static const bool started = [] {
    isolate_netsnmp([](int, std::string_view) {});
    init_snmp("simulated");
    usm_parse_create_usmUser(
        "createUser", fmt::format("{0} SHA-256 {1} AES {1}", SimServer::kUser, SimServer::kPassword).data());
    return true;
  }();
}

std::string packet_of(netsnmp_pdu& pdu) {
  std::size_t size = 4096;
  std::size_t length = 0;
  auto* buffer = static_cast<u_char*>(std::malloc(size));
  netsnmp_session session{};
  session.rcvMsgMaxSize = session.sndMsgMaxSize = 65'507;
  std::string packet;
  if (snmp_build(&buffer, &size, &length, &session, &pdu) == 0)
    packet.assign(buffer + size - length, buffer + size);
  std::free(buffer);
  return packet;
}

}  // namespace

SimServer::SimServer(Options options) : options_(std::move(options)) {
  start_library();
  socket_ = bound_socket(options_.ipv6 ? "::1" : options_.whole_loopback ? "0.0.0.0" : "127.0.0.1", port_);
  thread_ = std::thread([this] { run(); });
}

SimServer::~SimServer() {
  stopping_ = true;
  thread_.join();
}

std::string SimServer::address() const {
  return fmt::format("{}:{}", options_.ipv6 ? "[::1]" : "127.0.0.1", port_);
}

std::vector<long> SimServer::request_ids() const {
  const std::scoped_lock lock(mutex_);
  return request_ids_;
}

std::vector<std::string> SimServer::replies_to(std::string packet, std::string_view suffix) {
  const Pdu pdu(snmp_pdu_create(0), snmp_free_pdu);
  auto* const bytes = reinterpret_cast<u_char*>(packet.data());
  std::size_t length = packet.size();
  std::array<u_char, COMMUNITY_MAX_LEN> community{};
  std::size_t community_length = community.size();
  std::string selector;
  if (u_char* const at =
          snmp_comstr_parse(bytes, &length, community.data(), &community_length, &pdu->version)) {
    if (snmp_pdu_parse(pdu.get(), at, &length) != 0) return {};
    pdu->community =
        static_cast<u_char*>(netsnmp_memdup(community.data(), pdu->community_len = community_length));
    selector.assign(community.data(), community.data() + community_length);
  } else {
    netsnmp_session session{};
    session.isAuthoritative = SNMP_SESS_AUTHORITATIVE;
    session.sndMsgMaxSize = 65'507;
    length = packet.size();
    if (const int error = snmpv3_parse(pdu.get(), bytes, &length, nullptr, &session);
        error != SNMPERR_SUCCESS) {
      pdu->flags &= ~UCD_MSG_FLAG_EXPECT_RESPONSE;
      return snmpv3_make_report(pdu.get(), error) == SNMPERR_SUCCESS ? std::vector{packet_of(*pdu)}
                                                                     : std::vector<std::string>();
    }
    selector.assign(pdu->contextName, pdu->contextNameLen);
  }

  snmp::Request request{pdu->command == SNMP_MSG_GETBULK   ? snmp::Operation::get_bulk
                        : pdu->command == SNMP_MSG_GETNEXT ? snmp::Operation::get_next
                                                           : snmp::Operation::get,
                        {},
                        static_cast<std::size_t>(pdu->errstat),
                        static_cast<std::size_t>(pdu->errindex)};
  for (const auto* variable = pdu->variables; variable != nullptr; variable = variable->next_variable)
    request.names.emplace_back(variable->name, variable->name_length);
  const std::scoped_lock lock(mutex_);
  if (request_ids_.size() < 1000) request_ids_.push_back(pdu->reqid);
  const SimMib* const mib = options_.find(selector.append(suffix));
  const auto response =
      mib != nullptr ? respond(*mib, request, pdu->version == SNMP_VERSION_1, options_.quirks) : std::nullopt;
  if (!response) return {};
  turn_into_response(*pdu, *response);
  if (const auto& other = options_.reply_community) {
    std::free(std::exchange(pdu->community, reinterpret_cast<u_char*>(strdup(other->c_str()))));
    pdu->community_len = other->size();
  }
  std::string reply = packet_of(*pdu);
  if (!options_.noisy) return {std::move(reply)};

  std::string garbled = reply;
  std::fill(garbled.end() - 12, garbled.end(), '\xFF');
  pdu->community[0] ^= 1;
  turn_into_response(*pdu, {snmp::ErrorStatus::general, 1});
  return {reply.substr(0, reply.size() / 2), garbled, packet_of(*pdu), reply, reply};
}

void SimServer::run() {
  struct Outgoing {
    Clock::time_point due;
    std::string packet;
    sockaddr_storage to;
    /// What came with the request. Sent back with the reply, it makes that come from the address that was
    /// asked.
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(in_pktinfo))> control;
    msghdr header;

    msghdr* header_for(iovec& bytes) {
      header.msg_name = &to;
      header.msg_control = control.data();
      header.msg_iov = &bytes;
      header.msg_iovlen = 1;
      return &header;
    }
  };
  int other_port = 0;
  const Descriptor other = options_.noisy ? bound_socket("127.0.0.2", other_port) : Descriptor();
  std::deque<Outgoing> outgoing;
  std::mt19937 random(1);
  std::vector<char> buffer(65'536);
  while (!stopping_) {
    Outgoing reply{.header = {.msg_namelen = sizeof reply.to, .msg_controllen = sizeof reply.control}};
    iovec room{buffer.data(), buffer.size()};
    const ssize_t length = recvmsg(socket_.get(), reply.header_for(room), 0);
    if (length > 0 && !std::bernoulli_distribution(options_.loss)(random)) {
      ++requests_;
      reply.due = Clock::now() + options_.delay;
      std::string suffix;
      if (const cmsghdr* const about = CMSG_FIRSTHDR(&reply.header)) {
        in_pktinfo asked{};
        std::memcpy(&asked, CMSG_DATA(about), sizeof asked);
        std::array<char, INET_ADDRSTRLEN> text{};
        suffix = fmt::format("@{}", inet_ntop(AF_INET, &asked.ipi_addr, text.data(), text.size()));
      }
      const auto as_usual = [&](std::string request) { return replies_to(std::move(request), suffix); };
      std::string request(buffer.data(), length);
      for (std::string& packet : options_.intercept ? options_.intercept(std::move(request), suffix, as_usual)
                                                    : as_usual(std::move(request))) {
        outgoing.push_back(reply);
        outgoing.back().packet = std::move(packet);
      }
    }
    for (; !outgoing.empty() && outgoing.front().due <= Clock::now(); outgoing.pop_front()) {
      Outgoing& next = outgoing.front();
      iovec bytes{next.packet.data(), next.packet.size()};
      sendmsg((other ? other : socket_).get(), next.header_for(bytes), 0);
    }
    if (length >= 0) continue;
    // On loopback the sender pays for waking its receiver, which the poller of real hosts does not. So while
    // delayed replies keep this thread busy, it wakes by the clock, and requests wait a millisecond more.
    pollfd wanted{socket_.get(), POLLIN};
    outgoing.empty() ? poll(&wanted, 1, 50) : poll(nullptr, 0, 1);
  }
}

}  // namespace hostwalk::test
