#pragma once

#include <mutex>
#include <unordered_map>

#include "poller/config/outputs.hpp"
#include "poller/web/http_server.hpp"

namespace hostwalk::web {

/// Who may use the site, and how fast passwords may be guessed.
///
/// After a few wrong passwords, an address must wait for its turns. A right password from there
/// waits for its turn too, or a quick answer would give it away; but it is let in. The token does not wait,
/// and neither does a browser that has been let in before, which is known by a cookie.
class Gate {
 public:
  explicit Gate(const config::ServeSettings& settings);

  bool admits(const Request& request) const;
  /// How long the request must wait before it is answered.
  std::chrono::milliseconds wait_for(const Request& request);

  /// For the header Set-Cookie, once a request has been let in by the password. Empty where none is needed.
  std::string cookie_for(const Request& request) const;

 private:
  bool has_cookie(const Request& request) const;

  std::optional<std::string> token_, password_;
  std::string cookie_;
  std::mutex mutex_;
  /// By address. Each wrong password moves it on by one turn, and an address waits while it is far ahead.
  std::unordered_map<std::string, std::chrono::steady_clock::time_point> paid_until_;
};

}  // namespace hostwalk::web
