#include "poller/usage/tracker.hpp"

namespace hostwalk::usage {
namespace {

// Around snmpd's 30 s cache, from the last change of the table.
constexpr std::int64_t kSurelyCachedCs = 2900;
constexpr std::int64_t kSurelyReloadedCs = 3200;
constexpr std::int64_t kUnchangedCountsAsFreshAfterCs = 3500;

LastReading remember(const ProcessTable& table, const Clocks& clocks) {
  LastReading reading{.clocks = clocks,
                      .complete = table.complete,
                      .host_ticks = table.host_ticks,
                      .snapshot_time = table.snapshot_time};
  reading.counters.reserve(table.rows.size());
  for (const Process& row : table.rows) {
    reading.counters.push_back({row.index, row.cpu_cs ? *row.cpu_cs : Counter::kUnknown});
    reading.mem_kib += row.mem_kib.value_or(0);
  }
  return reading;
}

bool has_counters(const LastReading& reading) {
  return std::ranges::any_of(reading.counters, [](const Counter& counter) { return counter.value > 0; });
}

bool nothing_moved(const LastReading& before, const LastReading& now) {
  return std::ranges::all_of(now.counters, [&](const Counter& counter) {
    const Counter* const earlier = find_counter(before.counters, counter.key);
    return earlier == nullptr || *earlier == counter;
  });
}

/// Whether most processes that had used CPU are still there with no less, as they cannot be after a reboot.
bool counters_survived(const LastReading& before, const LastReading& now) {
  std::int64_t balance = 0;
  for (const Counter& counter : before.counters) {
    if (counter.value <= 0) continue;
    const Counter* const later = find_counter(now.counters, counter.key);
    balance += later != nullptr && later->value >= counter.value ? 1 : -1;
  }
  return balance > 0;
}

}  // namespace

ElapsedTime Tracker::observe(const Clocks& clocks) {
  ElapsedTime elapsed;
  if (state_.last_seen) {
    elapsed = time_passed(*state_.last_seen, clocks, state_.uptime_in_ms);
    state_.uptime_in_ms = elapsed.uptime_in_ms;
    state_.uptime_wraps += elapsed.uptime_wrapped ? 1 : 0;
    if (elapsed.agent_restarted) {
      state_.caching = Caching::unknown;
      state_.foreign_unit = false;
    }
    may_have_rebooted_ |= elapsed.may_have_rebooted;
    if (elapsed.rebooted || (may_have_rebooted_ && !state_.reading)) note_reboot();
  }
  state_.last_seen = clocks;
  return elapsed;
}

void Tracker::note_reboot() {
  rebooted_ = true;
  may_have_rebooted_ = false;
  state_ = {.last_seen = state_.last_seen, .uptime_in_ms = state_.uptime_in_ms};
}

OptionalInt Tracker::uptime_seconds() const {
  return usage::uptime_seconds(*state_.last_seen, state_.uptime_in_ms, state_.uptime_wraps);
}

std::int64_t Tracker::age_of_reading_cs() const {
  const auto& reading = state_.reading;
  if (!reading || reading->snapshot_time) return INT64_MAX;
  return time_passed(reading->clocks, *state_.last_seen, state_.uptime_in_ms).elapsed_cs.value_or(0);
}

bool Tracker::table_is_cached() const {
  if (const auto& walk = state_.untimed_walk) {
    const std::int64_t age_cs = own_elapsed_cs(walk->own, state_.last_seen->own);
    if (age_cs >= 0 && age_cs < kSurelyReloadedCs) return true;
  }
  return state_.caching == Caching::yes && age_of_reading_cs() < kSurelyReloadedCs &&
         state_.reading->complete;
}

std::chrono::milliseconds Tracker::wait_for_cache() const {
  const std::int64_t age = age_of_reading_cs();
  const bool at_the_edge = state_.caching != Caching::no && age >= kSurelyCachedCs && age < kSurelyReloadedCs;
  return std::chrono::milliseconds(at_the_edge ? (kSurelyReloadedCs - age) * 10 : 0);
}

bool Tracker::is_restricted(const ProcessTable& table) const {
  const auto& rows = table.rows;
  if (rows.empty() || !table.complete) return false;
  constexpr std::int64_t kMany = 20;
  const bool shrank = state_.usual_rows >= kMany && std::ssize(rows) <= state_.usual_rows / 10;
  const bool only_the_agent =
      std::ranges::all_of(rows, [](const Process& row) { return row.name == "snmpd"; });
  const bool sees_init = rows.front().index <= 1;
  if (only_the_agent) return shrank || !sees_init;
  return shrank && !sees_init &&
         std::ranges::any_of(rows, [](const Process& row) { return row.name == "snmpd"; });
}

std::pair<const LastReading*, Interval> Tracker::measure_from(const LastReading& now,
                                                              OptionalInt cpus) const {
  const auto& before = state_.reading;
  if (!before || before->by_name != now.by_name || before->discontinuity != now.discontinuity) return {};
  // Between snmpd's own table and ours lie up to 30 s of its cache.
  if (before->snapshot_time.has_value() != now.snapshot_time.has_value()) return {};
  const OptionalInt elapsed_cs =
      now.snapshot_time ? static_cast<std::uint32_t>(*now.snapshot_time - *before->snapshot_time)
                        : time_passed(before->clocks, now.clocks, state_.uptime_in_ms).elapsed_cs;
  if (elapsed_cs <= 0 || elapsed_cs > INT32_MAX) return {};
  return {&*before, {*elapsed_cs, cpus}};
}

Tracker::Age Tracker::judge_age(const LastReading& now, bool from_net_snmp) {
  const auto& before = state_.reading;
  if (!before || before->by_name || !has_counters(now)) return Age::fresh;
  if (now.snapshot_time)
    return now.snapshot_time == before->snapshot_time && before->complete ? Age::same_as_before : Age::fresh;

  const std::int64_t age = age_of_reading_cs();
  if (!before->complete || !now.complete)
    return age < kUnchangedCountsAsFreshAfterCs && nothing_moved(*before, now) ? Age::perhaps_as_before
                                                                               : Age::fresh;
  if (age < kUnchangedCountsAsFreshAfterCs && before->mem_kib == now.mem_kib &&
      before->counters == now.counters) {
    state_.caching = Caching::yes;
    return Age::same_as_before;
  }
  if (!from_net_snmp) {
    state_.caching = Caching::unknown;  // it may just have been idle
  } else if (age < kSurelyCachedCs && state_.caching != Caching::no) {
    const bool is_first = state_.caching != Caching::changed_early;
    state_.caching = is_first ? Caching::changed_early : Caching::no;
    if (is_first) return Age::after_an_old_one;
  }
  return Age::fresh;
}

UsageByName Tracker::read_untimed(const ProcessTable& table, const Moment& walked_at) {
  if (table.from_net_snmp && !table.snapshot_time && state_.caching != Caching::no)
    state_.untimed_walk = Clocks{walked_at};
  UsageByName credit = credit_processes(table, nullptr, {});
  if (credit.doubt.empty())
    credit.doubt = "the poller was paused during this poll, so its CPU is counted with the next reading";
  return credit;
}

UsageByName Tracker::read(const ProcessTable& table, OptionalInt cpus) {
  state_.untimed_walk.reset();
  LastReading now = remember(table, *state_.last_seen);
  if (std::exchange(may_have_rebooted_, false) && state_.reading && !counters_survived(*state_.reading, now))
    note_reboot();

  const Age age = judge_age(now, table.from_net_snmp);
  if (age == Age::same_as_before) return {.listed = Listed::as_before};
  if (age == Age::perhaps_as_before) now.clocks = state_.reading->clocks;
  const auto [before, interval] = measure_from(now, cpus);
  UsageByName credit =
      credit_processes(table, age == Age::fresh && !state_.foreign_unit ? before : nullptr, interval);
  // Counters in another unit look believable in a quiet interval, so where that is a known habit of the
  // platform, the verdict stays. Elsewhere it was more likely a glitch, and the next interval is judged anew.
  state_.foreign_unit |= credit.foreign_unit && table.platform->cpu_unit_is_doubtful;
  now.paces = std::move(credit.paces);
  if (state_.foreign_unit) credit.doubt = kTooFast;
  if (table.complete) state_.usual_rows = std::ssize(table.rows);
  state_.reading = std::move(now);
  return credit;
}

UsageByName Tracker::read(const NameTable& table, OptionalInt cpus) {
  LastReading now{.clocks = *state_.last_seen,
                  .by_name = true,
                  .complete = table.complete,
                  .snapshot_time = table.snapshot_time,
                  .discontinuity = table.discontinuity,
                  .host_busy_cs = table.host_busy_cs,
                  .has_details = table.has_details()};
  const auto remember_rows = [&](Dimension dimension, std::span<const NameRow> rows) {
    for (const NameRow& row : rows) {
      for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
        const Metric& metric = kProcessMetrics[i];
        if (metric.kind == MetricKind::counter && metric.applies_to(dimension) &&
            (i == kCpu || now.has_details))
          now.counters.push_back({row.key_of(i), row.sample.figures[i].value_or(Counter::kUnknown)});
      }
    }
  };
  remember_rows(kByName, table.rows);
  for (const Dimension dimension : kProcessDimensions) remember_rows(dimension, table.details[dimension]);
  std::ranges::sort(now.counters, {}, &Counter::key);
  may_have_rebooted_ = false;  // the discontinuity marker tells
  state_.caching = Caching::unknown;

  const auto& last = state_.reading;
  if (last && last->by_name && last->complete && last->snapshot_time == now.snapshot_time)
    return {.listed = Listed::as_before};
  const auto [before, interval] = measure_from(now, cpus);
  UsageByName credit = credit_names(table, before, interval);
  state_.reading = std::move(now);
  return credit;
}

}  // namespace hostwalk::usage
