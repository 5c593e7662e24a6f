#pragma once

#include "agent/linux/files.hpp"

namespace hostwalk::agent {

/// One cache of the kernel's allocator, or the sum of all.
struct SlabCache {
  std::string name;
  std::int64_t pages_used = 0;
  /// The pages of empty slabs. SLUB, the allocator of today's kernels, reports every slab as in use, so
  /// there this is unknown.
  OptionalInt pages_free;
  std::int64_t objects_used = 0, objects_free = 0;
  std::int64_t bytes_used = 0, bytes_free = 0;
  /// What the cache takes beyond its objects. In the sum, all that meminfo's Slab has beyond them.
  OptionalInt overhead_bytes;

  std::optional<double> used_percent() const { return percent(bytes_used, bytes_used + bytes_free); }
};

struct Slabs {
  std::optional<SlabCache> total;  ///< nothing if slabinfo, which is for root only, cannot be read
  std::vector<SlabCache> caches;   ///< the largest first
};

Slabs read_slabs(const Root& proc);

}  // namespace hostwalk::agent
