#pragma once

#include <array>
#include <boost/asio/ip/udp.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>

#include "poller/snmp/codec.hpp"

namespace hostwalk::snmp {

using Endpoint = boost::asio::ip::udp::endpoint;

/// A few UDP sockets that all hosts share. A reply finds its request by ID alone, since a host with several
/// addresses may answer from any of them.
class Transport : public std::enable_shared_from_this<Transport> {
 public:
  explicit Transport(boost::asio::any_io_executor executor) : executor_(std::move(executor)) {}

  /// An unpredictable request ID. While it lives, each packet that bears it goes to `receive`.
  class Ticket {
   public:
    Ticket(Transport& transport, std::function<void(Bytes)> receive);
    Ticket(const Ticket&) = delete;
    ~Ticket() { transport_.receivers_.erase(id_); }

    std::int32_t id() const { return id_; }

   private:
    Transport& transport_;
    std::int32_t id_;
  };

  /// A full send buffer counts as a lost packet, not as an error.
  boost::system::error_code send(const Packet& packet, const Endpoint& to);

  /// Whether replies are waiting to be read. It looks at only one socket, as they all fill alike.
  bool has_backlog() const;

  std::size_t open_requests() const { return receivers_.size(); }

 private:
  // Each has a receive buffer of its own, which the system keeps small.
  static constexpr std::size_t kSocketsPerFamily = 8;

  struct Socket {
    boost::asio::ip::udp::socket socket;
    std::array<unsigned char, 65'536> buffer;
  };

  std::int32_t random_id();
  boost::system::error_code open(std::unique_ptr<Socket>& slot, const Endpoint& to);
  void receive(Socket& socket);

  boost::asio::any_io_executor executor_;
  std::array<std::array<std::unique_ptr<Socket>, kSocketsPerFamily>, 2> sockets_;
  std::size_t turn_ = 0;
  boost::unordered_flat_map<std::int32_t, std::function<void(Bytes)>> receivers_;
  std::vector<std::int32_t> random_;
};

}  // namespace hostwalk::snmp
