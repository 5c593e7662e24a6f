#include "poller/usage/baseline.hpp"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <type_traits>
#include <utility>

namespace hostwalk::usage {
namespace {

// The stored field numbers. Each describe() serves both directions.
template <typename Visit>
void describe(Clocks& clocks, Visit field) {
  field(1, clocks.own.boot), field(2, clocks.own.steady_ms), field(3, clocks.own.wall_ms);
  field(4, clocks.host_uptime), field(5, clocks.agent_uptime);
}

template <typename Visit>
void describe(HostTicks& ticks, Visit field) {
  field(1, ticks.busy), field(2, ticks.total);
}

template <typename Visit>
void describe(LastReading& last, Visit field) {
  field(1, last.clocks), field(2, last.by_name), field(3, last.complete), field(4, last.counters);
  field(5, last.mem_kib), field(6, last.host_ticks), field(7, last.snapshot_time);
  field(8, last.discontinuity), field(9, last.host_busy_cs), field(10, last.paces);
  field(11, last.has_details);
}

template <typename Visit>
void describe(CpuCounters& cpu, Visit field) {
  field(1, cpu.user), field(2, cpu.system), field(3, cpu.idle), field(4, cpu.iowait), field(5, cpu.steal);
}

template <typename Visit>
void describe(Freeing& freeing, Visit field) {
  field(1, freeing.before.time_ms), field(2, freeing.before.room_kib), field(3, freeing.freed_kib);
  field(4, freeing.fastest_kib_per_day);
}

template <typename Visit>
void describe(DiskTrend& disk, Visit field) {
  field(1, disk.mount), field(2, disk.polls), field(3, disk.hours), field(4, disk.days);
  field(5, disk.freeing), field(6, disk.fastest_kib_per_day), field(7, disk.was_filling);
}

template <typename Visit>
void describe(Baseline& baseline, Visit field) {
  field(1, baseline.address), field(2, baseline.tracker.last_seen), field(3, baseline.tracker.reading);
  field(4, baseline.tracker.uptime_in_ms), field(5, baseline.tracker.uptime_wraps),
      field(6, baseline.tracker.caching);
  field(7, baseline.tracker.usual_rows), field(8, baseline.request_size.values);
  field(9, baseline.activity.swap_in_kib), field(10, baseline.activity.swap_out_kib),
      field(11, baseline.activity.oom_kills);
  field(12, baseline.tracker.foreign_unit), field(13, baseline.request_size.changed_at_ms),
      field(14, baseline.tracker.untimed_walk);
  field(15, baseline.cpu), field(16, baseline.disks);
}

template <typename T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;

template <typename T>
void write_field(protozero::pbf_writer& out, protozero::pbf_tag_type tag, T& value) {
  if constexpr (Optional<T>) {
    if (value) write_field(out, tag, *value);
  } else if constexpr (std::is_scalar_v<T>) {
    out.add_uint64(tag, static_cast<std::uint64_t>(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    out.add_string(tag, value);
  } else if constexpr (std::is_same_v<T, std::vector<Counter>>) {
    // Pairs of the step from the key before, and the counter plus one.
    protozero::packed_field_uint64 packed(out, tag);
    std::uint64_t key = 0;
    for (const Counter& counter : value) {
      packed.add_element(counter.key - std::exchange(key, counter.key));
      packed.add_element(static_cast<std::uint64_t>(counter.value) + 1);
    }
  } else if constexpr (std::is_same_v<T, std::vector<RoomAt>>) {
    // Pairs of the steps from the point before.
    protozero::packed_field_sint64 packed(out, tag);
    RoomAt before;
    for (const RoomAt& point : value) {
      packed.add_element(point.time_ms - before.time_ms);
      packed.add_element(point.room_kib - before.room_kib);
      before = point;
    }
  } else if constexpr (std::is_same_v<T, std::vector<DiskTrend>>) {
    for (DiskTrend& each : value) write_field(out, tag, each);
  } else {
    protozero::pbf_writer inner(out, tag);
    describe(value,
             [&](protozero::pbf_tag_type inner_tag, auto& member) { write_field(inner, inner_tag, member); });
  }
}

template <typename T>
void read_message(protozero::pbf_reader in, T& message);

template <typename T>
void read_field(protozero::pbf_reader& in, T& value) {
  const auto expected =
      std::is_scalar_v<T> ? protozero::pbf_wire_type::varint : protozero::pbf_wire_type::length_delimited;
  if (!Optional<T> && in.wire_type() != expected) throw protozero::unknown_pbf_wire_type_exception();
  if constexpr (Optional<T>) {
    read_field(in, value.emplace());
  } else if constexpr (std::is_scalar_v<T>) {
    value = static_cast<T>(in.get_uint64());
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = in.get_string();
  } else if constexpr (std::is_same_v<T, std::vector<Counter>>) {
    const auto packed = in.get_packed_uint64();
    value.reserve(packed.size() / 2);
    std::uint64_t key = 0;
    for (auto number = packed.begin(); number != packed.end();) {
      key += *number++;
      if (number != packed.end()) value.push_back({key, static_cast<std::int64_t>(*number++ - 1)});
    }
  } else if constexpr (std::is_same_v<T, std::vector<RoomAt>>) {
    const auto packed = in.get_packed_sint64();
    const std::vector<std::int64_t> steps(packed.begin(), packed.end());
    RoomAt point;
    for (std::size_t i = 0; i + 1 < steps.size(); i += 2) {
      constexpr std::int64_t kLargestStep = std::int64_t{1} << 48;
      const auto is_sane = [](std::int64_t step) { return step > -kLargestStep && step < kLargestStep; };
      if (value.size() > 100 || !is_sane(steps[i]) || !is_sane(steps[i + 1]))
        throw protozero::invalid_length_exception();
      value.push_back(point = {point.time_ms + steps[i], point.room_kib + steps[i + 1]});
    }
  } else if constexpr (std::is_same_v<T, std::vector<DiskTrend>>) {
    read_field(in, value.emplace_back());
  } else {
    read_message(in.get_message(), value);
  }
}

template <typename T>
void read_message(protozero::pbf_reader in, T& message) {
  while (in.next()) {
    const protozero::pbf_tag_type found = in.tag();
    bool known = false;
    describe(message, [&](protozero::pbf_tag_type tag, auto& member) {
      if (tag != found) return;
      read_field(in, member);
      known = true;
    });
    if (!known) in.skip();
  }
}

}  // namespace

std::string encode(const Baseline& baseline) {
  std::string bytes;
  protozero::pbf_writer out(bytes);
  // write_field() only reads.
  describe(const_cast<Baseline&>(baseline),
           [&](protozero::pbf_tag_type tag, auto& member) { write_field(out, tag, member); });
  return bytes;
}

Baseline decode_baseline(std::string_view bytes) {
  try {
    Baseline baseline;
    read_message(protozero::pbf_reader(bytes.data(), bytes.size()), baseline);
    return baseline;
  } catch (const protozero::exception&) {
    return {};
  }
}

}  // namespace hostwalk::usage
