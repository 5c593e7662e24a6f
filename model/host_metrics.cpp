#include "model/host_metrics.hpp"

#include "mibs/hostwalk_oids.hpp"

namespace hostwalk {
namespace {

using OfMemory = OptionalInt Memory::*;
using OfLoad = OptionalInt Load::*;
using OfActivity = OptionalInt MemoryActivity::*;

constexpr std::size_t kRuleIndex = host_metric_index("rule");
constexpr std::size_t kUsedIndex = host_metric_index("used_kib");
constexpr std::size_t kTotalIndex = host_metric_index("total_kib");

}  // namespace

OptionalInt figure_of(const HostMetric& metric, const Memory& memory, const MemoryDetail* detail,
                      const Load& load) {
  if (const auto* const member = std::get_if<OfMemory>(&metric.member)) return memory.**member;
  if (const auto* const member = std::get_if<OfLoad>(&metric.member)) return load.**member;
  if (const auto* const member = std::get_if<OfActivity>(&metric.member))
    return detail != nullptr ? detail->activity.**member : std::nullopt;
  if (const auto* const pool = std::get_if<Pool>(&metric.member))
    return detail != nullptr ? detail->pools.at(static_cast<std::size_t>(*pool)) : std::nullopt;
  return memory.rule ? OptionalInt(static_cast<int>(*memory.rule)) : std::nullopt;
}

HostFigures figures_of(const Memory& memory, const MemoryDetail* detail, const Load& load) {
  HostFigures figures;
  for (std::size_t i = 0; i < figures.size(); ++i)
    figures[i] = figure_of(kHostMetrics[i], memory, detail, load);
  return figures;
}

Memory memory_of(const HostFigures& figures) {
  Memory memory;
  for (std::size_t i = 0; i < figures.size(); ++i) {
    if (const auto* const member = std::get_if<OfMemory>(&kHostMetrics[i].member))
      memory.** member = figures[i];
  }
  if (figures[kRuleIndex]) memory.rule = static_cast<MemoryRule>(*figures[kRuleIndex]);
  return memory;
}

std::optional<MemoryDetail> detail_of(const HostFigures& figures) {
  MemoryDetail detail;
  for (std::size_t i = 0; i < figures.size(); ++i) {
    const HostMetric::Member& where = kHostMetrics[i].member;
    if (const auto* const member = std::get_if<OfActivity>(&where)) detail.activity.** member = figures[i];
    if (const auto* const pool = std::get_if<Pool>(&where))
      detail.pools.at(static_cast<std::size_t>(*pool)) = figures[i];
  }
  return detail == MemoryDetail() ? std::nullopt : std::optional(detail);
}

bool is_fuller(const HostFigures& a, const HostFigures& b) {
  return std::pair(a[kUsedIndex], a[kTotalIndex]) > std::pair(b[kUsedIndex], b[kTotalIndex]);
}

Oid instance_of(const HostMetric& metric) {
  if (const auto* const pool = std::get_if<Pool>(&metric.member))
    return child(mib::hwPoolSize, {static_cast<SubId>(*pool) + 1});
  if (metric.mib_id == 0) return {};
  return child(std::holds_alternative<OfMemory>(metric.member) ? mib::hwMemory : mib::hwActivity,
               {metric.mib_id, 0});
}

}  // namespace hostwalk
