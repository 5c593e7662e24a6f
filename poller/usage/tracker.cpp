#include "poller/usage/tracker.hpp"

namespace hostwalk::usage {
namespace {

// Around snmpd's 30 s cache, from the last change of the table.
constexpr std::int64_t kSurelyCachedCs = 2900;
constexpr std::int64_t kSurelyReloadedCs = 3200;
constexpr std::int64_t kUnchangedIsReadingCs = 3500;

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
  return std::ranges::any_of(reading.counters, [](const Counter& counter) { return counter.cpu_cs > 0; });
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
    if (counter.cpu_cs <= 0) continue;
    const Counter* const later = find_counter(now.counters, counter.key);
    balance += later != nullptr && later->cpu_cs >= counter.cpu_cs ? 1 : -1;
  }
  return balance > 0;
}

}  // namespace

Passage Tracker::observe(const Clocks& clocks) {
  Passage passage;
  if (baseline_.last_seen) {
    passage = time_passed(*baseline_.last_seen, clocks, baseline_.uptime_in_ms);
    baseline_.uptime_in_ms = passage.uptime_in_ms;
    baseline_.uptime_wraps += passage.uptime_wrapped ? 1 : 0;
    if (passage.agent_restarted) {
      baseline_.caching = Caching::unknown;
      baseline_.foreign_unit = false;
    }
    may_have_rebooted_ |= passage.may_have_rebooted;
    if (passage.rebooted || (may_have_rebooted_ && !baseline_.reading)) note_reboot();
  }
  baseline_.last_seen = clocks;
  return passage;
}

void Tracker::note_reboot() {
  rebooted_ = true;
  may_have_rebooted_ = false;
  baseline_ = {.address = baseline_.address,
               .last_seen = baseline_.last_seen,
               .uptime_in_ms = baseline_.uptime_in_ms,
               .values_per_request = baseline_.values_per_request,
               .size_changed_ms = baseline_.size_changed_ms};
}

Figure Tracker::uptime_seconds() const {
  return usage::uptime_seconds(*baseline_.last_seen, baseline_.uptime_in_ms, baseline_.uptime_wraps);
}

std::int64_t Tracker::age_of_reading_cs() const {
  const auto& reading = baseline_.reading;
  if (!reading || reading->snapshot_time) return INT64_MAX;
  return time_passed(reading->clocks, *baseline_.last_seen, baseline_.uptime_in_ms).elapsed_cs.value_or(0);
}

bool Tracker::table_is_cached() const {
  if (const auto& walk = baseline_.untimed_walk) {
    const std::int64_t age_cs = own_elapsed_cs(walk->own, baseline_.last_seen->own);
    if (age_cs >= 0 && age_cs < kSurelyReloadedCs) return true;
  }
  return baseline_.caching == Caching::yes && age_of_reading_cs() < kSurelyReloadedCs &&
         baseline_.reading->complete;
}

std::chrono::milliseconds Tracker::wait_for_cache() const {
  const std::int64_t age = age_of_reading_cs();
  const bool at_the_edge =
      baseline_.caching != Caching::no && age >= kSurelyCachedCs && age < kSurelyReloadedCs;
  return std::chrono::milliseconds(at_the_edge ? (kSurelyReloadedCs - age) * 10 : 0);
}

bool Tracker::is_restricted(const ProcessTable& table) const {
  const auto& rows = table.rows;
  if (rows.empty() || !table.complete) return false;
  constexpr std::int64_t kMany = 20;
  const bool shrank = baseline_.usual_rows >= kMany && std::ssize(rows) <= baseline_.usual_rows / 10;
  const bool only_the_agent =
      std::ranges::all_of(rows, [](const Process& row) { return row.name == "snmpd"; });
  const bool sees_init = rows.front().index <= 1;
  if (only_the_agent) return shrank || !sees_init;
  return shrank && !sees_init &&
         std::ranges::any_of(rows, [](const Process& row) { return row.name == "snmpd"; });
}

std::pair<const LastReading*, Span> Tracker::measure_from(const LastReading& now, Figure cpus) const {
  const auto& before = baseline_.reading;
  if (!before || before->by_name != now.by_name || before->discontinuity != now.discontinuity) return {};
  // Between snmpd's own table and ours lie up to 30 s of its cache.
  if (before->snapshot_time.has_value() != now.snapshot_time.has_value()) return {};
  const Figure elapsed_cs = now.snapshot_time
                                ? static_cast<std::uint32_t>(*now.snapshot_time - *before->snapshot_time)
                                : time_passed(before->clocks, now.clocks, baseline_.uptime_in_ms).elapsed_cs;
  if (elapsed_cs <= 0 || elapsed_cs > INT32_MAX) return {};
  return {&*before, {*elapsed_cs, cpus}};
}

Tracker::Age Tracker::judge_age(const LastReading& now, bool from_net_snmp) {
  const auto& before = baseline_.reading;
  if (!before || before->by_name || !has_counters(now)) return Age::fresh;
  if (now.snapshot_time)
    return now.snapshot_time == before->snapshot_time && before->complete ? Age::same_as_before : Age::fresh;

  const std::int64_t age = age_of_reading_cs();
  if (!before->complete || !now.complete)
    return age < kUnchangedIsReadingCs && nothing_moved(*before, now) ? Age::perhaps_as_before : Age::fresh;
  if (age < kUnchangedIsReadingCs && before->mem_kib == now.mem_kib && before->counters == now.counters) {
    baseline_.caching = Caching::yes;
    return Age::same_as_before;
  }
  if (!from_net_snmp) {
    baseline_.caching = Caching::unknown;  // it may just have been idle
  } else if (age < kSurelyCachedCs && baseline_.caching != Caching::no) {
    const bool is_first = baseline_.caching != Caching::changed_early;
    baseline_.caching = is_first ? Caching::changed_early : Caching::no;
    if (is_first) return Age::after_an_old_one;
  }
  return Age::fresh;
}

Credit Tracker::read_untimed(const ProcessTable& table, const Moment& walked_at) {
  if (table.from_net_snmp && !table.snapshot_time && baseline_.caching != Caching::no)
    baseline_.untimed_walk = Clocks{walked_at};
  Credit credit = credit_processes(table, nullptr, {});
  if (credit.doubt.empty())
    credit.doubt = "the poller was paused during this poll, so its CPU is counted with the next reading";
  return credit;
}

Credit Tracker::read(const ProcessTable& table, Figure cpus) {
  baseline_.untimed_walk.reset();
  LastReading now = remember(table, *baseline_.last_seen);
  if (std::exchange(may_have_rebooted_, false) && baseline_.reading &&
      !counters_survived(*baseline_.reading, now))
    note_reboot();

  const Age age = judge_age(now, table.from_net_snmp);
  if (age == Age::same_as_before) return {.listed = storage::Listed::as_before};
  if (age == Age::perhaps_as_before) now.clocks = baseline_.reading->clocks;
  const auto [before, span] = measure_from(now, cpus);
  Credit credit =
      credit_processes(table, age == Age::fresh && !baseline_.foreign_unit ? before : nullptr, span);
  // Counters in another unit look believable in a quiet interval, so where that is a known habit of the
  // platform, the verdict stays. Elsewhere it was more likely a glitch, and the next interval is judged anew.
  baseline_.foreign_unit |= credit.foreign_unit && table.platform->cpu_unit_is_doubtful;
  now.paces = std::move(credit.paces);
  if (baseline_.foreign_unit) credit.doubt = kTooFast;
  if (table.complete) baseline_.usual_rows = std::ssize(table.rows);
  baseline_.reading = std::move(now);
  return credit;
}

Credit Tracker::read(const NameTable& table, Figure cpus) {
  LastReading now{.clocks = *baseline_.last_seen,
                  .by_name = true,
                  .complete = table.complete,
                  .snapshot_time = table.snapshot_time,
                  .discontinuity = table.discontinuity,
                  .host_busy_cs = table.host_busy_cs};
  for (const NameRow& row : table.rows)
    now.counters.push_back({row.key, row.cpu_cs.value_or(Counter::kUnknown)});
  std::ranges::sort(now.counters, {}, &Counter::key);
  may_have_rebooted_ = false;  // the discontinuity marker tells
  baseline_.caching = Caching::unknown;

  const auto& last = baseline_.reading;
  if (last && last->by_name && last->complete && last->snapshot_time == now.snapshot_time)
    return {.listed = storage::Listed::as_before};
  const auto [before, span] = measure_from(now, cpus);
  Credit credit = credit_names(table, before, span);
  baseline_.reading = std::move(now);
  return credit;
}

}  // namespace hostwalk::usage
