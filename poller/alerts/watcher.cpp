#include "poller/alerts/watcher.hpp"

#include <fmt/format.h>

#include <list>
#include <set>

#include "common/text.hpp"
#include "model/process_name.hpp"

namespace hostwalk::alerts {
namespace {

/// The alert kPartial waits, as a walk breaks off now and then.
constexpr std::int64_t kPartialSeconds = 300;
constexpr std::size_t kNotConfigured = SIZE_MAX;

/// The watches of one host: those of the configuration, those for its `proc` lines, and if there are any,
/// exactly one on whether it answers.
class HostWatches {
 public:
  struct Entry {
    const Watch* watch = nullptr;
    std::size_t place = kNotConfigured;  ///< among the configured ones
  };

  HostWatches(std::span<const Watch> configured, const PollRecord& poll, bool has_proc_lines)
      : needs_processes_(has_proc_lines) {
    const Watch* reachable = nullptr;
    for (std::size_t place = 0; place < configured.size(); ++place) {
      const Watch& watch = configured[place];
      if (!applies_to(watch, poll.host)) continue;
      if (watch.condition) add(watch, place);
      if (!watch.condition && reachable == nullptr) reachable = &watch;
    }
    if (poll.limits) add_proc_lines(*poll.limits);
    if (reachable != nullptr) {
      add(*reachable);
    } else if (!entries_.empty()) {
      add_own({.name = std::string(kReachable), .for_seconds = shortest_wait_, .severity = worst_severity_});
    } else if (has_proc_lines) {
      add_own({.name = std::string(kReachable)});
    }
    if (needs_processes_) add_own({.name = std::string(kPartial), .for_seconds = kPartialSeconds});
  }

  const std::vector<Entry>& entries() const { return entries_; }
  bool needs_processes() const { return needs_processes_; }

 private:
  void add(const Watch& watch, std::size_t place = kNotConfigured) {
    entries_.push_back({&watch, place});
    shortest_wait_ = std::min(shortest_wait_, watch.for_seconds);
    worst_severity_ = std::max(worst_severity_, watch.severity);
    needs_processes_ |= watch.condition && watch.condition->quantity->of_processes != nullptr;
  }

  void add_own(Watch watch) { add(own_.emplace_back(std::move(watch))); }

  void add_proc_lines(std::span<const ProcessLimit> limits) {
    std::set<std::string_view> names;
    for (const ProcessLimit& limit : limits) {
      if (!names.insert(limit.name).second) continue;
      // snmpd compares the kernel's cut name.
      const std::string process = limit.name.size() == kKernelNameLength ? limit.name + "*" : limit.name;
      const Range range(fmt::format("{}:{}", limit.least, limit.most ? std::to_string(*limit.most) : ""), "");
      add_own({.name = std::string(kFromSnmpd) + limit.name,
               .condition = {{&find_quantity("count", ""), process, {range}}}});
    }
  }

  std::vector<Entry> entries_;
  std::list<Watch> own_;
  bool needs_processes_;
  std::int64_t shortest_wait_ = INT64_MAX;
  Severity worst_severity_ = Severity::info;
};

}  // namespace

/// A poll as checks see it in stored history, so that both are judged by one function.
class Watcher::PollToJudge {
 public:
  PollToJudge(Watcher& watcher, const PollRecord& record, bool needs_processes)
      : watcher_(watcher), record_(record), needs_processes_(needs_processes) {}

  /// Nothing if the poll does not tell.
  std::optional<bool> is_bad(const HostWatches::Entry& entry) {
    const Watch& watch = *entry.watch;
    if (!watch.condition && watch.name == kPartial) {
      if (record_.listed == Listed::all) return false;
      const bool is_incomplete = record_.status == Status::partial && record_.listed != Listed::as_before;
      return is_incomplete ? std::optional(true) : std::nullopt;
    }
    if (!watch.condition)
      return !answered(record_.status) || (needs_processes_ && record_.status == Status::no_processes);
    const Condition& condition = *watch.condition;
    // A cached table is no new reading, so it changes no alert.
    if (condition.quantity->of_processes != nullptr && record_.listed == Listed::as_before)
      return std::nullopt;
    const Judgement judgement =
        entry.place == kNotConfigured
            ? judge_figure(condition, slice(), text_of_)
            : judge_matches(condition, slice(), text_of_, matches_for(entry.place, condition.per), false);
    return judgement.value || judgement.is_gone ? std::optional(judgement.level > 0) : std::nullopt;
  }

  /// For the event with which a watch fires or clears.
  std::string text(const Watch& watch, bool is_bad) {
    if (watch.name == kPartial)
      return is_bad ? "its process watches cannot be judged: " + record_.error
                    : "the host shows all of its processes";
    if (!watch.condition)
      return is_bad ? fmt::format("{}: {}", to_text(record_.status), record_.error) : "the host answers";
    const Condition& condition = *watch.condition;
    const Judgement figure = judge_figure(condition, slice(), text_of_);
    if (figure.is_gone) return condition.pattern + " is no longer there";
    return is_bad ? fmt::format("{} (range {}){}", figure.text, condition.ranges.front()->text(),
                                top_names(condition))
                  : figure.text;
  }

 private:
  const Slice& slice() {
    if (!slice_) {
      slice_ = Slice::of(poll_from(record_, [&](const std::string& label) {
        labels_.push_back(label);
        return std::ssize(labels_) - 1;
      }));
    }
    return *slice_;
  }

  /// At the first call for a dimension, it finds the matches of all watches in one pass over the series.
  Matches matches_for(std::size_t place, Dimension per) {
    if (!stand_ins_[per]) {
      stand_ins_[per].emplace(slice(), text_of_, per);
      matches_.resize(watcher_.watches_.size());
      for (const Usage& usage : slice().series[per]) {
        if (usage.label == kHostTotal) continue;
        for (const std::size_t each : watcher_.places_of_watches_on(labels_[usage.label])) {
          if (watcher_.watches_[each].condition->per == per) matches_[each].push_back(&usage);
        }
      }
    }
    return {matches_[place], *stand_ins_[per]};
  }

  /// "; top: a 50.0%, b 20.0%"
  std::string top_names(const Condition& condition) const {
    constexpr std::size_t kMostNames = 3;
    const Quantity& quantity = *condition.quantity;
    if (quantity.top_names_by.empty()) return "";
    const Measure& measure = *std::ranges::find(measures(), quantity.top_names_by, &Measure::name);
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

  Watcher& watcher_;
  const PollRecord& record_;
  bool needs_processes_;
  std::optional<Slice> slice_;
  std::vector<std::string> labels_{""};  ///< the first is that of kHostTotal
  LabelText text_of_ = [this](LabelId id) -> const std::string& { return labels_[id]; };
  ByDimension<std::optional<StandIns>> stand_ins_;
  std::vector<std::vector<const Usage*>> matches_;  ///< for each configured watch
};

const std::vector<std::size_t>& Watcher::places_of_watches_on(const std::string& label) {
  return places_by_label_.get(label, [&] {
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < watches_.size(); ++place) {
      const auto& condition = watches_[place].condition;
      if (condition && matches(condition->pattern, label)) places.push_back(place);
    }
    return places;
  });
}

std::vector<Event> Watcher::operator()(const PollRecord& poll, WatchState& state) {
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

  const HostWatches chosen(watches_, poll, state.has_proc_lines);
  PollToJudge figures(*this, poll, chosen.needs_processes());
  std::set<const Alert*> still_watched;
  for (const HostWatches::Entry& entry : chosen.entries()) {
    const Watch& watch = *entry.watch;
    const std::optional<bool> is_bad = figures.is_bad(entry);
    const auto found =
        is_bad == true ? alerts.try_emplace(watch.name, Alert{poll.time}).first : alerts.find(watch.name);
    if (found == alerts.end()) continue;
    if (is_bad == false) {
      end(found, figures.text(watch, false));
      continue;
    }
    Alert& alert = found->second;
    still_watched.insert(&alert);
    if (!is_bad.has_value()) continue;
    alert.since = std::min(alert.since, poll.time);  // the clock may have stepped back
    if (poll.time - alert.since >= watch.for_seconds && !std::exchange(alert.firing, true)) {
      alert.severity = watch.severity;
      alert.fired_as = poll.host.name_and_tags();
      events.push_back({"alert", figures.text(watch, true), watch.name, watch.severity, false, alert.fired_as,
                        watch.condition ? watch.condition->quantity->topic() : ""});
    }
  }
  // Without the host's own limits, it is not known what is watched.
  for (auto alert = alerts.begin(); knows_limits && alert != alerts.end();)
    alert = still_watched.contains(&alert->second) ? std::next(alert) : end(alert, "it is no longer watched");
  return events;
}

}  // namespace hostwalk::alerts
