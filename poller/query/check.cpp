#include "poller/query/check.hpp"

#include <cmath>

#include "common/duration.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "poller/alerts/condition.hpp"
#include "poller/query/notes.hpp"

namespace hostwalk::query {
namespace {

std::string status_line(int status, std::string_view text) {
  constexpr std::array kWords{"OK", "WARNING", "CRITICAL", "UNKNOWN"};
  std::string line = fmt::format("HOSTWALK {} - {}", kWords.at(status), printable(text));
  std::ranges::replace(line, '|', '/');  // it would start the performance data
  return line;
}

const FleetHost& the_host(const Fleet& fleet, const std::string& pattern, UnixTime now) {
  Report report;
  const auto hosts = fleet.select(Query({{"host", pattern}}, now), report);
  if (hosts.empty()) throw Error("{}", report.notes.back());
  if (hosts.size() > 1) throw Error("--host {} matches {} hosts; a check is for one", pattern, hosts.size());
  return *hosts.front();
}

/// A counter is averaged from `since` on. Any other figure is that of the latest poll.
Slice slice_to_judge(Fleet& fleet, const FleetHost& host, const alerts::Condition& condition,
                     UnixTime since) {
  const alerts::Quantity& quantity = *condition.quantity;
  const Subject subject = quantity.of_processes != nullptr ? storage::subject_of(condition.per)
                          : quantity.of_disk != nullptr    ? Subject::file_systems
                          : quantity.covers_time           ? Subject::overview
                                                           : Subject::host;
  if (quantity.covers_time) return fleet.sum(host, {since, host.state().last_poll}, subject);
  return fleet.moment(host, {}, subject).value_or(Slice());
}

/// Why a host that answers has no figure for the condition.
std::string why_unknown(const alerts::Condition& condition, UnixTime since) {
  const alerts::Quantity& quantity = *condition.quantity;
  if (quantity.of_disk != nullptr) {
    return fmt::format("no file system{} has that figure{}; see `hostwalk df`",
                       condition.pattern.empty() ? "" : " that matches " + condition.pattern,
                       quantity.is_worse_when_low() ? ", which takes ten polls" : "");
  }
  if (quantity.of_processes == nullptr)
    return quantity.covers_time ? "the host does not report that, or has not been polled twice"
                                : "the host does not report that";
  const Metric& metric = quantity.of_processes->metric();
  if (!metric.needs_our_agent && condition.per == kByName)
    return quantity.is_of(kCpu) ? "no CPU was measured since " + format_local(since)
                                : "the host does not report that";
  return fmt::format("{} by {} is not known: it needs a recent hostwalk-agent{}{}; see `hostwalk probe`",
                     quantity.name, kDimensions[condition.per].name,
                     quantity.covers_time ? ", two polls" : "",
                     metric.only_for ? ", and a running service with such a limit" : "");
}

}  // namespace

CheckResult unknown(std::string_view cause) { return {3, status_line(3, cause)}; }

CheckResult check(std::span<const std::string> databases, const CheckOptions& options, UnixTime now) {
  if (!options.host) throw UsageError("--host is required");
  const alerts::Quantity& quantity = alerts::find_quantity(options.metric.value_or("cpu"), "--metric");
  const std::string pattern = to_utf8(options.name.value_or(""));
  if (!pattern.empty() && quantity.of_host != nullptr)
    throw UsageError("--metric {} is about a host, and takes no --name", quantity.name);
  // Monitoring systems pass an empty text for a threshold that is not set.
  const auto range = [&](const std::optional<std::string>& text, const char* option) {
    return text && !text->empty() ? std::optional(alerts::range_for(quantity, *text, option)) : std::nullopt;
  };
  const auto warning = range(options.warning, "-w");
  const auto critical = range(options.critical, "-c");
  const alerts::Condition condition{
      &quantity, pattern, {warning, critical}, quantity.dimension_for(options.per, "--per")};
  UnixTime since = parse_time(options.since.value_or("5m"), now, "--since");
  const auto max_age =
      options.max_age ? std::optional(parse_duration(*options.max_age, "--max-age", std::chrono::seconds(1)))
                      : std::nullopt;

  Fleet fleet(databases);
  const FleetHost& host = the_host(fleet, *options.host, now);
  const storage::Host& state = host.state();
  if (state.retired_at) throw Error("{} is retired: it is no longer in the host list", host.name());
  if (state.is_dated_in_future(now)) throw Error("{}: {}", host.name(), staleness(state, now));
  // Times are whole seconds, so a poll may be a second younger than it seems.
  const std::chrono::seconds age(now - state.last_poll);
  if (age > max_age.value_or(std::chrono::milliseconds(3 * state.label.interval_ms + 1000))) {
    throw Error("{}: the latest poll is {} old; is `hostwalk poll` running?", host.name(),
                format_duration(age));
  }
  // The default window holds the latest poll, however long the interval is.
  if (!options.since) since = std::min(since, state.last_poll - 1);
  const bool is_readable =
      answered(state.status) && (state.status != Status::no_processes || quantity.of_processes == nullptr);
  const alerts::Judgement judgement =
      is_readable
          ? alerts::judge_figure(condition, slice_to_judge(fleet, host, condition, since), fleet.labels())
          : alerts::Judgement();
  if (!judgement.value) {
    if (!judgement.text.empty()) throw Error("{}: {}", host.name(), judgement.text);
    if (!state.error.empty()) throw Error("{}: {}: {}", host.name(), to_text(state.status), state.error);
    throw Error("{}: {}", host.name(), why_unknown(condition, since));
  }

  const int status = static_cast<int>(judgement.level);
  const std::string_view unit = quantity.unit == Unit::kib ? "KB" : quantity.unit == Unit::percent ? "%" : "";
  // "U" is the guidelines' word for no value.
  const std::string value = std::isinf(*judgement.value) ? "U" : fmt::format("{}", *judgement.value);
  return {status, fmt::format("{} | {}={}{};{};{};0",
                              status_line(status, host.name() + ": " + judgement.text), quantity.name, value,
                              unit, warning ? warning->text() : "", critical ? critical->text() : "")};
}

}  // namespace hostwalk::query
