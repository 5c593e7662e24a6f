#pragma once

#include <string>
#include <string_view>

/// What /proc/PID/cgroup says of the service that a process belongs to.
namespace hostwalk::agent {

/// The innermost systemd service or scope; empty if there is none.
std::string parse_unit(std::string_view cgroups);

struct CgroupService {
  /// "pod", or a container runtime such as "docker". Empty for a unit, and for any other cgroup.
  std::string_view runtime;
  /// The pod's UID, the container's ID, the unit's name, or else the cgroup's path. Empty in the root cgroup.
  std::string id;
  /// Its folder in the cgroup v2 tree, such as "/system.slice/nginx.service"; empty if it has none.
  std::string folder;
  std::string container_folder;  ///< in a pod, whose containers each have their own CPU limit
};

CgroupService parse_service(std::string_view cgroups);

}  // namespace hostwalk::agent
