#pragma once

#include <variant>

#include "model/load.hpp"
#include "model/memory.hpp"
#include "model/metrics.hpp"

/// The table of the figures that are kept for a host as a whole. All of them are gauges.
namespace hostwalk {

struct HostMetric {
  /// Where the figure is in the structs that the formulas use.
  using Member = std::variant<OptionalInt Memory::*, std::optional<MemoryRule> Memory::*,
                              OptionalInt MemoryActivity::*, Pool, OptionalInt Load::*>;

  std::string_view name;
  Member member;
  SubId mib_id = 0;       ///< under hwMemory or hwActivity; 0 where the poller works it out
  Unit unit = Unit::kib;  ///< a percentage is kept in hundredths
  /// For a sign of shortage, which may be at its worst when the memory is not at its fullest.
  std::string_view peak_field, peak_title;
  Family prometheus;
  MetricKind kind = MetricKind::gauge;

  constexpr bool is_of_load() const { return std::holds_alternative<OptionalInt Load::*>(member); }
  /// What a stored figure is divided by to be shown.
  constexpr double scale() const { return unit == Unit::percent || is_of_load() ? 100 : 1; }
};

/// A figure of the command `load`. Its name is its field there.
constexpr HostMetric load_metric(std::string_view name, OptionalInt Load::* member, Unit unit,
                                 std::string_view family, std::string_view help) {
  return {.name = name,
          .member = member,
          .unit = unit,
          .prometheus = {family, "gauge", help},
          .kind = MetricKind::averaged_gauge};
}

/// A metric's place is its place in stored history, so new ones go last.
inline constexpr auto kHostMetrics = std::to_array<HostMetric>({
    {.name = "total_kib",
     .member = &Memory::total_kib,
     .mib_id = 1,
     .prometheus = {"hostwalk_host_memory_total_bytes", "gauge", "The host's memory."}},
    {.name = "used_kib",
     .member = &Memory::used_kib,
     .mib_id = 10,
     .prometheus = {"hostwalk_host_memory_used_bytes", "gauge", "The memory that cannot be had back."},
     .kind = MetricKind::averaged_gauge},
    {"rule", &Memory::rule, 0, Unit::number},
    {"free_kib", &Memory::free_kib, 2},
    {"buffers_kib", &Memory::buffers_kib, 3},
    {"cached_kib", &Memory::cached_kib, 4},
    {"shared_kib", &Memory::shared_kib, 5},
    {.name = "available_kib",
     .member = &Memory::available_kib,
     .mib_id = 6,
     .prometheus = {"hostwalk_host_memory_available_bytes", "gauge",
                    "The kernel's estimate of the memory that can be had."}},
    {.name = "swap_total_kib",
     .member = &Memory::swap_total_kib,
     .mib_id = 7,
     .prometheus = {"hostwalk_host_swap_total_bytes", "gauge", "The host's swap."}},
    {.name = "swap_used_kib",
     .member = &Memory::swap_used_kib,
     .mib_id = 8,
     .peak_field = "swap_used_peak_kib",
     .peak_title = "PEAK SWAP",
     .prometheus = {"hostwalk_host_swap_used_bytes", "gauge", "The swap in use."}},
    {"arc_reclaimable_kib", &Memory::arc_reclaimable_kib, 9},
    {"page_in_kib", &MemoryActivity::page_in_kib, 1},
    {"page_out_kib", &MemoryActivity::page_out_kib, 2},
    {"swap_in_kib", &MemoryActivity::swap_in_kib, 3},
    {"swap_out_kib", &MemoryActivity::swap_out_kib, 4},
    {"major_faults", &MemoryActivity::major_faults, 5, Unit::number},
    {"oom_kills", &MemoryActivity::oom_kills, 6, Unit::number, "oom_kills_peak"},
    {"pressure_some", &MemoryActivity::pressure_some, 7, Unit::percent, "pressure_some_peak_percent",
     "PEAK PRESSURE%"},
    {"pressure_full", &MemoryActivity::pressure_full, 8, Unit::percent, "pressure_full_peak_percent"},
    {"swap_in_kib_per_second", &MemoryActivity::swap_in_kib_per_second, 0, Unit::kib,
     "swap_in_peak_kib_per_second"},
    {"swap_out_kib_per_second", &MemoryActivity::swap_out_kib_per_second, 0, Unit::kib,
     "swap_out_peak_kib_per_second"},
    {"free", Pool::free},
    {"anonymous", Pool::anonymous},
    {"page-cache", Pool::page_cache},
    {"shared", Pool::shared},
    {"buffers", Pool::buffers},
    {"swap-cache", Pool::swap_cache},
    {"slab-reclaimable", Pool::slab_reclaimable},
    {"slab-unreclaimable", Pool::slab_unreclaimable},
    {"kernel-reclaimable", Pool::kernel_reclaimable},
    {"kernel-stacks", Pool::kernel_stacks},
    {"page-tables", Pool::page_tables},
    {"vmalloc", Pool::vmalloc},
    {"per-cpu", Pool::per_cpu},
    {"huge-pages", Pool::huge_pages},
    {"zswap", Pool::zswap},
    {"zfs-arc", Pool::zfs_arc},
    {.name = "new_oom_kills",
     .member = &MemoryActivity::new_oom_kills,
     .unit = Unit::number,
     .kind = MetricKind::averaged_gauge},  // which keeps their sum
    load_metric("load1", &Load::load1, Unit::number, "hostwalk_host_load1",
                "The load average over one minute."),
    load_metric("user_percent", &Load::user, Unit::percent, "hostwalk_host_cpu_user_percent",
                "The share of the time of all CPUs that went to programs."),
    load_metric("system_percent", &Load::system, Unit::percent, "hostwalk_host_cpu_system_percent",
                "The share of the time of all CPUs that went to the kernel."),
    load_metric("iowait_percent", &Load::iowait, Unit::percent, "hostwalk_host_cpu_iowait_percent",
                "The share of the time of all CPUs in which they were idle and waited for I/O."),
    load_metric("steal_percent", &Load::steal, Unit::percent, "hostwalk_host_cpu_steal_percent",
                "The share of the time of all CPUs that the hypervisor gave to others."),
    load_metric("pressure_cpu_percent", &Load::pressure_cpu, Unit::percent,
                "hostwalk_host_pressure_cpu_percent",
                "The share of the last minute in which some task waited for a CPU."),
    load_metric("pressure_io_percent", &Load::pressure_io, Unit::percent, "hostwalk_host_pressure_io_percent",
                "The share of the last minute in which some task waited for I/O."),
});

/// The place of a metric that is in the table.
constexpr std::size_t host_metric_index(std::string_view name) {
  std::size_t index = 0;
  while (kHostMetrics.at(index).name != name) ++index;
  return index;
}

/// One value for each host metric, in the table's order.
using HostFigures = std::array<OptionalInt, kHostMetrics.size()>;

/// `detail` may be null.
OptionalInt figure_of(const HostMetric& metric, const Memory& memory, const MemoryDetail* detail,
                      const Load& load);
HostFigures figures_of(const Memory& memory, const MemoryDetail* detail, const Load& load);

Memory memory_of(const HostFigures& figures);
/// Nothing if no figure of our agent's is known. NUMA nodes are series of their own, so it has none.
std::optional<MemoryDetail> detail_of(const HostFigures& figures);

/// Whether more memory is in use in `a` than in `b`.
bool is_fuller(const HostFigures& a, const HostFigures& b);

/// The metric's instance in HOSTWALK-MIB; empty if the agent does not serve it as a plain figure.
Oid instance_of(const HostMetric& metric);

}  // namespace hostwalk
