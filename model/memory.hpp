#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "common/optional_int.hpp"
#include "mibs/oid.hpp"

namespace hostwalk {

/// How the headline figure was found. The numbers are stored and served.
enum class MemoryRule { available = 1, classic = 2, ram_row = 3 };
std::string_view to_text(MemoryRule rule);

/// A host's memory at one moment.
struct Memory {
  OptionalInt total_kib, free_kib, buffers_kib, cached_kib, shared_kib, available_kib, swap_total_kib,
      swap_used_kib;
  OptionalInt arc_reclaimable_kib;  ///< the ZFS ARC above its floor

  // The headline, from settle().
  OptionalInt used_kib;
  std::optional<MemoryRule> rule;

  bool operator==(const Memory&) const = default;
};

struct MemoryContext {
  bool shared_hides_in_cached = false;  ///< as on Linux
  OptionalInt ram_row_used_kib;         ///< of hrStorage's RAM row
};

/// Drops the impossible figures, then finds the headline by the best rule that the rest allow.
Memory settle(Memory raw, const MemoryContext& context);

std::optional<double> used_percent(const Memory& memory);
/// 0 on a host without swap.
std::optional<double> swap_used_percent(const Memory& memory);

/// The figures of the old `free` ("-/+ buffers/cache") and of Broadcom's CDM probe.
struct ClassicMemory {
  OptionalInt used_kib, combined_total_kib, combined_used_kib;
  std::optional<double> used_percent, combined_used_percent;
};
ClassicMemory classic(const Memory& memory, bool buffers_used);

/// Where the memory is. No page is in two pools. A pool's place in this list, from 1, is its index in
/// HOSTWALK-MIB, so new ones go at the end.
enum class Pool {
  free,
  anonymous,
  page_cache,
  shared,
  buffers,
  swap_cache,
  slab_reclaimable,
  slab_unreclaimable,
  kernel_reclaimable,
  kernel_stacks,
  page_tables,
  vmalloc,
  per_cpu,
  huge_pages,
  zswap,
  zfs_arc
};
inline constexpr auto kPoolNames = std::to_array<std::string_view>(
    {"free", "anonymous", "page-cache", "shared", "buffers", "swap-cache", "slab-reclaimable",
     "slab-unreclaimable", "kernel-reclaimable", "kernel-stacks", "page-tables", "vmalloc", "per-cpu",
     "huge-pages", "zswap", "zfs-arc"});
using Pools = std::array<OptionalInt, kPoolNames.size()>;

/// What makes the pools add up to the total. It may be negative.
OptionalInt unaccounted_kib(OptionalInt total_kib, const Pools& pools);

/// Signs of a shortage. The counters run from boot.
struct MemoryActivity {
  OptionalInt page_in_kib, page_out_kib, swap_in_kib, swap_out_kib, major_faults, oom_kills;
  /// The share of the last minute in which some, or all, tasks waited for memory, in 1/100 percent.
  OptionalInt pressure_some, pressure_full;
  /// Since the poll before.
  OptionalInt swap_in_kib_per_second, swap_out_kib_per_second, new_oom_kills;

  bool operator==(const MemoryActivity&) const = default;
};

struct NumaNode {
  std::int64_t node = 0;
  OptionalInt total_kib, free_kib;

  bool operator==(const NumaNode&) const = default;
};

/// What only our agent can tell.
struct MemoryDetail {
  Pools pools;
  MemoryActivity activity;
  std::vector<NumaNode> nodes;

  bool operator==(const MemoryDetail&) const = default;
};

}  // namespace hostwalk
