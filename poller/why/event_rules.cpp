#include "poller/why/event_rules.hpp"

#include <utility>

#include "common/text.hpp"
#include "poller/why/rules.hpp"

namespace hostwalk::why {
namespace {

// Above every share of the host's capacity.
constexpr double kWeightOfOom = 4, kWeightOfReboot = 3, kWeightOfOutage = 2;

/// The text between two marks; empty without the first.
std::string_view between(std::string_view text, std::string_view before, std::string_view after) {
  const std::size_t start = text.find(before);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + before.size());
  return text.substr(0, text.find(after));
}

}  // namespace

std::vector<Finding> findings_from_events(std::span<const storage::StoredEvent> events, const Evidence& asked,
                                          UnixTime last_poll) {
  std::vector<Finding> findings;
  std::optional<std::size_t> outage;
  for (const auto& [time, host_id, event] : events) {
    Finding finding{.episode = {.since = time, .until = time, .peak_time = time}, .event_text = event.text};
    if (event.kind == "oom") {
      finding.kind = Kind::oom;
      finding.weight = kWeightOfOom;
      // As HostPoller words it: "... the kernel killed 1 process, probably make (pid 7, ...)".
      finding.episode.value = parse_number<double>(between(event.text, "killed ", " ")).value_or(1);
      finding.subject = between(event.text, "probably ", " (");
    } else if (event.kind == "reboot") {
      finding.kind = Kind::reboot;
      finding.weight = kWeightOfReboot;
      finding.episode.since -= parse_number<std::int32_t>(between(event.text, "up for ", " ")).value_or(0);
    } else if (event.kind == "outage" && !outage) {
      finding.kind = Kind::outage;
      finding.weight = kWeightOfOutage;
      finding.episode.until = std::max(last_poll, time);
      finding.episode.is_open = true;
      outage = findings.size();
    } else if ((event.kind == "recovery" || event.kind == "retired") && outage) {
      findings[*outage].episode.until = time;
      findings[*std::exchange(outage, std::nullopt)].episode.is_open = false;
      continue;
    } else {
      continue;
    }
    findings.push_back(std::move(finding));
  }
  for (Finding& finding : findings) {
    if (finding.kind == Kind::outage)
      finding.episode.value = static_cast<double>(finding.episode.until - finding.episode.since);
  }
  std::erase_if(findings, [&](const Finding& finding) {
    const Episode& episode = finding.episode;
    // In a window, one poll without an answer is only a lost packet.
    const bool is_one_poll = finding.kind == Kind::outage && !episode.is_open &&
                             2 * (episode.until - episode.since) < 3 * asked.interval_seconds;
    return episode.since > asked.until ||
           episode.until < asked.since - (asked.is_moment ? kEventsCountSeconds : 0) ||
           (is_one_poll && !asked.is_moment);
  });
  // The first outage will stand for all: one that has not ended, or else the longest.
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    return finding.kind == Kind::outage ? std::pair(finding.episode.is_open, finding.episode.value)
                                        : std::pair(false, 0.0);
  });
  merge_alike(findings);
  return findings;
}

}  // namespace hostwalk::why
