#include "poller/query/check.hpp"

#include <cmath>

#include "common/duration.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "model/process_name.hpp"
#include "poller/alerts/condition.hpp"

namespace hostwalk::query {
namespace {

using alerts::Metric;

std::string status_line(int status, std::string_view text) {
  constexpr std::array kWords{"OK", "WARNING", "CRITICAL", "UNKNOWN"};
  std::string line = fmt::format("HOSTWALK {} - {}", kWords.at(status), printable(text));
  std::ranges::replace(line, '|', '/');  // it would start the performance data
  return line;
}

const FleetHost& the_host(const Fleet& fleet, const std::string& pattern, UnixTime now) {
  Report report;
  const auto hosts = fleet.select(Query({{"host", pattern}}, now), report);
  if (hosts.empty()) throw Error("{}", report.notes.at(0));
  if (hosts.size() > 1) throw Error("--host {} matches {} hosts; a check is for one", pattern, hosts.size());
  return *hosts.front();
}

/// The sum over the names that match, or without a pattern the host's total.
std::optional<double> measure(Fleet& fleet, const Slice& slice, Metric metric, const std::string& pattern) {
  const auto value_of = [&](const Usage& usage) {
    return metric == Metric::cpu ? slice.cpu_percent(usage)
                                 : std::optional<double>(metric == Metric::mem ? usage.mem_kib : usage.count);
  };
  // Part of a table may lack some of a name's processes.
  if (!slice.listed) return std::nullopt;
  if (pattern.empty()) return value_of(slice.usage_of(kHostTotal));
  std::optional<double> total;
  bool found = false;
  bool overflows = false;
  bool is_one_name = false;
  for (const Usage& usage : slice.names) {
    if (usage.name == kHostTotal) continue;
    const std::string& name = fleet.name(usage.name);
    overflows |= name == kOverflowName;
    if (!matches(pattern, name)) continue;
    is_one_name |= name == pattern;
    found = true;
    add_known(total, value_of(usage));
  }
  if (overflows && !is_one_name)
    throw Error("'{}' is unknown: the host has too many names, and it may be among those in {}", pattern,
                kOverflowName);
  return found ? total : value_of(slice.usage_of(-1));
}

std::optional<double> read_value(Fleet& fleet, const FleetHost& host, Metric metric,
                                 const std::string& pattern, UnixTime since) {
  const bool of_processes = is_about_processes(metric);
  Slice slice;
  if (metric == Metric::cpu) {
    fleet.visit(
        host, {since, host.state().last_poll}, Subject::processes, [](UnixTime, UnixTime) { return true; },
        [&](const Slice& part) { slice.add(part); });
  } else {
    slice = fleet.moment(host, {}, of_processes ? Subject::processes : Subject::memory).value_or(slice);
  }
  return of_processes ? measure(fleet, slice, metric, pattern) : host_percent(metric, slice.memory);
}

}  // namespace

CheckResult unknown(std::string_view cause) { return {3, status_line(3, cause)}; }

CheckResult check(std::span<const std::string> databases, const CheckOptions& options, UnixTime now) {
  if (!options.host) throw UsageError("--host is required");
  const Metric metric = alerts::parse_metric(options.metric.value_or("cpu"), "--metric");
  const std::string pattern = to_utf8(options.name.value_or(""));
  if (!pattern.empty() && !is_about_processes(metric))
    throw UsageError("--metric {} is about a host, and takes no --name", to_text(metric));
  // Monitoring systems pass an empty text for a threshold that is not set.
  const auto range = [](const std::optional<std::string>& text, const char* option) {
    return text && !text->empty() ? std::optional(alerts::Range(*text, option)) : std::nullopt;
  };
  const auto warning = range(options.warning, "-w");
  const auto critical = range(options.critical, "-c");
  UnixTime since = parse_time(options.since.value_or("5m"), now, "--since");
  const auto max_age =
      options.max_age ? std::optional(parse_duration(*options.max_age, "--max-age", std::chrono::seconds(1)))
                      : std::nullopt;

  Fleet fleet(databases);
  const FleetHost& host = the_host(fleet, *options.host, now);
  const storage::Host& state = host.state();
  // Times are whole seconds, so a poll may be a second younger than it seems.
  const std::chrono::seconds age(now - state.last_poll);
  if (age > max_age.value_or(std::chrono::milliseconds(3 * state.label.interval_ms + 1000))) {
    throw Error("{}: the latest poll is {} old; is `hostwalk poll` running?", host.name(),
                format_duration(age));
  }
  // The default window holds the latest poll, however long the interval is.
  if (!options.since) since = std::min(since, state.last_poll - 1);
  const bool is_readable =
      answered(state.status) && (state.status != Status::no_processes || !is_about_processes(metric));
  const auto value = is_readable ? read_value(fleet, host, metric, pattern, since) : std::nullopt;
  if (!value && !state.error.empty())
    throw Error("{}: {}: {}", host.name(), to_text(state.status), state.error);
  if (!value)
    throw Error("{}: {}", host.name(),
                metric == Metric::cpu ? "no CPU was measured since " + format_local(since)
                                      : "the host does not report that");

  const double rounded = to_hundredths(*value);
  const int status = critical && critical->raises_alert(rounded) ? 2
                     : warning && warning->raises_alert(rounded) ? 1
                                                                 : 0;
  const std::string_view unit = metric == Metric::count ? "" : metric == Metric::mem ? "KB" : "%";
  return {status, fmt::format("{} | {}={}{};{};{};0",
                              status_line(status, host.name() + ": " + describe(metric, pattern, *value)),
                              to_text(metric), rounded, unit, warning ? warning->text() : "",
                              critical ? critical->text() : "")};
}

}  // namespace hostwalk::query
