#pragma once

#include <span>

#include "poller/web/http_server.hpp"

namespace hostwalk::web {

/// /api/v1/COMMAND: a query command, with its options as parameters. A failure is `{"error": "..."}`.
Response answer_query(std::span<const std::string> databases, const Request& request);

}  // namespace hostwalk::web
