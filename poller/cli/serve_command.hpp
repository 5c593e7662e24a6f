#pragma once

#include "poller/config/settings.hpp"

namespace hostwalk::cli {

/// Serves the databases until SIGINT or SIGTERM.
int run_serve(std::vector<std::string> databases, const std::optional<std::string>& listen,
              const config::Outputs& outputs);

}  // namespace hostwalk::cli
