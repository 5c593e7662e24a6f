#pragma once

#include "agent/linux/files.hpp"
#include "mibs/memory.hpp"

namespace hostwalk::agent {

struct HostMemory {
  Memory memory;
  MemoryDetail detail;
  Figure swap_free_kib;
  Figure slab_kib, slab_reclaimable_kib;
  Figure low_total_kib, low_free_kib, high_total_kib, high_free_kib;

  /// What snmpd calls cached: the page cache and reclaimable slab.
  Figure snmpd_cached_kib() const { return sum(memory.cached_kib, slab_reclaimable_kib.value_or(0)); }
};

/// A file or a line that is missing leaves only its own figures unknown.
HostMemory read_host_memory(const Root& proc, const Root& sys);

}  // namespace hostwalk::agent
