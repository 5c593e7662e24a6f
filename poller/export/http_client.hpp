#pragma once

#include <atomic>
#include <memory>

#include "poller/config/outputs.hpp"

namespace hostwalk::exports {

/// POSTs to one URL, over a connection that is kept. It follows no redirect.
class HttpClient {
 public:
  HttpClient(const config::HttpTarget& target, const std::vector<std::string>& headers);
  ~HttpClient();

  struct Refusal {
    long status = 0;
    std::string text;  ///< "HTTP status 400: " and the start of the reply, with secrets masked
  };

  /// Throws an Error where trying again may help: no answer, 3xx, 429 or 5xx. Returns any other 4xx.
  std::optional<Refusal> post(const std::string& body, const std::atomic<bool>& cancelled);

  const std::string& origin() const { return origin_; }

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
  config::HttpTarget target_;
  std::string origin_;
};

}  // namespace hostwalk::exports
