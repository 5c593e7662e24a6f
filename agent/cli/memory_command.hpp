#pragma once

#include "agent/settings.hpp"
#include "common/report.hpp"

namespace hostwalk::agent {

struct MemoryOptions {
  bool buffers_used = false, pools = false, numa = false, slabs = false;
};

/// `hostwalk-agent memory`: this host's memory, without SNMP.
Report local_memory_report(const Settings& settings, const MemoryOptions& options, Format format);

}  // namespace hostwalk::agent
