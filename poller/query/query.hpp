#pragma once

#include <map>
#include <span>
#include <string>

#include "model/measure.hpp"
#include "storage/read/history.hpp"

namespace hostwalk::query {

/// Options as they were written, by name without dashes. A flag's value is "true".
using Parameters = std::multimap<std::string, std::string>;

struct Option {
  std::string_view name;
  std::string_view value_name;  ///< empty for a flag
  std::string_view help;
  bool repeats = false;
};

/// The option of that name; every query option is declared once, for all commands.
const Option& option(std::string_view name);

/// The options of any query command, checked.
struct Query {
  /// Throws a UsageError that names the option.
  Query(const Parameters& parameters, UnixTime current_time);

  UnixTime now;
  std::vector<std::string> hosts, tags, names, statuses;
  OptionalInt at, since, until;
  OptionalInt step_seconds, compare_seconds;
  std::string sort;
  Dimension per = kByName;
  Measure by = measures().front();
  bool by_growth = false;  ///< rank by the growth of memory instead
  std::size_t limit = 20;  ///< 0: all
  bool has_limit = false;  ///< it was given
  bool reverse = false, open = false;
  bool fleet = false, busy = false, spans = false, buffers_used = false, pools = false, numa = false;

  bool has_window() const { return since || until; }
  /// Without --since, it starts `default_length` before its end.
  storage::Window window(std::int64_t default_length) const;
  /// The window that --compare names.
  storage::Window earlier_window(std::int64_t default_length) const;
  bool wants_name(const std::string& name) const;
};

}  // namespace hostwalk::query
