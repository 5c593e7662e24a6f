#include "model/zfs_arc.hpp"

#include <array>
#include <cstdlib>

#include "common/text.hpp"

namespace hostwalk {
namespace {

constexpr auto kArcLines = std::to_array<std::pair<std::string_view, OptionalInt ArcStats::*>>({
    {"size", &ArcStats::size},
    {"c_min", &ArcStats::c_min},
    {"hdr_size", &ArcStats::hdr_size},
    {"dnode_size", &ArcStats::dnode_size},
    {"dbuf_size", &ArcStats::dbuf_size},
    {"bonus_size", &ArcStats::bonus_size},
    {"memory_all_bytes", &ArcStats::memory_all_bytes},
});

OptionalInt parse_arc_bytes(std::string_view text) {
  constexpr std::int64_t kPebibyte = std::int64_t{1} << 50;
  const OptionalInt bytes = parse_number<std::int64_t>(text);
  return bytes >= 0 && bytes < kPebibyte ? bytes : std::nullopt;
}

/// "size" for "zfs:0:arcstats:size" and for "kstat.zfs.misc.arcstats.size:"; empty for other statistics.
std::string_view arc_key_of(std::string_view name) {
  if (name.ends_with(':')) name.remove_suffix(1);
  for (const std::string_view prefix : {"zfs:0:arcstats:", "kstat.zfs.misc.arcstats."}) {
    if (name.starts_with(prefix)) return name.substr(prefix.size());
  }
  return {};
}

/// Whether a version such as "2.1.11-1" is before 2.2.7. Nothing if the text is no version.
std::optional<bool> predates_reclaimable_slab(std::string_view version) {
  const auto parts = split(trim(version), ".-_~+");
  std::array<int, 3> numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const auto number = i < parts.size() ? parse_number<int>(parts[i]) : std::nullopt;
    if (!number) return std::nullopt;
    numbers[i] = *number;
  }
  return numbers < std::array{2, 2, 7};
}

std::int64_t arc_already_available_kib(const ArcStats& arc, OptionalInt slab_reclaimable_kib,
                                       std::string_view zfs_version) {
  if (!arc.is_from_linux) return 0;
  const std::int64_t parts_kib = (arc.hdr_size.value_or(0) + arc.dnode_size.value_or(0)) / 1024;
  if (const auto is_old = predates_reclaimable_slab(zfs_version)) return *is_old ? 0 : parts_kib;
  return std::clamp<std::int64_t>(slab_reclaimable_kib.value_or(parts_kib), 0, parts_kib);
}

}  // namespace

ArcStats parse_arcstats(std::string_view text) {
  ArcStats arc;
  for (const std::string_view line : split(text, "\r\n")) {
    const auto words = split(line, " \t");
    // Linux's middle word is the type, and 4 is an unsigned number of 64 bits.
    const bool is_linux_form = words.size() == 3 && words[1] == "4";
    if (!is_linux_form && words.size() != 2) continue;
    const std::string_view key = is_linux_form ? words[0] : arc_key_of(words[0]);
    for (const auto& [name, member] : kArcLines) {
      if (name != key) continue;
      arc.*member = parse_arc_bytes(words.back());
      arc.is_from_linux = is_linux_form;
    }
  }
  return arc;
}

bool arc_is_of_another_machine(const ArcStats& arc, OptionalInt total_kib) {
  if (!total_kib || *total_kib <= 0) return false;
  if (arc.size && *arc.size / 1024 > *total_kib) return true;
  if (!arc.memory_all_bytes) return false;
  // On Linux both are one kernel counter, which a balloon driver can move between the two readings. Other
  // systems' agents may report the installed memory, of which the kernel sees a few percent less.
  const std::int64_t leeway_kib = *total_kib / (arc.is_from_linux ? 200 : 10);
  return std::abs(*arc.memory_all_bytes / 1024 - *total_kib) > leeway_kib;
}

OptionalInt arc_reclaimable_kib(const ArcStats& arc, OptionalInt total_kib, OptionalInt slab_reclaimable_kib,
                                std::string_view zfs_version) {
  const OptionalInt above_floor_bytes = subtract_if_known(arc.size, arc.c_min);
  if (!above_floor_bytes || arc_is_of_another_machine(arc, total_kib)) return std::nullopt;
  return subtract_if_known(*above_floor_bytes / 1024,
                           arc_already_available_kib(arc, slab_reclaimable_kib, zfs_version));
}

}  // namespace hostwalk
