#include "agent/linux/slabs.hpp"

#include "common/text.hpp"

namespace hostwalk::agent {
namespace {

/// name active_objs num_objs objsize objperslab pagesperslab : tunables a b c : slabdata active_slabs
/// num_slabs shared
std::optional<SlabCache> parse_cache(std::string_view line) {
  const auto words = split(line, " \t");
  if (words.size() < 15 || words[12] != "slabdata") return std::nullopt;
  std::array<std::int64_t, 6> numbers{};
  constexpr std::array kPlaces{1, 2, 3, 5, 13, 14};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const auto number = parse_number<std::uint32_t>(words[kPlaces[i]]);
    const bool is_size = i == 2 || i == 3;
    if (!number || (is_size && *number >> 24 != 0)) return std::nullopt;
    numbers[i] = *number;
  }
  const auto [used, objects, object_bytes, pages_per_slab, slabs_used, slabs] = numbers;
  if (pages_per_slab > 4096) return std::nullopt;
  const std::int64_t free = std::max<std::int64_t>(objects - used, 0);
  // SLUB has no tunables and prints zeros for them. The older SLAB always has a limit.
  const bool counts_empty_slabs = words[8] != "0" || slabs != slabs_used;
  return SlabCache{
      std::string(words[0]),
      slabs_used * pages_per_slab,
      counts_empty_slabs ? subtract_if_known(slabs * pages_per_slab, slabs_used * pages_per_slab)
                         : std::nullopt,
      used,
      free,
      used * object_bytes,
      free * object_bytes,
      subtract_if_known(slabs * pages_per_slab * page_kib() * 1024, (used + free) * object_bytes)};
}

}  // namespace

Slabs read_slabs(const Root& proc) {
  const auto text = proc.read_expected("slabinfo", "the slab allocator's figures");
  if (!text) return {};
  Slabs slabs;
  SlabCache total{"(all)"};
  for (const std::string_view line : split(*text, "\n")) {
    const auto cache = parse_cache(line);
    if (!cache) continue;
    for (const auto member : {&SlabCache::pages_used, &SlabCache::objects_used, &SlabCache::objects_free,
                              &SlabCache::bytes_used, &SlabCache::bytes_free}) {
      total.*member += *cache.*member;
    }
    add_known(total.pages_free, cache->pages_free);
    slabs.caches.push_back(*cache);
  }
  if (slabs.caches.empty()) return {};
  if (const OptionalInt slab_kib = KeyedFigures(proc.read("meminfo").bytes)["Slab"]) {
    total.overhead_bytes = subtract_if_known(*slab_kib * 1024, total.bytes_used + total.bytes_free);
  }
  slabs.total = total;
  std::ranges::stable_sort(slabs.caches, std::greater(), [](const SlabCache& cache) {
    return cache.pages_used + cache.pages_free.value_or(0);
  });
  return slabs;
}

}  // namespace hostwalk::agent
