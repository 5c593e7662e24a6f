#include "model/memory_report.hpp"

namespace hostwalk {
namespace {

/// Each column beside its value for one row.
std::vector<std::pair<Column, Cell>> memory_cells(const MemoryRow& row, bool buffers_used) {
  const Memory& memory = row.memory;
  const ClassicMemory old = classic(memory, buffers_used);
  const MemoryActivity activity = row.detail ? row.detail->activity : MemoryActivity{};
  return {
      {{"time", Unit::time, "TIME"}, row.time},
      {{"host", Unit::text, "HOST"}, row.host},
      {{"total_kib", Unit::kib, "TOTAL"}, memory.total_kib},
      {{"used_kib", Unit::kib, "USED"}, memory.used_kib},
      {{"used_percent", Unit::percent, "USED%"}, used_percent(memory)},
      {{"free_kib", Unit::kib, "FREE"}, memory.free_kib},
      {{"buffers_kib", Unit::kib}, memory.buffers_kib},
      {{"cached_kib", Unit::kib, "CACHED"}, memory.cached_kib},
      {{"shared_kib", Unit::kib}, memory.shared_kib},
      {{"available_kib", Unit::kib, "AVAILABLE", true}, memory.available_kib},
      {{"arc_reclaimable_kib", Unit::kib, "ZFS ARC", true}, memory.arc_reclaimable_kib},
      {{"swap_total_kib", Unit::kib}, memory.swap_total_kib},
      {{"swap_used_kib", Unit::kib, "SWAP"}, memory.swap_used_kib},
      {{"swap_used_percent", Unit::percent}, swap_used_percent(memory)},
      {{"classic_used_kib", Unit::kib, buffers_used ? "WITH CACHE" : ""}, old.used_kib},
      {{"classic_used_percent", Unit::percent, buffers_used ? "WITH CACHE%" : ""}, old.used_percent},
      {{"combined_total_kib", Unit::kib}, old.combined_total_kib},
      {{"combined_used_kib", Unit::kib}, old.combined_used_kib},
      {{"combined_used_percent", Unit::percent}, old.combined_used_percent},
      {{"pressure_some_percent", Unit::percent, "PRESSURE%", true}, from_hundredths(activity.pressure_some)},
      {{"pressure_full_percent", Unit::percent}, from_hundredths(activity.pressure_full)},
      {{"oom_kills", Unit::number, "OOM KILLS", true}, activity.oom_kills},
      {{"major_faults", Unit::number}, activity.major_faults},
      {{"page_in_kib", Unit::kib}, activity.page_in_kib},
      {{"page_out_kib", Unit::kib}, activity.page_out_kib},
      {{"swap_in_kib", Unit::kib}, activity.swap_in_kib},
      {{"swap_out_kib", Unit::kib}, activity.swap_out_kib},
      {{"swap_in_kib_per_second", Unit::kib}, activity.swap_in_kib_per_second},
      {{"swap_out_kib_per_second", Unit::kib}, activity.swap_out_kib_per_second},
      {{"rule", Unit::text, "RULE"}, memory.rule ? Cell(to_text(*memory.rule)) : Cell()},
  };
}

}  // namespace

Report memory_report(std::span<const MemoryRow> rows, bool buffers_used) {
  return report_of(rows, [&](const MemoryRow& row) { return memory_cells(row, buffers_used); });
}

Report pools_report(std::span<const MemoryRow> rows) {
  Report report{{{"time", Unit::time, "TIME"},
                 {"host", Unit::text, "HOST"},
                 {"pool", Unit::text, "POOL"},
                 {"kib", Unit::kib, "SIZE"},
                 {"percent", Unit::number, "%"}}};
  for (const MemoryRow& row : rows) {
    if (!row.detail) continue;
    const auto add = [&](std::string_view pool, OptionalInt kib) {
      if (kib) report.rows.push_back({row.time, row.host, pool, kib, percent(kib, row.memory.total_kib)});
    };
    for (std::size_t i = 0; i < kPoolNames.size(); ++i) add(kPoolNames[i], row.detail->pools[i]);
    add("unaccounted", unaccounted_kib(row.memory.total_kib, row.detail->pools));
  }
  return report;
}

Report numa_report(std::span<const MemoryRow> rows) {
  Report report{{{"time", Unit::time, "TIME"},
                 {"host", Unit::text, "HOST"},
                 {"node", Unit::number, "NODE"},
                 {"total_kib", Unit::kib, "TOTAL"},
                 {"free_kib", Unit::kib, "FREE"},
                 {"used_kib", Unit::kib, "USED"}}};
  for (const MemoryRow& row : rows) {
    if (!row.detail) continue;
    for (const NumaNode& node : row.detail->nodes) {
      report.rows.push_back({row.time, row.host, node.node, node.total_kib, node.free_kib,
                             subtract_if_known(node.total_kib, node.free_kib)});
    }
  }
  return report;
}

}  // namespace hostwalk
