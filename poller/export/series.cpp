#include "poller/export/series.hpp"

#include "model/process_name.hpp"

namespace hostwalk::exports {
namespace {

std::optional<double> bytes(OptionalInt kib) {
  return kib ? std::optional(static_cast<double>(*kib) * 1024) : std::nullopt;
}

}  // namespace

std::vector<Point> points_of(Status status, const Slice& processes, const Memory& memory,
                             const NameOf& name_of, std::size_t max_names) {
  std::vector<Point> points;
  // The values are in the order of kFamilies.
  const auto add = [&](std::size_t family, const std::string& name,
                       std::span<const std::optional<double>> values) {
    for (const auto& value : values) {
      if (value) points.push_back({family, name, to_hundredths(*value)});
      ++family;
    }
  };

  std::vector<Usage> names;
  std::ranges::copy_if(processes.names, std::back_inserter(names),
                       [](const Usage& usage) { return usage.name != kHostTotal && usage.ran(); });
  const std::size_t own = max_names == 0 ? names.size() : std::min(max_names, names.size());
  if (own < names.size())
    std::ranges::stable_sort(names, std::greater(),
                             [](const Usage& usage) { return std::pair(usage.cpu_cs, usage.mem_kib); });
  std::array<std::optional<double>, 3> rest;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::array<std::optional<double>, 3> values{processes.cpu_percent(names[i]),
                                                      bytes(names[i].mem_kib), names[i].count};
    if (i < own) add(kCpuFamily, name_of(names[i].name), values);
    for (std::size_t value = 0; i >= own && value < rest.size(); ++value)
      add_known(rest.at(value), values.at(value));
  }
  add(kCpuFamily, std::string(kRestName), rest);
  add(rest.size(), "",
      std::to_array<std::optional<double>>({answered(status) ? 1 : 0, status == Status::ok ? 1 : 0,
                                            processes.cpus, bytes(memory.total_kib), bytes(memory.used_kib),
                                            bytes(memory.available_kib), bytes(memory.swap_total_kib),
                                            bytes(memory.swap_used_kib)}));
  return points;
}

}  // namespace hostwalk::exports
