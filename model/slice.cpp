#include "model/slice.hpp"

namespace hostwalk {
namespace {

Usage usage_at_poll(const Sample& sample, const Slice& slice) {
  const std::int64_t elapsed_cs = slice.measured_cs;
  const std::int64_t cpu_cs = sample.cpu_cs.value_or(0);
  return {.name = sample.name,
          .cpu_cs = cpu_cs,
          .unknown_cs = (sample.cpu_cs ? 0 : elapsed_cs) - slice.partial_cs,
          .cpu_peak = cpu_cs > 0 && elapsed_cs > 0 ? (20'000 * cpu_cs + elapsed_cs) / (2 * elapsed_cs) : 0,
          .mem_kib = sample.mem_kib,
          .mem_low_kib = sample.mem_kib,
          .count = sample.count};
}

}  // namespace

Slice Slice::of_poll(const Poll& poll, const Listing& listing) {
  Slice slice{.time = poll.time,
              .first_poll = poll.time,
              .last_poll = poll.time,
              .poll_id = poll.id,
              .status = poll.status,
              .cpus = poll.cpus,
              .memory_time = poll.time,
              .memory = poll.memory};
  if (poll.listed == Listed::nothing) return slice;
  slice.measured_cs = poll.elapsed_cs.value_or(0);
  slice.listed = poll.listed != Listed::some;
  slice.partial_cs = slice.listed ? 0 : slice.measured_cs;

  // The sum of part of a table is no total.
  Sample total{.name = kHostTotal, .cpu_cs = std::nullopt};
  slice.names.reserve(listing.size() + 1);
  slice.names.emplace_back();
  for (const Sample& sample : listing) {
    if (sample.has_left() && sample.cpu_cs == 0) continue;
    slice.names.push_back(usage_at_poll(sample, slice));
    if (!slice.listed) continue;
    add_known(total.cpu_cs, sample.cpu_cs);
    add_known(total.mem_kib, sample.mem_kib);
    add_known(total.count, sample.count);
  }
  if (poll.cpus && total.cpu_cs) total.cpu_cs = std::min(*total.cpu_cs, *poll.cpus * slice.measured_cs);
  slice.names.front() = usage_at_poll(total, slice);
  return slice;
}

void Slice::add(const Slice& other) {
  if (other.empty()) return;
  if (empty()) {
    *this = other;
    return;
  }
  resolution = std::max(resolution, other.resolution);
  time = std::min(time, other.time);
  first_poll = std::min(first_poll, other.first_poll);
  last_poll = std::max(last_poll, other.last_poll);
  poll_id.reset();
  status.reset();
  measured_cs += other.measured_cs;
  partial_cs += other.partial_cs;
  listed = listed || other.listed;
  keep_highest(cpus, other.cpus);
  if (std::pair(other.memory.used_kib, other.memory.total_kib) >
      std::pair(memory.used_kib, memory.total_kib)) {
    memory = other.memory;
    memory_time = other.memory_time;
  }
  merge_by_name(names, std::span(other.names), [](Usage& usage, const Usage& more) {
    usage.cpu_cs += more.cpu_cs;
    usage.unknown_cs += more.unknown_cs;
    usage.cpu_peak = std::max(usage.cpu_peak, more.cpu_peak);
    keep_highest(usage.mem_kib, more.mem_kib);
    keep_lowest(usage.mem_low_kib, more.mem_low_kib);
    keep_highest(usage.count, more.count);
  });
}

Usage Slice::usage_of(NameId name) const {
  const auto found = std::ranges::lower_bound(names, name, {}, &Usage::name);
  if (found != names.end() && found->name == name) return *found;
  return listed ? Usage{.name = name, .mem_kib = 0, .count = 0} : Usage{.name = name};
}

std::optional<double> Slice::cpu_percent(const Usage& usage) const {
  return percent(usage.cpu_cs, measured_cs - partial_cs - usage.unknown_cs);
}

std::optional<double> Slice::cpu_peak_percent(const Usage& usage) const {
  return cpu_percent(usage) ? std::optional(static_cast<double>(usage.cpu_peak) / 100) : std::nullopt;
}

}  // namespace hostwalk
