#pragma once

#include "agent/linux/cgroup.hpp"
#include "agent/linux/files.hpp"

namespace hostwalk::agent {

/// The name to show for a service: "nginx.service", "docker/web" or "pod/NAMESPACE/NAME". Where the runtime's
/// files under `var` cannot be read, a container or a pod goes by the start of its ID.
std::string read_service_name(const Root& var, const CgroupService& service);

}  // namespace hostwalk::agent
