#pragma once

#include "agent/snmp/handler.hpp"

/// Net-SNMP's agent library, as both modes run it.
namespace hostwalk::agent {

inline constexpr const char* kApplication = "hostwalk-agent";

/// Call before init_agent().
void prepare_library(bool as_subagent);

/// From init_snmp() to the closing of the library's sessions. In a subagent, the Handler must outlive this.
class RunningLibrary {
 public:
  /// Throws a UsageError for a wrong line in the library's configuration.
  RunningLibrary();
  RunningLibrary(const RunningLibrary&) = delete;
  ~RunningLibrary() { snmp_shutdown(kApplication); }
};

/// Answers requests until SIGINT or SIGTERM, and calls `each_second` between them.
void serve(Snapshots& snapshots, Handler& handler, const std::function<void()>& each_second);

}  // namespace hostwalk::agent
