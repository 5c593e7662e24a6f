#pragma once

#include "poller/snmp/client.hpp"

namespace hostwalk::collect {

/// Asks our agent whom the kernel has killed. `kills` is how many there were since the last poll, and
/// `kills_since_boot` is the host's count. The result is a phrase such as "probably java app.jar (PID 812,
/// user app, in app.service, 3.1 GiB)", or empty if the agent cannot tell.
snmp::Task<std::string> read_oom_victims(snmp::Client& client, std::int64_t kills,
                                         std::int64_t kills_since_boot);

}  // namespace hostwalk::collect
