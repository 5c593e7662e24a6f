#pragma once

#include "agent/linux/files.hpp"
#include "model/memory.hpp"

namespace hostwalk::agent {

struct HostMemory {
  Memory memory;
  MemoryDetail detail;
  OptionalInt swap_free_kib;
  OptionalInt slab_kib, slab_reclaimable_kib;
  OptionalInt low_total_kib, low_free_kib, high_total_kib, high_free_kib;

  /// What snmpd calls cached: the page cache and reclaimable slab.
  OptionalInt snmpd_cached_kib() const {
    return add_if_known(memory.cached_kib, slab_reclaimable_kib.value_or(0));
  }
};

/// A file or a line that is missing leaves only its own figures unknown.
HostMemory read_host_memory(const Root& proc, const Root& sys);

}  // namespace hostwalk::agent
