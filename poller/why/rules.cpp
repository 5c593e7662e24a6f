#include "poller/why/rules.hpp"

#include <map>
#include <set>

#include "common/text.hpp"

namespace hostwalk::why {
namespace {

/// For what is a finding although it may be usual. It is below that of any rise of the host's waits.
constexpr double kBaseWeight = 0.05;
/// In a window, a limit must be passed for so many polls.
constexpr int kPollsForStretch = 3;

/// A routine that takes half of the host is worth telling of all the same.
bool is_minor_routine(const Finding& finding) { return finding.episode.is_routine && finding.weight < 0.5; }

/// Whether the finding's processes may be among those of a name, service or user.
bool may_belong_to(const Finding& finding, const Suspect& suspect) {
  if (suspect.dimension == kByName) return finding.who.name == suspect.who.name;
  const std::string& owner = suspect.dimension == kByService ? finding.who.service : finding.who.user;
  return owner.empty() || owner == suspect.title();
}

class Rules {
 public:
  explicit Rules(const Evidence& evidence)
      : evidence_(evidence), capacity_(100.0 * static_cast<double>(evidence.cpus.value_or(1))) {}

  std::vector<Finding> apply() && {
    for (const Suspect& suspect : evidence_.suspects) find_cpu(suspect);
    find_cpu_of_host();
    for (const Suspect& suspect : evidence_.suspects) find_throttling(suspect);
    find_io();
    for (const Episode& episode : asked_episodes(evidence_.steal, kWaitRule))
      add(Kind::steal, episode, episode.excess() / 100);
    find_memory();
    for (const Disk& disk : evidence_.disks) find_filling(disk);
    // What comes hour after hour is habit. It is left out of a window, and comes last at a moment.
    if (!evidence_.is_moment) std::erase_if(findings_, is_minor_routine);
    for (Finding& finding : findings_) finding.weight /= is_minor_routine(finding) ? 100 : 1;
    return std::move(findings_);
  }

 private:
  bool was_asked_about(const Episode& episode) const {
    return episode.since < evidence_.until && episode.until >= evidence_.since;
  }

  /// Over a window, a single poll must stand out twice as far.
  std::vector<Episode> asked_episodes(const Trace& trace, Rule rule) const {
    std::vector<Episode> asked;
    for (const Episode& episode : find_episodes(trace, rule)) {
      const double usual = *episode.usual;
      const bool is_blip = episode.polls == 1
                               ? episode.excess() < 2 * std::max(rule.rise, usual * (rule.factor - 1))
                               : episode.excess() < rule.rise * 0.75;
      if (was_asked_about(episode) && (evidence_.is_moment || !is_blip)) asked.push_back(episode);
    }
    return asked;
  }

  std::vector<Episode> asked_stretches(const Trace& trace, double limit) const {
    std::vector<Episode> all = find_stretches(trace, limit);
    std::erase_if(all, [&](const Episode& stretch) {
      return !was_asked_about(stretch) ||
             (!evidence_.is_moment && stretch.polls < kPollsForStretch && !stretch.is_open);
    });
    return all;
  }

  Finding& add(Kind kind, const Episode& episode, double weight) {
    return findings_.emplace_back(Finding{kind, episode, weight});
  }

  static void blame_suspect(Finding& finding, const Suspect& suspect) {
    finding.subject = suspect.title();
    finding.who = suspect.who;
  }

  bool has_overlapping(Kind kind, const Episode& episode) const {
    return std::ranges::any_of(findings_, [&](const Finding& each) {
      return each.kind == kind && !is_minor_routine(each) && each.episode.overlaps(episode);
    });
  }

  /// How much of an episode's excess the CPU findings so far account for. If the episode is of a suspect,
  /// findings that are known to be about others do not count.
  double explained(const Episode& episode, const Suspect* suspect = nullptr) const {
    double sum = 0;
    for (const Finding& each : findings_) {
      if (!each.episode.overlaps(episode) || (suspect != nullptr && !may_belong_to(each, *suspect))) continue;
      const std::int64_t shared =
          std::min(each.episode.until, episode.until) - std::max(each.episode.since, episode.since);
      sum += each.episode.excess() * static_cast<double>(shared) /
             static_cast<double>(episode.until - episode.since);
    }
    return sum;
  }

  bool is_unexplained(const Episode& episode, const Suspect* suspect = nullptr) const {
    const double known = explained(episode, suspect);
    return known == 0 || episode.excess() - known >= std::max(kCpuRule.rise, episode.excess() / 3);
  }

  /// A command that takes over from another of its name, as after a restart with new parents, is no rise.
  bool has_rising_name(const Suspect& command, const Episode& episode) const {
    const auto name = std::ranges::find_if(evidence_.suspects, [&](const Suspect& each) {
      return each.dimension == kByName && each.who.name == command.who.name;
    });
    return name == evidence_.suspects.end() ||
           excess_during(name->cpu, episode).value_or(HUGE_VAL) >= episode.excess() / 2;
  }

  /// Commands come first, and then names, services and users, each for what those before leave unexplained.
  void find_cpu(const Suspect& suspect) {
    for (const Episode& episode : asked_episodes(suspect.cpu, kCpuRule)) {
      const bool is_news = suspect.dimension == kByCommand ? has_rising_name(suspect, episode)
                                                           : is_unexplained(episode, &suspect);
      if (!is_news) continue;
      Finding& finding = add(Kind::cpu, episode, std::min(episode.excess() / capacity_, 1.0));
      blame_suspect(finding, suspect);
      finding.dimension = suspect.dimension;
      finding.label = suspect.label;
    }
  }

  /// Blames the name with the highest score, or that name's command if one has most of it.
  template <typename Score>
  void blame_highest(Finding& finding, Trace Suspect::* trace, double least, Score score) const {
    const Suspect* best = nullptr;
    double highest = least;
    const auto find_higher = [&](const auto& is_candidate) {
      for (const Suspect& suspect : evidence_.suspects) {
        const double points = is_candidate(suspect) ? score(suspect.*trace, finding.episode).value_or(0) : 0;
        if (points <= highest) continue;
        best = &suspect;
        highest = points;
      }
    };
    find_higher(
        [](const Suspect& each) { return each.dimension == kByName || each.dimension == kByCommand; });
    if (best == nullptr) return;
    highest /= 2;
    find_higher([&name = best->who.name](const Suspect& each) {
      return each.dimension == kByCommand && each.who.name == name;
    });
    blame_suspect(finding, *best);
    finding.subject_amount = average_during(best->*trace, finding.episode);
  }

  void find_cpu_of_host() {
    for (const Episode& episode :
         asked_episodes(evidence_.busy, {std::max(kCpuRule.rise, capacity_ / 4), kCpuRule.factor})) {
      if (is_unexplained(episode))
        add(Kind::cpu, episode, std::min((episode.excess() - explained(episode)) / capacity_, 1.0));
    }
    if (!evidence_.cpus) return;
    for (const Episode& stretch : asked_stretches(evidence_.busy, capacity_ * kSaturatedPercent / 100)) {
      for (Finding& each : findings_)
        each.overlaps_saturation |= !is_minor_routine(each) && each.episode.overlaps(stretch);
      if (has_overlapping(Kind::cpu, stretch)) continue;
      Finding& finding = add(Kind::cpu, stretch,
                             kBaseWeight + (stretch.usual ? std::max(stretch.excess(), 0.0) / capacity_ : 0));
      finding.is_only_saturation = true;
      blame_highest(finding, &Suspect::cpu, 0, average_during);
    }
  }

  void find_throttling(const Suspect& service) {
    for (const Episode& episode : asked_episodes(service.throttled, kWaitRule)) {
      Finding& finding = add(Kind::throttled, episode, std::min(episode.excess() / capacity_, 1.0));
      blame_suspect(finding, service);
      finding.dimension = kByService;
      finding.label = service.label;
      finding.subject_amount = average_during(service.cpu, episode);
    }
  }

  void find_io() {
    constexpr double kLeastKibPerSecond = 200;
    for (const Episode& episode : asked_episodes(evidence_.iowait, kWaitRule))
      blame_highest(add(Kind::io, episode, episode.excess() / 100), &Suspect::io, kLeastKibPerSecond,
                    excess_during);
    // Busy CPUs are never idle, so they show no I/O wait however long tasks wait.
    for (const Episode& episode : asked_episodes(evidence_.io_pressure, kIoPressureRule)) {
      if (has_overlapping(Kind::io, episode)) continue;
      Finding& finding = add(Kind::io, episode, episode.excess() / 100);
      finding.is_of_pressure = true;
      blame_highest(finding, &Suspect::io, kLeastKibPerSecond, excess_during);
    }
  }

  void find_memory() {
    constexpr double kRisePercent = 10;
    constexpr double kFastestSwapKibPerSecond = 100 * 1024;
    for (const Episode& stretch : asked_stretches(evidence_.memory_pressure, kMemoryPressurePercent))
      add(Kind::memory, stretch, stretch.value / 100).is_of_pressure = true;
    for (const Episode& stretch : asked_stretches(evidence_.memory_used, kShortOfMemoryPercent)) {
      if (evidence_.memory_may_be_cache && (!stretch.usual || stretch.excess() < kRisePercent)) continue;
      // The memory in use says more than the pressure does, so it takes that finding's place.
      double weight = kBaseWeight + (stretch.usual ? std::max(stretch.excess(), 0.0) / 100 : 0);
      std::erase_if(findings_, [&](const Finding& each) {
        const bool is_same =
            each.kind == Kind::memory && each.is_of_pressure && each.episode.overlaps(stretch);
        if (is_same) weight = std::max(weight, each.weight);
        return is_same;
      });
      add(Kind::memory, stretch, weight);
    }
    for (const Episode& stretch : asked_stretches(evidence_.swapping, kSwappingKibPerSecond))
      add(Kind::swap, stretch, std::clamp(stretch.value / kFastestSwapKibPerSecond, 2 * kBaseWeight, 1.0));
  }

  void find_filling(const Disk& disk) {
    constexpr double kLeastWeight = kBaseWeight / 5;
    // The weight of each poll: 0 if all is well.
    Trace trouble;
    Trace used;
    double least_full = HUGE_VAL;
    for (const auto& [since, until, use] : disk.points) {
      if (!use.used_percent) continue;
      const double used_percent = static_cast<double>(*use.used_percent) / 100;
      const double fullness =
          std::max(used_percent, divide_if_known(use.inodes_used_percent, 100).value_or(0));
      least_full = std::min(least_full, fullness);
      const bool has_filled =
          fullness >= kFullPercent && (least_full <= fullness - 1 || use.full_in_seconds == 0);
      const double days_left = divide_if_known(use.full_in_seconds, kDay).value_or(HUGE_VAL);
      const double weight = has_filled                                                  ? 1
                            : days_left * 24 < 1                                        ? 3 * kBaseWeight
                            : days_left < 1                                             ? 3 * kLeastWeight
                            : use.full_in_seconds && used_percent >= kNearlyFullPercent ? 2 * kLeastWeight
                                                                                        : 0;
      const int polls = until - since > 3 * evidence_.interval_seconds ? kPollsForStretch : 1;
      trouble.push_back({since, until, weight, polls});
      used.push_back({since, until, used_percent, polls});
    }
    for (Episode stretch : asked_stretches(trouble, kLeastWeight)) {
      const UnixTime time = evidence_.is_moment ? std::min(evidence_.until, stretch.until)
                                                : std::min(stretch.peak_time, evidence_.until);
      const DiskPoint& point = *std::ranges::lower_bound(disk.points, time, {}, &DiskPoint::until);
      const double weight = std::ranges::lower_bound(trouble, time, {}, &Point::until)->value;
      const auto inodes = divide_if_known(point.use.inodes_used_percent, 100);
      const bool lacks_inodes =
          inodes >= kFullPercent && point.use.inodes_used_percent > point.use.used_percent;
      stretch.value = lacks_inodes ? *inodes : divide_if_known(point.use.used_percent, 100).value_or(0);
      stretch.usual = lacks_inodes ? std::nullopt : usual_before(used, stretch.since);
      if (weight == 0) continue;
      Finding& finding = add(Kind::disk, stretch, weight);
      finding.subject = disk.mount;
      finding.disk = point.use;
    }
  }

  const Evidence& evidence_;
  double capacity_;  ///< of all CPUs, where 100 is one core
  std::vector<Finding> findings_;
};

bool is_cause_of(const Finding& cause, const Finding& effect) {
  if (!cause.episode.overlaps(effect.episode)) return false;
  if (cause.kind == Kind::throttled) return effect.kind == Kind::cpu && effect.who.service == cause.subject;
  const bool is_short_of_memory = cause.kind == Kind::memory && (cause.growth || cause.is_of_pressure);
  if (!is_short_of_memory && cause.kind != Kind::swap) return false;
  const bool is_of_same_process = !effect.subject.empty() && effect.subject == cause.subject;
  return (effect.kind == Kind::swap && is_short_of_memory) ||
         (effect.kind == Kind::io && (effect.subject.empty() || is_of_same_process)) ||
         (effect.kind == Kind::cpu && (is_of_same_process || effect.subject.starts_with("kswapd")));
}

}  // namespace

std::vector<Finding> apply_rules(const Evidence& evidence) { return Rules(evidence).apply(); }

std::optional<Growth> find_growth(const Slice& earlier, const Slice& later, const LabelText& text_of) {
  constexpr double kLeastPercentOfMemory = 2;
  if (!earlier.listed) return std::nullopt;
  const auto growth_of = [&](const Usage& usage) {
    const Usage* const before = earlier.find(usage.label, usage.dimension);
    const std::int64_t to_kib = usage.tallies[kMem].high.value_or(0);
    return Growth{.since = earlier.last_poll,
                  .from_kib = before != nullptr ? before->tallies[kMem].high.value_or(to_kib) : 0,
                  .to_kib = to_kib};
  };
  const auto gain = [](const Growth& growth) { return growth.to_kib - growth.from_kib; };
  Growth of_name;
  for (const Usage& usage : later.names()) {
    if (usage.label == kHostTotal || gain(growth_of(usage)) <= gain(of_name)) continue;
    of_name = growth_of(usage);
    of_name.who = {text_of(usage.label), text_of(usage.label)};
  }
  const auto share = percent(gain(of_name), memory_of(later.fullest).total_kib);
  if (share < kLeastPercentOfMemory) return std::nullopt;

  // A command that is missing from the earlier poll may only have been too small to keep, or not been told.
  Growth best = of_name;
  std::int64_t most_kib = gain(of_name) / 2;
  for (const Usage& usage : later.series[kByCommand]) {
    Growth growth = growth_of(usage);
    growth.from_kib = std::max(growth.from_kib, growth.to_kib - gain(of_name));
    growth.who = attribution_from(text_of(usage.label));
    const bool is_known_before = earlier.find(usage.label, kByCommand) != nullptr ||
                                 !earlier.series[kByCommand].empty() || of_name.from_kib == 0;
    if (growth.who.name != of_name.who.name || gain(growth) <= most_kib || !is_known_before) continue;
    most_kib = gain(growth);
    best = std::move(growth);
  }
  best.share = *share / 100;
  best.left_host_short = used_percent(memory_of(later.fullest)) >= kShortOfMemoryPercent;
  return best;
}

void blame(Finding& finding, std::optional<Growth> growth) {
  if (!growth) return;
  finding.subject = growth->who.command;
  finding.who = growth->who;
  finding.weight = std::max(finding.weight, growth->share);
  finding.growth = std::move(growth);
}

bool is_daily_cycle(const Finding& finding) {
  constexpr double kAsGoodAsNone = 1;
  const auto [days_with_it, days_known] = finding.recurrence;
  const bool was_running = finding.episode.usual >= kAsGoodAsNone;
  return finding.kind == Kind::cpu && !finding.overlaps_saturation && was_running &&
         finding.episode.until - finding.episode.since > 2 * kHour && days_with_it > 0 &&
         2 * days_with_it >= days_known;
}

void blame_for_kill(Finding& kill, std::optional<Growth> growth) {
  // A container can run out of memory on a host that has plenty, and what grew elsewhere is then innocent.
  const bool is_related =
      growth && (growth->left_host_short || growth->who.command == kill.subject ||
                 (!growth->who.service.empty() && contains(kill.event_text, " in " + growth->who.service)));
  if (is_related) blame(kill, std::move(growth));
}

void merge_alike(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(), &Finding::weight);
  std::map<std::pair<Kind, std::string>, std::size_t> places;
  // An episode over midnight is found in both days.
  std::set<std::pair<std::size_t, UnixTime>> counted;
  std::vector<Finding> kept;
  for (Finding& finding : findings) {
    const auto [place, is_first] = places.try_emplace({finding.kind, finding.subject}, kept.size());
    const bool is_new = counted.emplace(place->second, finding.episode.since).second;
    if (is_first) {
      kept.push_back(std::move(finding));
    } else if (is_new && !kept[place->second].episode.overlaps(finding.episode)) {
      Finding& first = kept[place->second];
      first.repeats += 1 + finding.repeats;
      first.latest_repeat = std::max({first.latest_repeat, finding.latest_repeat, finding.episode.since});
    }
  }
  findings = std::move(kept);
}

void rank(std::vector<Finding>& findings) {
  // Swapping causes I/O, and memory causes both, so swapping takes its place first.
  for (const Kind kind : {Kind::throttled, Kind::swap, Kind::memory}) {
    for (Finding& cause : findings) {
      if (cause.kind != kind) continue;
      for (const Finding& effect : findings) {
        if (is_cause_of(cause, effect)) cause.weight = std::max(cause.weight, effect.weight * 1.001);
      }
    }
  }
  merge_alike(findings);
}

}  // namespace hostwalk::why
