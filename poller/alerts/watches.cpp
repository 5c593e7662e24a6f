#include "poller/alerts/watches.hpp"

#include <set>

#include "common/error.hpp"
#include "common/report.hpp"
#include "common/text.hpp"
#include "model/process_name.hpp"

namespace hostwalk::alerts {
namespace {

constexpr std::string_view kReachable = "reachable";
/// The alert for a host that shows only some processes, so that its watches cannot be judged. It waits, as a
/// walk breaks off now and then.
constexpr std::string_view kPartial = "partial";
constexpr std::int64_t kPartialSeconds = 300;
/// Starts the names of the alerts for `proc` lines. By itself, it is an alert that never fires, and remembers
/// across restarts that the host has such lines.
constexpr std::string_view kFromSnmpd = "proc ";

Watch read_watch(const ConfigTable& table) {
  table.allow_only({"name", "hosts", "tags", "process", "metric", "range", "for"});
  Watch watch{.where = table.where(),
              .hosts = table.texts("hosts"),
              .tags = table.texts("tags"),
              .process = table.text("process").value_or(""),
              .for_seconds = table.duration("for", {}).value_or(std::chrono::milliseconds(0)).count() / 1000};
  const std::string metric = table.text("metric").value_or(watch.process.empty() ? "" : "count");
  if (metric.empty()) throw UsageError("{}: a watch needs a process or a metric", table.where());
  if (metric != kReachable) watch.metric = parse_metric(metric, table.where("metric"));
  if (!watch.process.empty() && !(watch.metric && is_about_processes(*watch.metric)))
    throw UsageError("{}: {} is about a host, not a process", table.where("process"), metric);

  const auto range = table.text("range");
  if (watch.metric && !range && watch.metric != Metric::count)
    throw UsageError("{}: a watch on {} needs a range, such as \"80\"", table.where(), metric);
  if (!watch.metric && range) throw UsageError("{}: reachable takes no range", table.where("range"));
  if (watch.metric) watch.range.emplace(range.value_or("1:"), table.where("range"));
  watch.name = table.text("name").value_or(std::string(trim(watch.process + " " + metric)));
  if (watch.name.empty() || watch.name == kPartial || watch.name.starts_with(kFromSnmpd))
    throw UsageError("{}: a watch's name cannot be empty or 'partial', or start with 'proc '",
                     table.where("name"));
  if (watch.metric && watch.name == kReachable) {
    throw UsageError(
        "{}: 'reachable' is the name of the alert for a host that is down; give this watch another",
        table.where("name"));
  }
  return watch;
}

bool applies_to(const Watch& watch, const HostLabel& host) {
  return any_matches(watch.hosts, {&host.name, 1}) && any_matches(watch.tags, host.tags);
}

/// The watches that apply to the host, with one on reachability, and only one, if there are any.
std::vector<Watch> watches_for(std::span<const Watch> watches, const PollRecord& poll, bool has_proc_lines) {
  std::vector<Watch> chosen;
  std::optional<Watch> reachable;
  for (const Watch& watch : watches) {
    if (!applies_to(watch, poll.host)) continue;
    if (watch.metric) chosen.push_back(watch);
    if (!watch.metric && !reachable) reachable = watch;
  }
  for (const ProcessLimit& limit : poll.limits.value_or(std::vector<ProcessLimit>())) {
    // snmpd compares the kernel's cut name.
    chosen.push_back(
        {.name = std::string(kFromSnmpd) + limit.name,
         .metric = Metric::count,
         .process = limit.name.size() == kKernelNameLength ? limit.name + "*" : limit.name,
         .range =
             Range(fmt::format("{}:{}", limit.least, limit.most ? std::to_string(*limit.most) : ""), "")});
  }
  if (!reachable && !chosen.empty())
    reachable = {.name = std::string(kReachable),
                 .for_seconds = std::ranges::min(chosen, {}, &Watch::for_seconds).for_seconds};
  if (has_proc_lines && !reachable) reachable = {.name = std::string(kReachable)};
  if (reachable) chosen.push_back(*reachable);
  return chosen;
}

std::optional<double> measure(Metric metric, const std::string& process, const PollRecord& poll) {
  if (!is_about_processes(metric)) return host_percent(metric, poll.memory);
  if (poll.listed != Listed::all || (metric == Metric::cpu && !poll.elapsed_cs)) return std::nullopt;
  // Where the host has too many names, those that match may be in the overflow.
  const auto has = [&](std::string_view name) {
    return std::ranges::count(poll.names, name, &NameSample::name) > 0;
  };
  if (!process.empty() && has(kOverflowName) && !has(process)) return std::nullopt;
  OptionalInt total;
  bool found = false;
  for (const NameSample& sample : poll.names) {
    if (!process.empty() && !matches(process, sample.name)) continue;
    found = true;
    add_known(total, metric == Metric::cpu   ? sample.cpu_cs
                     : metric == Metric::mem ? sample.mem_kib
                                             : sample.count);
  }
  if (!found) return 0;
  return metric == Metric::cpu ? percent(total, poll.elapsed_cs) : std::optional<double>(total);
}

std::string top_names(Metric metric, const PollRecord& poll) {
  constexpr std::size_t kMostNames = 3;
  const auto member = metric == Metric::cpu ? &NameSample::cpu_cs : &NameSample::mem_kib;
  std::vector<NameSample> top(std::min(kMostNames, poll.names.size()));
  std::ranges::partial_sort_copy(poll.names, top, std::greater(), member, member);
  std::vector<std::string> parts;
  for (const NameSample& sample : top) {
    if (sample.*member <= 0) break;
    parts.push_back(metric == Metric::cpu ? fmt::format("{} {:.1f}%", sample.name,
                                                        percent(sample.cpu_cs, poll.elapsed_cs).value_or(0))
                                          : fmt::format("{} {}", sample.name, format_kib(*sample.mem_kib)));
  }
  return parts.empty() ? "" : "; top: " + join(parts, ", ");
}

struct Verdict {
  bool is_bad = false;
  std::string text;
};

std::optional<Verdict> completeness(const PollRecord& poll) {
  if (poll.listed == Listed::all) return Verdict{false, "the host shows all of its processes"};
  if (poll.status != Status::partial || poll.listed == Listed::as_before) return std::nullopt;
  return Verdict{true, "its process watches cannot be judged: " + poll.error};
}

std::optional<Verdict> verdict_of(const Watch& watch, const PollRecord& poll, bool needs_processes) {
  if (watch.name == kPartial) return completeness(poll);
  const bool is_blind = needs_processes && poll.status == Status::no_processes;
  if (!watch.metric)
    return answered(poll.status) && !is_blind
               ? Verdict{false, "the host answers"}
               : Verdict{true, fmt::format("{}: {}", to_text(poll.status), poll.error)};
  const auto value = measure(*watch.metric, watch.process, poll);
  if (!value) return std::nullopt;
  Verdict verdict{watch.range->raises_alert(*value), describe(*watch.metric, watch.process, *value)};
  if (verdict.is_bad)
    verdict.text += fmt::format(" (range {}){}", watch.range->text(),
                                watch.metric == Metric::count ? "" : top_names(*watch.metric, poll));
  return verdict;
}

}  // namespace

std::vector<Watch> read_watches(const ConfigTable& config) {
  std::vector<Watch> watches;
  std::set<std::string> names;
  for (const ConfigTable& table : config.tables("watch")) {
    Watch watch = read_watch(table);
    if (!names.insert(watch.name).second) {
      throw UsageError("{}: there is another watch '{}'; give this one a name of its own", table.where(),
                       watch.name);
    }
    watches.push_back(std::move(watch));
  }
  return watches;
}

std::vector<std::string> selection_warnings(const Watch& watch, std::span<const HostLabel> hosts) {
  if (std::ranges::none_of(hosts, [&](const auto& host) { return applies_to(watch, host); }))
    return {
        fmt::format("{}: the watch '{}' matches no host; check its hosts and tags", watch.where, watch.name)};

  // The watch has hosts, but a slip in one of its patterns may still leave others unwatched.
  std::vector<std::string> warnings;
  const auto check = [&](const char* key, const std::string& pattern, const Watch& only_this) {
    if (std::ranges::any_of(hosts, [&](const auto& host) { return applies_to(only_this, host); })) return;
    warnings.push_back(fmt::format("{}: '{}' in the {} of the watch '{}' matches no host", watch.where,
                                   pattern, key, watch.name));
  };
  const auto glob_of = [](const std::string& pattern) {
    return pattern.substr(pattern.starts_with('!') ? 1 : 0);
  };
  for (const std::string& pattern : watch.hosts) check("hosts", pattern, {.hosts = {glob_of(pattern)}});
  for (const std::string& pattern : watch.tags) check("tags", pattern, {.tags = {glob_of(pattern)}});
  return warnings;
}

std::vector<Event> judge(std::span<const Watch> watches, const PollRecord& poll, Alerts& alerts) {
  std::vector<Event> events;
  if (poll.status == Status::lost) return events;
  const auto end = [&](Alerts::iterator alert, const std::string& text) {
    if (alert->second.firing) events.push_back({"clear", text, alert->first});
    return alerts.erase(alert);
  };

  // A view that hides the processes may well hide the `proc` lines too.
  const bool knows_limits = poll.limits && poll.status != Status::no_processes;
  const std::string marker(kFromSnmpd);
  if (knows_limits && poll.limits->empty()) alerts.erase(marker);
  if (poll.limits && !poll.limits->empty()) alerts.try_emplace(marker, Alert{poll.time});

  std::vector<Watch> chosen = watches_for(watches, poll, alerts.contains(marker));
  const bool needs_processes = alerts.contains(marker) || std::ranges::any_of(chosen, [](const Watch& watch) {
                                 return watch.metric && is_about_processes(*watch.metric);
                               });
  if (needs_processes) chosen.push_back({.name = std::string(kPartial), .for_seconds = kPartialSeconds});
  std::set<std::string> watched{marker};
  for (const Watch& watch : chosen) {
    const auto verdict =
        watched.insert(watch.name).second ? verdict_of(watch, poll, needs_processes) : std::nullopt;
    if (verdict && verdict->is_bad) {
      Alert& alert = alerts.try_emplace(watch.name, Alert{poll.time}).first->second;
      alert.since = std::min(alert.since, poll.time);  // the clock may have stepped back
      if (poll.time - alert.since >= watch.for_seconds && !std::exchange(alert.firing, true))
        events.push_back({"alert", verdict->text, watch.name});
    } else if (const auto alert = alerts.find(watch.name); verdict && alert != alerts.end()) {
      end(alert, verdict->text);
    }
  }
  // Without the host's own limits, it is not known what is watched.
  for (auto alert = alerts.begin(); knows_limits && alert != alerts.end();) {
    alert = watched.contains(alert->first) ? std::next(alert) : end(alert, "it is no longer watched");
  }
  return events;
}

}  // namespace hostwalk::alerts
