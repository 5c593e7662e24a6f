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
/// Starts the names of the alerts for `proc` lines.
constexpr std::string_view kFromSnmpd = "proc ";

Watch read_watch(const ConfigTable& table) {
  table.allow_only(
      {"name", "hosts", "tags", "process", "mount", "per", "metric", "range", "for", "severity"});
  Watch watch{.where = table.where(),
              .hosts = table.texts("hosts"),
              .tags = table.texts("tags"),
              .for_seconds = table.duration("for", {}).value_or(std::chrono::milliseconds(0)).count() / 1000};
  if (const auto severity = table.text("severity"))
    watch.severity = parse_severity(*severity, table.where("severity"));
  const std::string process = table.text("process").value_or("");
  const std::string metric = table.text("metric").value_or(process.empty() ? "" : "count");
  if (metric.empty()) throw UsageError("{}: a watch needs a process or a metric", table.where());
  const Quantity* const quantity =
      metric == kReachable ? nullptr : &find_quantity(metric, table.where("metric"));
  if (!process.empty() && (quantity == nullptr || quantity->of_processes == nullptr))
    throw UsageError("{}: {} is about {}, not a process", table.where("process"), metric,
                     quantity != nullptr && quantity->of_disk != nullptr
                         ? "a file system (the key is `mount`)"
                         : "a host");
  const std::string mount = table.text("mount").value_or("");
  if (!mount.empty() && (quantity == nullptr || quantity->of_disk == nullptr))
    throw UsageError("{}: {} is not about file systems", table.where("mount"), metric);

  const auto range = table.text("range");
  if (quantity == nullptr && range) throw UsageError("{}: reachable takes no range", table.where("range"));
  if (quantity != nullptr) {
    if (!range && quantity->usual_range.empty())
      throw UsageError("{}: a watch on {} needs a range, such as \"{}\"", table.where(), metric,
                       quantity->is_worse_when_low() ? "24:" : "80");
    watch.condition = {
        quantity,
        process + mount,
        {range_for(*quantity, range.value_or(std::string(quantity->usual_range)), table.where("range"))},
        quantity->dimension_for(table.text("per"), table.where("per"))};
  }
  watch.name = table.text("name").value_or(std::string(trim(process + mount + " " + metric)));
  if (watch.name.empty() || watch.name == kPartial || watch.name.starts_with(kFromSnmpd))
    throw UsageError("{}: a watch's name cannot be empty or 'partial', or start with 'proc '",
                     table.where("name"));
  if (watch.condition && watch.name == kReachable) {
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
    if (watch.condition) chosen.push_back(watch);
    if (!watch.condition && !reachable) reachable = watch;
  }
  for (const ProcessLimit& limit : poll.limits.value_or(std::vector<ProcessLimit>())) {
    // snmpd compares the kernel's cut name.
    const std::string process = limit.name.size() == kKernelNameLength ? limit.name + "*" : limit.name;
    const Range range(fmt::format("{}:{}", limit.least, limit.most ? std::to_string(*limit.most) : ""), "");
    chosen.push_back({.name = std::string(kFromSnmpd) + limit.name,
                      .condition = {{&find_quantity("count", ""), process, {range}}}});
  }
  if (!reachable && !chosen.empty())
    reachable = {.name = std::string(kReachable),
                 .for_seconds = std::ranges::min(chosen, {}, &Watch::for_seconds).for_seconds,
                 .severity = std::ranges::max(chosen, {}, &Watch::severity).severity};
  if (has_proc_lines && !reachable) reachable = {.name = std::string(kReachable)};
  if (reachable) chosen.push_back(*reachable);
  return chosen;
}

/// A poll as checks see it in stored history, so that both are judged by one function.
class PollToJudge {
 public:
  explicit PollToJudge(const PollRecord& record) : record_(record) {}

  Judgement judge(const Condition& condition) {
    // A cached table is no new reading, so it changes no alert.
    if (condition.quantity->of_processes != nullptr && record_.listed == Listed::as_before) return {};
    if (!slice_) {
      slice_ = Slice::of(poll_from(record_, [&](const std::string& label) {
        labels_.push_back(label);
        return std::ssize(labels_) - 1;
      }));
    }
    return judge_figure(condition, *slice_, [&](LabelId id) -> const std::string& { return labels_[id]; });
  }

  /// "; top: a 50.0%, b 20.0%", after judge().
  std::string top_names(const Condition& condition) const {
    constexpr std::size_t kMostNames = 3;
    const Quantity& quantity = *condition.quantity;
    if (quantity.behind.empty()) return "";
    const Measure& measure = *std::ranges::find(measures(), quantity.behind, &Measure::name);
    std::vector<std::pair<double, LabelId>> top;
    for (const Usage& usage : slice_->series[condition.per]) {
      const auto value = measure.value([&](std::size_t metric) { return slice_->value(usage, metric); });
      if (usage.label != kHostTotal && value > 0) top.emplace_back(-*value, usage.label);
    }
    std::ranges::sort(top);
    std::vector<std::string> parts;
    for (const auto& [negated, label] : std::span(top).first(std::min(kMostNames, top.size())))
      parts.push_back(fmt::format("{} {}", labels_[label], format_amount(measure.metric().unit, -negated)));
    return parts.empty() ? "" : "; top: " + join(parts, ", ");
  }

 private:
  const PollRecord& record_;
  std::optional<Slice> slice_;
  std::vector<std::string> labels_{""};  ///< the first is that of kHostTotal
};

struct Verdict {
  bool is_bad = false;
  std::string text;
};

std::optional<Verdict> completeness(const PollRecord& poll) {
  if (poll.listed == Listed::all) return Verdict{false, "the host shows all of its processes"};
  if (poll.status != Status::partial || poll.listed == Listed::as_before) return std::nullopt;
  return Verdict{true, "its process watches cannot be judged: " + poll.error};
}

std::optional<Verdict> verdict_of(const Watch& watch, const PollRecord& poll, PollToJudge& figures,
                                  bool needs_processes) {
  if (watch.name == kPartial) return completeness(poll);
  const bool is_blind = needs_processes && poll.status == Status::no_processes;
  if (!watch.condition)
    return answered(poll.status) && !is_blind
               ? Verdict{false, "the host answers"}
               : Verdict{true, fmt::format("{}: {}", to_text(poll.status), poll.error)};
  const Judgement judgement = figures.judge(*watch.condition);
  if (!judgement.value) return std::nullopt;
  Verdict verdict{judgement.level > 0, judgement.text};
  if (verdict.is_bad)
    verdict.text += fmt::format(" (range {}){}", watch.condition->ranges.front()->text(),
                                figures.top_names(*watch.condition));
  return verdict;
}

}  // namespace

Severity parse_severity(std::string_view text, std::string_view what) {
  const auto* const found = std::ranges::find(kSeverityNames, lower(text));
  if (found == kSeverityNames.end())
    throw UsageError("{}: '{}' is not info, warning or critical", what, text);
  return static_cast<Severity>(found - kSeverityNames.begin());
}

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

std::vector<Event> judge(std::span<const Watch> watches, const PollRecord& poll, WatchState& state) {
  Alerts& alerts = state.alerts;
  std::vector<Event> events;
  if (poll.status == Status::lost) return events;
  const auto end = [&](Alerts::iterator alert, const std::string& text) {
    // It clears at the destinations that got it: at none, if a silence held it back.
    const Alert& ended = alert->second;
    if (ended.firing)
      events.push_back({"clear", text, alert->first, ended.severity, ended.is_held_back, ended.fired_as});
    return alerts.erase(alert);
  };

  // A view that hides the processes may well hide the `proc` lines too.
  const bool knows_limits = poll.limits && poll.status != Status::no_processes;
  if (poll.limits && (knows_limits || !poll.limits->empty())) state.has_proc_lines = !poll.limits->empty();

  std::vector<Watch> chosen = watches_for(watches, poll, state.has_proc_lines);
  const bool needs_processes = state.has_proc_lines || std::ranges::any_of(chosen, [](const Watch& watch) {
                                 return watch.condition && watch.condition->quantity->of_processes != nullptr;
                               });
  if (needs_processes) chosen.push_back({.name = std::string(kPartial), .for_seconds = kPartialSeconds});
  std::set<std::string> watched;
  PollToJudge figures(poll);
  for (const Watch& watch : chosen) {
    const auto verdict =
        watched.insert(watch.name).second ? verdict_of(watch, poll, figures, needs_processes) : std::nullopt;
    if (verdict && verdict->is_bad) {
      Alert& alert = alerts.try_emplace(watch.name, Alert{poll.time}).first->second;
      alert.since = std::min(alert.since, poll.time);  // the clock may have stepped back
      if (poll.time - alert.since >= watch.for_seconds && !std::exchange(alert.firing, true)) {
        alert.severity = watch.severity;
        alert.fired_as = poll.host.name_and_tags();
        events.push_back({"alert", verdict->text, watch.name, watch.severity, false, alert.fired_as,
                          watch.condition ? watch.condition->quantity->topic() : ""});
      }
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
