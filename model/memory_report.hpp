#pragma once

#include <span>
#include <string>

#include "common/report.hpp"
#include "model/memory.hpp"

/// The output of `hostwalk mem` and `hostwalk-agent memory`, which have the same fields.
namespace hostwalk {

struct MemoryRow {
  UnixTime time = 0;
  std::string host;
  Memory memory;
  std::optional<MemoryDetail> detail;
};

Report memory_report(std::span<const MemoryRow> rows, bool buffers_used);
Report pools_report(std::span<const MemoryRow> rows);
Report numa_report(std::span<const MemoryRow> rows);

}  // namespace hostwalk
