#pragma once

#include <limits>
#include <optional>
#include <string>

#include "model/memory.hpp"

/// What checks and watches have in common.
namespace hostwalk::alerts {

enum class Metric { cpu, mem, count, memory_used, swap_used };

/// Throws a UsageError that names `what`.
Metric parse_metric(std::string_view text, std::string_view what);
std::string_view to_text(Metric metric);

inline bool is_about_processes(Metric metric) {
  return metric != Metric::memory_used && metric != Metric::swap_used;
}
std::optional<double> host_percent(Metric metric, const Memory& memory);

/// "nginx uses 12.5% CPU". An empty `process` is all of the host's.
std::string describe(Metric metric, const std::string& process, double value);

/// A range as the Monitoring Plugins guidelines define it: `80`, `2:`, `~:5`, `10:20`, `@10:20`.
class Range {
 public:
  /// Throws a UsageError that names `what`.
  Range(std::string written, std::string_view what);

  bool raises_alert(double value) const { return (value >= low_ && value <= high_) == inside_; }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  double low_ = 0;
  double high_ = std::numeric_limits<double>::infinity();
  bool inside_ = false;
};

}  // namespace hostwalk::alerts
