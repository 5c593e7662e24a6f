#pragma once

#include <span>

#include "poller/query/fleet.hpp"
#include "poller/web/http_server.hpp"

namespace hostwalk::web {

/// Ends a query that is too large, takes too long, or that nobody waits for.
query::Allowance allowance_for(const Request& request, std::string_view mend);

/// /api/v1/COMMAND: a query command, with its options as parameters. A failure is `{"error": "..."}`.
Response answer_query(std::span<const std::string> databases, const Request& request);

}  // namespace hostwalk::web
