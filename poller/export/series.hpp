#pragma once

#include <functional>

#include "model/slice.hpp"

/// One poll as Prometheus series: the same for /metrics and for remote write.
namespace hostwalk::exports {

struct Family {
  std::string_view name, type, help;
};

inline constexpr auto kFamilies = std::to_array<Family>({
    {"hostwalk_process_cpu_percent", "gauge",
     "CPU used by the processes of a name since the reading before; 100 is one core."},
    {"hostwalk_process_memory_bytes", "gauge", "Their resident memory."},
    // Prometheus reserves _count for histograms, among metrics that have a type.
    {"hostwalk_process_count", "untyped", "How many of them run."},
    {"hostwalk_host_up", "gauge", "Whether the host answered its latest poll."},
    {"hostwalk_host_ok", "gauge", "Whether all was read at its latest poll."},
    {"hostwalk_host_cpus", "gauge", "The host's CPUs."},
    {"hostwalk_host_memory_total_bytes", "gauge", "The host's memory."},
    {"hostwalk_host_memory_used_bytes", "gauge", "The memory that cannot be had back."},
    {"hostwalk_host_memory_available_bytes", "gauge", "The kernel's estimate of the memory that can be had."},
    {"hostwalk_host_swap_total_bytes", "gauge", "The host's swap."},
    {"hostwalk_host_swap_used_bytes", "gauge", "The swap in use."},
});
inline constexpr std::size_t kCpuFamily = 0;

struct Point {
  std::size_t family = 0;  ///< in kFamilies
  std::string name;        ///< empty for a series of the host
  double value = 0;
};

using NameOf = std::function<const std::string&(NameId)>;

/// What is unknown has no point. Beyond `max_names`, unless that is 0, the least busy names are added up as
/// "(rest)".
std::vector<Point> points_of(Status status, const Slice& processes, const Memory& memory,
                             const NameOf& name_of, std::size_t max_names);

}  // namespace hostwalk::exports
