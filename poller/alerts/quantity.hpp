#pragma once

#include "model/measure.hpp"
#include "model/slice.hpp"

namespace hostwalk::alerts {

/// A figure that can be checked or watched. It is of processes, of the host, or of its file systems.
struct Quantity {
  std::string_view name;
  Unit unit = Unit::percent;
  const Measure* of_processes = nullptr;
  std::optional<double> (*of_host)(const Slice&) = nullptr;
  std::optional<double> (*of_disk)(const FileSystemUse&) = nullptr;
  std::string_view sentence;      ///< unless it is of processes: {0} is the amount, and {1} the mount point
  std::string_view top_names_by;  ///< the measure of processes by which an alert lists the top names, if any
  bool covers_time = false;  ///< it is what happened since the poll before, so a check takes a window of it
  std::string_view usual_range;  ///< for a watch that gives none

  bool is_of(std::size_t metric) const { return of_processes != nullptr && of_processes->first == metric; }
  /// The kind of finding of `why` that explains it best; empty if any may.
  std::string_view topic() const;
  bool is_worse_when_low() const { return unit == Unit::hours; }

  /// What its names stand for, given the option `per`. Throws a UsageError that names `what`.
  Dimension dimension_for(const std::optional<std::string>& per, std::string_view what) const;
};

/// Throws a UsageError that names `what`.
const Quantity& find_quantity(std::string_view name, std::string_view what);
/// For help: "cpu, mem (KiB), ...".
std::string list_quantities();

}  // namespace hostwalk::alerts
