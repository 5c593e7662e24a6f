#include "model/memory.hpp"

namespace hostwalk {
namespace {

void drop_outside(OptionalInt& figure, OptionalInt most) {
  if (figure && (*figure < 0 || (most && *figure > *most))) figure.reset();
}

/// Whether free + cache exceeds the total, which shows that the agent counts the cache as free already.
bool cache_is_in_free(const Memory& memory) {
  return add_if_known(memory.free_kib, add_if_known(memory.buffers_kib, memory.cached_kib)) >
         memory.total_kib;
}

OptionalInt without_cache(const Memory& memory) {
  return subtract_if_known(subtract_if_known(memory.total_kib, memory.free_kib),
                           add_if_known(memory.buffers_kib, memory.cached_kib));
}

}  // namespace

std::string_view to_text(MemoryRule rule) {
  return rule == MemoryRule::available ? "available" : rule == MemoryRule::classic ? "classic" : "ram-row";
}

Memory settle(Memory raw, const MemoryContext& context) {
  Memory memory = raw;
  if (memory.total_kib <= 0) memory.total_kib.reset();
  OptionalInt ram_row_used_kib = context.ram_row_used_kib;
  for (OptionalInt* part : {&memory.free_kib, &memory.buffers_kib, &memory.cached_kib, &memory.shared_kib,
                            &memory.available_kib, &memory.arc_reclaimable_kib, &ram_row_used_kib}) {
    drop_outside(*part, memory.total_kib);
  }
  drop_outside(memory.swap_total_kib, std::nullopt);
  drop_outside(memory.swap_used_kib, memory.swap_total_kib);

  memory.used_kib.reset();
  memory.rule.reset();
  if (!memory.total_kib) return memory;
  if (memory.available_kib) {
    memory.rule = MemoryRule::available;
    memory.used_kib = subtract_if_known(memory.total_kib, memory.available_kib);
  } else if (const OptionalInt used = without_cache(memory); used && !cache_is_in_free(memory)) {
    memory.rule = MemoryRule::classic;
    const std::int64_t shared = context.shared_hides_in_cached ? memory.shared_kib.value_or(0) : 0;
    memory.used_kib = *used + std::min(shared, *memory.cached_kib);
  } else if (ram_row_used_kib || memory.free_kib) {
    memory.rule = MemoryRule::ram_row;
    memory.used_kib =
        ram_row_used_kib ? ram_row_used_kib : subtract_if_known(memory.total_kib, memory.free_kib);
  }
  // Every rule counts the ZFS ARC as used, since no kernel reports it as cache.
  memory.used_kib = subtract_if_known(memory.used_kib, memory.arc_reclaimable_kib.value_or(0));
  return memory;
}

std::optional<double> used_percent(const Memory& memory) {
  return percent(memory.used_kib, memory.total_kib);
}

std::optional<double> swap_used_percent(const Memory& memory) {
  return memory.swap_total_kib == 0 ? 0.0 : percent(memory.swap_used_kib, memory.swap_total_kib);
}

ClassicMemory classic(const Memory& memory, bool buffers_used) {
  ClassicMemory figures;
  figures.used_kib = buffers_used || cache_is_in_free(memory)
                         ? subtract_if_known(memory.total_kib, memory.free_kib)
                         : without_cache(memory);
  figures.used_percent = percent(figures.used_kib, memory.total_kib);
  figures.combined_total_kib = add_if_known(memory.total_kib, memory.swap_total_kib);
  figures.combined_used_kib = add_if_known(figures.used_kib, memory.swap_used_kib);
  figures.combined_used_percent = percent(figures.combined_used_kib, figures.combined_total_kib);
  return figures;
}

OptionalInt unaccounted_kib(OptionalInt total_kib, const Pools& pools) {
  if (!total_kib) return std::nullopt;
  for (const OptionalInt& pool : pools) *total_kib -= pool.value_or(0);
  return total_kib;
}

}  // namespace hostwalk
