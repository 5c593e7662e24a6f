#pragma once

#include "poller/config/outputs.hpp"
#include "poller/web/http_server.hpp"

namespace hostwalk::web {

/// Where to listen. Throws a UsageError if that is beyond loopback without a token, a password or `open`.
config::Address listen_address(const std::string& written, const config::ServeSettings& settings);

/// The routes, and who may use them. It only reads.
struct Site {
  std::vector<std::string> databases;
  config::ServeSettings settings;
  config::MetricsSettings metrics;
  /// From a poller: its own metrics, and why it is not well, if it is not.
  std::function<std::string()> own_metrics, trouble;
};

std::unique_ptr<Handler> handler_for(Site site);

}  // namespace hostwalk::web
