#include "model/tally.hpp"

namespace hostwalk {
namespace {

Tally tally_of_gauge(MetricKind kind, std::span<const PollHeader> polls, Values values) {
  Tally tally;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] >= 0) tally.add(Tally::of_reading(kind, values[i], polls[i].time));
  }
  return tally;
}

double rate_at(std::span<const PollHeader> polls, Values values, std::size_t i) {
  return static_cast<double>(values[i]) / static_cast<double>(*polls[i].elapsed_cs);
}

Spike spike_around(std::size_t peak, std::span<const PollHeader> polls, Values values) {
  const double least = rate_at(polls, values, peak) / 2;
  Spike spike{polls[peak].time, polls[peak].time};
  const auto joins = [&](std::size_t i) {
    // A poll that found the agent's table cached measured nothing, and the next one covers its time.
    if (polls[i].elapsed_cs <= 0) return polls[i].listed == Listed::as_before;
    if (rate_at(polls, values, i) < least) return false;
    spike.since =
        std::min(spike.since, polls[i].time - std::max<std::int64_t>(*polls[i].elapsed_cs / 100, 1));
    spike.until = std::max(spike.until, polls[i].time);
    spike.total += values[i];
    return true;
  };
  for (std::size_t i = peak; i < values.size() && joins(i);) ++i;
  for (std::size_t i = peak; i > 0 && joins(i - 1);) --i;
  return spike;
}

Tally tally_of_counter(std::span<const PollHeader> polls, Values values, bool is_detail) {
  Tally tally;
  std::optional<std::size_t> peak;
  double highest = -1;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const PollHeader& poll = polls[i];
    if (poll.elapsed_cs <= 0 || values[i] == kSeriesAbsent || (is_detail && !poll.has_details)) continue;
    if (values[i] == kUnknownValue) tally.unknown_cs += *poll.elapsed_cs;
    if (!poll.lists_all()) tally.unknown_cs -= *poll.elapsed_cs;
    if (values[i] == kUnknownValue) continue;
    tally.total += values[i];
    if (const double rate = rate_at(polls, values, i); rate > highest) {
      highest = rate;
      peak = i;
    }
  }
  if (!peak) return tally;
  tally.high = peak_rate(values[*peak], *polls[*peak].elapsed_cs);
  if (tally.total > 0) {
    tally.peak_time = polls[*peak].time;
    tally.spike = spike_around(*peak, polls, values);
  }
  return tally;
}

}  // namespace

Tally tally_of(MetricKind kind, std::span<const PollHeader> polls, Values values, bool is_detail) {
  return kind == MetricKind::counter ? tally_of_counter(polls, values, is_detail)
                                     : tally_of_gauge(kind, polls, values);
}

}  // namespace hostwalk
