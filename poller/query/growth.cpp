#include "poller/query/growth.hpp"

#include <cmath>

namespace hostwalk::query {

std::map<NameId, std::int64_t> memory_growth(Fleet& fleet, const FleetHost& host, const Slice& whole) {
  constexpr std::int64_t kParts = 8;
  const auto part_of = [&](UnixTime time) {
    return (time - whole.first_poll) * kParts / (whole.last_poll - whole.first_poll + 1);
  };
  std::array<Slice, kParts> parts;
  fleet.visit(
      host, {whole.first_poll, whole.last_poll}, Subject::processes,
      [&](UnixTime first, UnixTime last) { return part_of(first) == part_of(last); },
      [&](const Slice& slice) {
        parts.at(std::clamp<std::int64_t>(part_of(slice.first_poll), 0, kParts - 1)).add(slice);
      });

  std::map<NameId, std::int64_t> growth;
  for (const Usage& usage : whole.names) {
    std::vector<double> slopes;
    std::optional<std::pair<UnixTime, std::int64_t>> before;
    for (const Slice& part : parts) {
      const Usage in_part = part.usage_of(usage.name);
      if (in_part.count <= 0 || !in_part.mem_low_kib) continue;
      // Memory that rises is lowest at a part's first poll.
      if (before)
        slopes.push_back(static_cast<double>(*in_part.mem_low_kib - before->second) /
                         static_cast<double>(part.first_poll - before->first));
      before = {part.first_poll, *in_part.mem_low_kib};
    }
    if (slopes.size() < 2) continue;
    std::ranges::sort(slopes);
    growth[usage.name] = std::llround(slopes[(slopes.size() - 1) / 2] * kHour);
  }
  return growth;
}

}  // namespace hostwalk::query
