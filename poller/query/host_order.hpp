#pragma once

#include "common/report.hpp"
#include "poller/query/query.hpp"

namespace hostwalk::query {

/// --status, --sort, --reverse and --limit, for a report with a row for each host.
class HostOrder {
 public:
  /// Throws a UsageError if --sort names none of the columns.
  HostOrder(const Query& query, std::span<const Column> columns);

  bool wants_status(std::string_view status) const;
  /// Sorts and cuts the rows, which come by name. Unknown values go last, whichever way round.
  void apply(Report& report) const;

 private:
  const Query& query_;
  std::size_t column_ = 0;
};

}  // namespace hostwalk::query
