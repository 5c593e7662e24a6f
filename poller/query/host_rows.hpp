#pragma once

#include "poller/query/steps.hpp"

namespace hostwalk::query {

/// What `mem`, `load` and `df` have in common. Each is about the latest poll, the poll at --at, or each poll
/// or step of a window.
class HostRows {
 public:
  /// Throws a UsageError for options that do not go together.
  HostRows(Fleet& fleet, const Query& query);

  bool over_window() const { return query_.has_window() || query_.step_seconds; }

  /// Adds the columns that --spans asks for.
  void add_span_columns(Report& report) const;
  void add_span_cells(std::vector<Cell>& cells, TimeSpan span) const;

  /// Hands over each slice of each chosen host, and adds notes on what is missing, old or widened. Returns
  /// whether there was any slice.
  bool read(Report& report, Subject subject,
            const std::function<void(const FleetHost&, const Slice&, TimeSpan)>& take);

 private:
  Fleet& fleet_;
  const Query& query_;
};

}  // namespace hostwalk::query
