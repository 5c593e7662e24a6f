#pragma once

#include "agent/snmp/handler.hpp"

namespace hostwalk::agent {

/// Has `handler` answer the GETNEXTs of a newly opened AgentX session as they arrive.
///
/// The library would pass each one through a pipe to an agent of its own within this process, and copy it
/// several times on the way. All other messages still go to the library. The handler must outlive the
/// session.
void answer_walks_directly(netsnmp_session& session, Handler& handler);

}  // namespace hostwalk::agent
