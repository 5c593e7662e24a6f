#pragma once

#include "poller/query/notes.hpp"

/// The queries, for the command line and any other front end.
namespace hostwalk::query {

struct Command {
  std::string_view name;
  std::string_view help;
  std::vector<std::string_view> options;
  bool needs_host = false;
  Report (*run)(Fleet&, const Query&) = nullptr;

  /// Throws a UsageError that names the option.
  Query parse(const Parameters& parameters, UnixTime now) const;
};

std::span<const Command> commands();

/// The command `why`.
Report findings(Fleet& fleet, const Query& query);
Report top(Fleet& fleet, const Query& query);
Report ps(Fleet& fleet, const Query& query);
Report history(Fleet& fleet, const Query& query);
Report mem(Fleet& fleet, const Query& query);
Report load(Fleet& fleet, const Query& query);
Report df(Fleet& fleet, const Query& query);
Report hosts(Fleet& fleet, const Query& query);
Report overview(Fleet& fleet, const Query& query);
Report alerts(Fleet& fleet, const Query& query);
Report events(Fleet& fleet, const Query& query);

inline Cell share_of_host(std::optional<double> cpu_percent, OptionalInt cpus) {
  return cpu_percent && cpus > 0 ? Cell(*cpu_percent / static_cast<double>(*cpus)) : Cell();
}

inline Cell interval_of(const storage::Host& host) {
  return static_cast<double>(host.label.interval_ms) / 1000;
}

inline std::optional<double> change_between(std::optional<double> earlier, std::optional<double> later) {
  return earlier && later ? std::optional(*later - *earlier) : std::nullopt;
}

}  // namespace hostwalk::query
