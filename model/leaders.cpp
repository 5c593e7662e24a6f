#include "model/leaders.hpp"

namespace hostwalk {
namespace {

/// Marks the `most` items with the highest scores above zero.
template <typename Item, typename Score>
void mark_highest(std::span<const Item> items, std::size_t most, Score score, std::vector<bool>& marks) {
  std::vector<std::pair<std::int64_t, std::size_t>> ranked;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const std::int64_t points = score(items[i]);
    if (points <= 0) continue;
    ranked.reserve(items.size());  // only now, as for most figures no item scores at all
    ranked.emplace_back(-points, i);
  }
  if (ranked.size() > most) {
    std::ranges::nth_element(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(most));
    ranked.resize(most);
  }
  for (const auto& [points, i] : ranked) marks[i] = true;
}

}  // namespace

bool is_notable_cpu(std::int64_t cpu_cs, std::int64_t elapsed_cs) {
  // Half a percent of a core, or a whole second; but more than starting a small program takes.
  return cpu_cs >= std::clamp<std::int64_t>(elapsed_cs / 200, 3, 100);
}

bool is_notable_io(std::int64_t kib, std::int64_t elapsed_cs) {
  // 10 KiB a second, or 10 MiB in all.
  return kib >= std::clamp<std::int64_t>(elapsed_cs / 10, 64, 10'240);
}

std::vector<bool> find_leaders(std::span<const Sample> samples, OptionalInt elapsed_cs) {
  std::vector<bool> marks(samples.size());
  const auto by_gauge = [&](std::size_t metric, std::size_t most) {
    mark_highest(
        samples, most, [&](const Sample& sample) { return sample.figures[metric].value_or(0); }, marks);
  };
  by_gauge(kMem, 8);
  by_gauge(kSwap, 2);
  by_gauge(kFiles, 2);
  if (!elapsed_cs) return marks;

  const auto by_time = [&](std::size_t metric, std::size_t most) {
    const auto score = [&](const Sample& sample) {
      const std::int64_t cs = sample.figures[metric].value_or(0);
      return is_notable_cpu(cs, *elapsed_cs) ? cs : 0;
    };
    mark_highest(samples, most, score, marks);
  };
  by_time(kCpu, 12);
  by_time(kWait, 2);
  const auto io = [&](const Sample& sample) {
    const std::int64_t kib = sample.figures[kRead].value_or(0) + sample.figures[kWrite].value_or(0);
    return is_notable_io(kib, *elapsed_cs) ? kib : 0;
  };
  mark_highest(samples, 5, io, marks);
  return marks;
}

std::vector<Sample> keep_leaders(std::vector<Sample> samples, OptionalInt elapsed_cs) {
  const std::vector<bool> leads = find_leaders(samples, elapsed_cs);
  std::vector<Sample> leaders;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (leads[i]) leaders.push_back(std::move(samples[i]));
  }
  return leaders;
}

void keep_leading_commands(Slice& rollup) {
  std::vector<Usage>& commands = rollup.series[kByCommand];
  std::vector<bool> marks(commands.size());
  const auto by = [&](std::size_t most, auto score) { mark_highest<Usage>(commands, most, score, marks); };
  const auto high = [](std::size_t metric) {
    return [metric](const Usage& usage) { return usage.tallies[metric].high.value_or(0); };
  };
  by(10, [](const Usage& usage) { return usage.tallies[kCpu].total; });
  by(5, [](const Usage& usage) { return usage.tallies[kRead].total + usage.tallies[kWrite].total; });
  by(10, high(kCpu));
  by(8, high(kMem));
  for (const std::size_t metric : {kRead, kWrite}) by(3, high(metric));
  for (const std::size_t metric : {kWait, kSwap, kFiles}) by(2, high(metric));
  std::vector<Usage> kept;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (marks[i]) kept.push_back(std::move(commands[i]));
  }
  commands = std::move(kept);
}

}  // namespace hostwalk
