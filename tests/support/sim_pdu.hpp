#pragma once

#include "common/netsnmp.hpp"
#include "tests/support/sim_agent.hpp"

namespace hostwalk::test {

/// Turns a request into its response. One with an error keeps the request's names.
void turn_into_response(netsnmp_pdu& pdu, const SimResponse& response);

}  // namespace hostwalk::test
