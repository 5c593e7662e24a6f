#pragma once

#include <atomic>
#include <boost/asio/io_context.hpp>

#include "poller/snmp/channel.hpp"
#include "poller/snmp/credentials.hpp"
#include "poller/snmp/pause_watch.hpp"
#include "poller/snmp/resolver.hpp"

namespace hostwalk::snmp {

class Transport;

/// What all sessions share. It must go before its io_context does.
struct Network {
  explicit Network(boost::asio::io_context& context, Resolver::LookUp look_up = look_up_host);

  /// As io.run(), but it wakes up less often while many requests are open.
  void run() const;

  boost::asio::io_context& io;
  std::shared_ptr<Transport> transport;
  Resolver resolver;
  PauseWatch pauses;
  std::atomic<std::int64_t> timeouts = 0;  ///< requests that were never answered
};

/// The real way to an agent.
class Session : public Channel {
 public:
  /// After a poll that went unanswered: the name may have a new address, or the address a new machine.
  virtual void start_afresh() = 0;
  /// After a reload, in which the same credentials may have moved to other settings.
  virtual void set_origin(Origin origin) = 0;
};

std::shared_ptr<Session> open_session(Network& network, std::string host, std::uint16_t port,
                                      Credentials credentials, std::chrono::milliseconds timeout);

}  // namespace hostwalk::snmp
