#include "agent/linux/meminfo.hpp"

#include <cmath>

#include "agent/linux/system.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "model/zfs_arc.hpp"

namespace hostwalk::agent {
namespace {

OptionalInt times(OptionalInt figure, OptionalInt factor) {
  return figure && factor && *figure >> 40 == 0 && *factor >> 22 == 0 ? OptionalInt(*figure * *factor)
                                                                      : std::nullopt;
}

OptionalInt bytes_to_kib(OptionalInt bytes) { return bytes ? OptionalInt(*bytes / 1024) : std::nullopt; }

/// The swap cache less what is also mapped or shared, and so in another pool.
OptionalInt unmapped_swap_cache(const KeyedFigures& info) {
  const OptionalInt swap_backed = add_if_known(info["Active(anon)"], info["Inactive(anon)"]);
  const OptionalInt unmapped = subtract_if_known(swap_backed, add_if_known(info["AnonPages"], info["Shmem"]));
  return unmapped ? std::min(unmapped, info["SwapCached"]) : info["SwapCached"];
}

Pools pools_from(const KeyedFigures& info, const ArcStats& arc) {
  Pools pools;
  const auto set = [&](Pool pool, OptionalInt kib) { pools.at(static_cast<std::size_t>(pool)) = kib; };
  set(Pool::free, info["MemFree"]);
  set(Pool::anonymous, info["AnonPages"]);
  set(Pool::page_cache, subtract_if_known(info["Cached"], info["Shmem"].value_or(0)));
  set(Pool::shared, info["Shmem"]);
  set(Pool::buffers, info["Buffers"]);
  set(Pool::swap_cache, unmapped_swap_cache(info));
  set(Pool::slab_reclaimable, info["SReclaimable"]);
  set(Pool::slab_unreclaimable, info["SUnreclaim"]);
  set(Pool::kernel_reclaimable, subtract_if_known(info["KReclaimable"], info["SReclaimable"]));
  set(Pool::kernel_stacks, info["KernelStack"]);
  set(Pool::page_tables, add_if_known(info["PageTables"], info["SecPageTables"].value_or(0)));
  // Before the kernels that have KReclaimable, VmallocUsed was address space or 0. Now it is pages, and holds
  // the stacks.
  if (info["KReclaimable"])
    set(Pool::vmalloc, subtract_if_known(info["VmallocUsed"], info["KernelStack"].value_or(0)));
  set(Pool::per_cpu, info["Percpu"]);
  set(Pool::huge_pages,
      info["Hugetlb"] ? info["Hugetlb"] : times(info["HugePages_Total"], info["Hugepagesize"]));
  set(Pool::zswap, info["Zswap"]);
  OptionalInt arc_in_slab = 0;
  for (const OptionalInt& part : {arc.hdr_size, arc.dbuf_size, arc.dnode_size, arc.bonus_size})
    add_known(arc_in_slab, part);
  set(Pool::zfs_arc, bytes_to_kib(subtract_if_known(arc.size, arc_in_slab)));
  return pools;
}

MemoryActivity read_activity(const Root& proc) {
  const KeyedFigures counters(proc.read_expected("vmstat", "paging counters").value_or(""));
  const std::string stalls = proc.read_expected("pressure/memory", "memory pressure").value_or("");
  return {.page_in_kib = counters["pgpgin"],
          .page_out_kib = counters["pgpgout"],
          .swap_in_kib = times(counters["pswpin"], page_kib()),
          .swap_out_kib = times(counters["pswpout"], page_kib()),
          .major_faults = counters["pgmajfault"],
          .oom_kills = counters["oom_kill"],
          .pressure_some = parse_pressure(stalls, "some"),
          .pressure_full = parse_pressure(stalls, "full")};
}

std::vector<NumaNode> read_nodes(const Root& sys, const Memory& memory) {
  const std::string folder = "devices/system/node";
  std::vector<NumaNode> nodes;
  for (const int node : sys.list_numbered(folder, "node").value_or(std::vector<int>())) {
    // "Node 0 MemTotal:  123 kB"
    const KeyedFigures info(
        sys.read_expected(fmt::format("{}/node{}/meminfo", folder, node), "that node's memory").value_or(""),
        2);
    nodes.push_back({node, info["MemTotal"], info["MemFree"]});
  }
  if (nodes.empty() && memory.total_kib) nodes.push_back({0, memory.total_kib, memory.free_kib});
  return nodes;
}

}  // namespace

HostMemory read_host_memory(const Root& proc, const Root& sys) {
  const KeyedFigures info(proc.read_expected("meminfo", "memory figures").value_or(""));
  // On a 32-bit kernel, ZFS counts only the low memory as the machine's.
  const OptionalInt zfs_total_kib = info["LowTotal"] ? info["LowTotal"] : info["MemTotal"];
  ArcStats arc = parse_arcstats(proc.read("spl/kstat/zfs/arcstats").bytes);
  if (arc_is_of_another_machine(arc, zfs_total_kib)) arc = {};
  const std::string zfs_version = arc.size ? sys.read("module/zfs/version", 128).bytes : "";
  if (info["MemTotal"] && !info["MemAvailable"]) {
    log::warn_once("MemAvailable", "meminfo has no MemAvailable; memory in use follows the classic rule");
  }

  HostMemory host;
  host.memory = settle(
      {.total_kib = info["MemTotal"],
       .free_kib = info["MemFree"],
       .buffers_kib = info["Buffers"],
       .cached_kib = info["Cached"],
       .shared_kib = info["Shmem"],
       .available_kib = info["MemAvailable"],
       .swap_total_kib = info["SwapTotal"],
       .swap_used_kib = subtract_if_known(info["SwapTotal"], info["SwapFree"]),
       .arc_reclaimable_kib = arc_reclaimable_kib(arc, zfs_total_kib, info["SReclaimable"], zfs_version)},
      {.shared_hides_in_cached = true});
  host.detail = {pools_from(info, arc), read_activity(proc), read_nodes(sys, host.memory)};
  host.swap_free_kib = info["SwapFree"];
  host.slab_kib = info["Slab"];
  host.slab_reclaimable_kib = info["SReclaimable"];
  // Only 32-bit kernels have high memory.
  const bool is_split = info["LowTotal"].has_value();
  host.low_total_kib = is_split ? info["LowTotal"] : info["MemTotal"];
  host.low_free_kib = is_split ? info["LowFree"] : info["MemFree"];
  host.high_total_kib = subtract_if_known(info["MemTotal"], host.low_total_kib);
  host.high_free_kib = subtract_if_known(info["MemFree"], host.low_free_kib);
  return host;
}

}  // namespace hostwalk::agent
