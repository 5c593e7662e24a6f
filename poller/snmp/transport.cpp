#include "poller/snmp/transport.hpp"

#include <sys/random.h>

#include <cerrno>

#include "common/error.hpp"

namespace hostwalk::snmp {

namespace asio = boost::asio;
using boost::system::error_code;

Transport::Ticket::Ticket(Transport& transport, std::function<void(Bytes)> receive)
    : transport_(transport), id_(transport.random_id()) {
  transport.receivers_.emplace(id_, std::move(receive));
}

std::int32_t Transport::random_id() {
  while (true) {
    if (random_.empty()) {
      random_.resize(64);  // up to 256 bytes always come in full
      if (getrandom(random_.data(), random_.size() * sizeof(std::int32_t), 0) < 0)
        throw Error("getrandom: {}", errno_text(errno));
    }
    const std::int32_t id = random_.back() & INT32_MAX;
    random_.pop_back();
    if (id != 0 && !receivers_.contains(id)) return id;
  }
}

error_code Transport::send(const Packet& packet, const Endpoint& to) {
  // Packets for a neighbour that does not answer ARP can fill one socket's buffer, so the others get a turn.
  for (std::size_t attempt = 0; attempt < kSocketsPerFamily; ++attempt) {
    auto& slot = sockets_[to.address().is_v6() ? 1 : 0][turn_++ % kSocketsPerFamily];
    error_code error = slot ? error_code() : open(slot, to);
    if (!error) slot->socket.send_to(asio::buffer(packet), to, 0, error);
    if (error != asio::error::would_block && error != asio::error::no_buffer_space) return error;
  }
  return {};
}

bool Transport::has_backlog() const {
  return std::ranges::any_of(sockets_, [this](const auto& family) {
    error_code ignored;
    const auto& slot = family[turn_ % kSocketsPerFamily];
    return slot && slot->socket.available(ignored) > 0;
  });
}

error_code Transport::open(std::unique_ptr<Socket>& slot, const Endpoint& to) {
  try {
    asio::ip::udp::socket socket(executor_, to.protocol());
    constexpr int kBufferBytes = 4 << 20;  // or as much as net.core.rmem_max and wmem_max allow
    socket.set_option(asio::socket_base::receive_buffer_size(kBufferBytes));
    socket.set_option(asio::socket_base::send_buffer_size(kBufferBytes));
    socket.non_blocking(true);
    slot = std::make_unique<Socket>(Socket{std::move(socket), {}});
  } catch (const boost::system::system_error& error) {
    return error.code();
  }
  receive(*slot);
  return {};
}

void Transport::receive(Socket& socket) {
  socket.socket.async_receive(asio::buffer(socket.buffer), [self = shared_from_this(), &socket](
                                                               error_code error, std::size_t length) {
    if (error == asio::error::operation_aborted) return;
    const Bytes packet(socket.buffer.data(), length);
    if (const auto id = error ? std::nullopt : reply_id(packet)) {
      if (const auto found = self->receivers_.find(*id); found != self->receivers_.end())
        found->second(packet);
    }
    self->receive(socket);
  });
}

}  // namespace hostwalk::snmp
