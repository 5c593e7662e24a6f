#include "agent/cli/memory_command.hpp"

#include <array>

#include "agent/linux/meminfo.hpp"
#include "agent/linux/slabs.hpp"
#include "common/error.hpp"
#include "common/time_text.hpp"
#include "model/memory_report.hpp"

namespace hostwalk::agent {
namespace {

Report slabs_report(const Slabs& slabs) {
  if (!slabs.total)
    throw Error("the slab allocator's figures are in /proc/slabinfo, which only root may read");
  Report report{{{"cache", Unit::text, "CACHE"},
                 {"pages_used", Unit::number, "PAGES"},
                 {"pages_free", Unit::number},
                 {"objects_used", Unit::number, "OBJECTS"},
                 {"objects_free", Unit::number, "FREE OBJECTS"},
                 {"bytes_used", Unit::bytes, "USED"},
                 {"bytes_free", Unit::bytes, "FREE"},
                 {"used_percent", Unit::number, "USED%"},
                 {"overhead_bytes", Unit::bytes, "OVERHEAD"}}};
  const auto add = [&](const SlabCache& cache) {
    report.rows.push_back({cache.name, cache.pages_used, cache.pages_free, cache.objects_used,
                           cache.objects_free, cache.bytes_used, cache.bytes_free, cache.used_percent(),
                           cache.overhead_bytes});
  };
  add(*slabs.total);
  for (const SlabCache& cache : slabs.caches) add(cache);
  return report;
}

/// Laid out as `free` does it.
Report familiar_table(const HostMemory& host, bool buffers_used) {
  const Memory& memory = host.memory;
  const ClassicMemory old = classic(memory, buffers_used);
  Report report{{{"", Unit::text, " "},
                 {"", Unit::kib, "total"},
                 {"", Unit::kib, "used"},
                 {"", Unit::percent, "used%"},
                 {"", Unit::kib, "free"},
                 {"", Unit::kib, "shared"},
                 {"", Unit::kib, "buff/cache"},
                 {"", Unit::kib, "available"}}};
  report.rows = {
      {"Mem:", memory.total_kib, memory.used_kib, used_percent(memory), memory.free_kib, memory.shared_kib,
       add_if_known(memory.buffers_kib, host.snmpd_cached_kib()), memory.available_kib},
      {"Swap:", memory.swap_total_kib, memory.swap_used_kib, swap_used_percent(memory), host.swap_free_kib,
       "", "", ""},
      {buffers_used ? "With buffers/cache:" : "-/+ buffers/cache:", "", old.used_kib, old.used_percent,
       subtract_if_known(memory.total_kib, old.used_kib), "", "", ""},
      {"... plus swap:", old.combined_total_kib, old.combined_used_kib, old.combined_used_percent,
       subtract_if_known(old.combined_total_kib, old.combined_used_kib), "", "", ""},
  };
  if (memory.arc_reclaimable_kib)
    report.footer.push_back(fmt::format("The ZFS ARC can give back {}, which is not counted as used.",
                                        format_kib(*memory.arc_reclaimable_kib)));
  const MemoryActivity& activity = host.detail.activity;
  if (activity.pressure_some) {
    report.footer.push_back(fmt::format("Tasks waited for memory {:.2f}% of the last minute.",
                                        static_cast<double>(*activity.pressure_some) / 100));
  }
  if (activity.oom_kills)
    report.footer.push_back(fmt::format("OOM kills since boot: {}.", *activity.oom_kills));
  return report;
}

}  // namespace

Report local_memory_report(const Settings& settings, const MemoryOptions& options, Format format) {
  if ((options.pools ? 1 : 0) + (options.numa ? 1 : 0) + (options.slabs ? 1 : 0) > 1)
    throw UsageError("give only one of --pools, --numa and --slabs");
  const auto guard = std::make_shared<ReadGuard>();
  const Root proc(settings.proc_root, guard);
  if (options.slabs) return slabs_report(read_slabs(proc));

  const HostMemory host = read_host_memory(proc, Root(settings.sys_root, guard));
  if (format == Format::table && !options.pools && !options.numa)
    return familiar_table(host, options.buffers_used);
  std::array<char, 256> host_name{};
  gethostname(host_name.data(), host_name.size() - 1);
  const std::array rows{MemoryRow{unix_now(), host_name.data(), host.memory, host.detail}};
  Report report = options.pools  ? pools_report(rows)
                  : options.numa ? numa_report(rows)
                                 : memory_report(rows, options.buffers_used);
  report.hide_in_table("time");
  report.hide_in_table("host");
  return report;
}

}  // namespace hostwalk::agent
