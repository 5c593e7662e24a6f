#include "poller/query/command_usage.hpp"

#include <map>

#include "model/leaders.hpp"
#include "model/process_name.hpp"

namespace hostwalk::query {
namespace {

bool used_notably(const Tallies& tallies, std::int64_t elapsed_cs) {
  return is_notable_cpu(tallies[kCpu].total, elapsed_cs) ||
         is_notable_io(tallies[kRead].total + tallies[kWrite].total, elapsed_cs);
}

/// What is left of a name's counters without its commands'. Peaks and levels cannot be taken apart.
Usage remainder_of(const Usage& name, const Tallies& commands) {
  Usage rest{name.label};
  for (std::size_t i = 0; i < name.tallies.size(); ++i) {
    const Tally& whole = name.tallies[i];
    if (kProcessMetrics[i].kind != MetricKind::counter) continue;
    rest.tallies.set(i, {.high = whole.high ? OptionalInt(0) : std::nullopt,
                         .total = std::max<std::int64_t>(whole.total - commands[i].total, 0),
                         .unknown_cs = whole.unknown_cs});
  }
  return rest;
}

}  // namespace

std::vector<CommandUsage> commands_in(const Slice& slice, const LabelText& text_of) {
  std::vector<CommandUsage> found;
  std::map<std::string, Tallies> by_name;
  for (const Usage& usage : slice.series[kByCommand]) {
    const CommandUsage& command =
        found.emplace_back(CommandUsage{attribution_from(text_of(usage.label)), usage});
    Tallies& sums = by_name[command.who.name];
    for (std::size_t i = 0; i < usage.tallies.size(); ++i) sums.to_change(i).total += usage.tallies[i].total;
  }
  const auto has_pid = [](const Usage& usage) { return usage.tallies[kPid].high.has_value(); };
  const bool tells_commands = !found.empty() || std::ranges::any_of(slice.names(), has_pid);
  for (const Usage& usage : slice.names()) {
    if (usage.label == kHostTotal || !usage.ran()) continue;
    if (tells_commands && !has_pid(usage) && !used_notably(usage.tallies, slice.measured_cs)) continue;
    const std::string& name = text_of(usage.label);
    if (name == kOtherName) continue;
    const auto commands = by_name.find(name);
    if (commands == by_name.end()) {
      found.push_back({{name, name}, usage});
      continue;
    }
    // Each poll leaves a little to commands that did not lead, and to rounding.
    Usage rest = remainder_of(usage, commands->second);
    const auto share = [&](std::size_t metric) {
      return percent(rest.tallies[metric].total, usage.tallies[metric].total);
    };
    if (used_notably(rest.tallies, slice.measured_cs) &&
        std::max({share(kCpu), share(kRead), share(kWrite)}) >= 5)
      found.push_back({{name, name}, std::move(rest)});
  }
  return found;
}

}  // namespace hostwalk::query
