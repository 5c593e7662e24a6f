#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace hostwalk::web {

struct Request {
  std::string method, path, host;
  std::string query;          ///< as it was sent, without the '?'
  std::string secret;         ///< the bearer token, or the password of basic authentication
  std::string local_address;  ///< at which it arrived
  std::chrono::steady_clock::time_point received;
  std::function<bool()> is_abandoned;  ///< the client has hung up, or the server is stopping
};

struct Response {
  unsigned status = 200;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

/// HTTP on threads of its own, with limits on connections, sizes and times, so that no client can delay a
/// poll.
class HttpServer {
 public:
  /// `address` is numeric. `handle` is called on several threads; the API and /metrics have their own, so
  /// that long queries keep nobody else waiting. Throws an Error if it cannot listen.
  HttpServer(const std::string& address, std::uint16_t port, std::function<Response(const Request&)> handle);
  ~HttpServer();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hostwalk::web
