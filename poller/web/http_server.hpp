#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "poller/export/spool.hpp"

namespace hostwalk::web {

struct Request {
  std::string method, path, host;
  std::string query;          ///< as it was sent, without the '?'
  std::string secret;         ///< the bearer token, or the password of basic authentication
  std::string local_address;  ///< at which it arrived
  std::string client;  ///< its address; for IPv6, its /64 network, which one machine may have to itself
  std::string cookies;
  bool was_held = false;  ///< it had to wait for its turn
  std::chrono::steady_clock::time_point received;
  std::function<bool()> is_abandoned;  ///< the client has hung up, or the server is stopping
};

struct Response {
  unsigned status = 200;
  exports::Spool body;
  std::vector<std::pair<std::string, std::string>> headers;
};

/// What a server serves. It is called on several threads.
class Handler {
 public:
  virtual ~Handler() = default;
  /// How long the request must wait before it is answered.
  virtual std::chrono::milliseconds wait_for(const Request& request) = 0;
  virtual Response answer(const Request& request) const = 0;
};

/// HTTP on threads of its own, with limits on connections, sizes and times, so that no client can delay a
/// poll.
class HttpServer {
 public:
  /// `address` is numeric. The API and /metrics have threads of their own, so
  /// that long queries keep nobody else waiting. Throws an Error if it cannot listen.
  HttpServer(const std::string& address, std::uint16_t port, std::unique_ptr<Handler> handler);
  ~HttpServer();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hostwalk::web
