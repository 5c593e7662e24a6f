#pragma once

#include "agent/snapshot/process.hpp"

namespace hostwalk::agent {

/// What cgroup v2 says of one service. A figure is unknown where its controller is off.
struct ServiceLimit {
  OptionalInt throttled_ns;   ///< since the reading before
  OptionalInt mem_limit_kib;  ///< also unknown if there is no limit
};

/// Reads the limits of services from /sys/fs/cgroup.
class ServiceLimits {
 public:
  explicit ServiceLimits(Root sys);

  /// For each service that has a process, by its name. Call commit_reading() before reading again.
  std::map<std::string, ServiceLimit> read(const Processes& processes);
  /// Makes the last reading the one that the next is measured from.
  void commit_reading() { throttled_usec_ = std::move(read_usec_); }

  /// How many processes of the cgroup the kernel has killed for lack of memory.
  OptionalInt read_oom_kills(const std::string& cgroup) const;

 private:
  std::string read_file_of(const std::string& cgroup, std::string_view name) const;

  Root sys_;
  std::string tree_;
  std::map<std::string, std::int64_t> throttled_usec_, read_usec_;  ///< by cgroup
};

}  // namespace hostwalk::agent
