#pragma once

#include "agent/snmp/handler.hpp"

namespace hostwalk::agent {

/// Has `handler` answer the GETNEXTs as they arrive, in each AgentX session that is opened from now on.
///
/// The library would pass each one through a pipe to an agent of its own within this process, and copy it
/// several times on the way. All other messages still go to the library. The handler must outlive the
/// sessions.
void answer_walks_directly(Handler& handler);

}  // namespace hostwalk::agent
