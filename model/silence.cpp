#include "model/silence.hpp"

#include "common/text.hpp"

namespace hostwalk {

bool Silence::covers(const HostLabel& host) const {
  return any_matches(hosts, {&host.name, 1}) && any_matches(tags, host.tags);
}

bool Silence::covers(const HostLabel& host, const std::string& alert) const {
  return covers(host) && any_matches(alerts, {&alert, 1});
}

const Silence* find_silence(std::span<const Silence> silences, const HostLabel& host,
                            const std::string& alert, UnixTime now) {
  const Silence* longest = nullptr;
  for (const Silence& silence : silences) {
    if (silence.until > now && silence.covers(host, alert) &&
        (longest == nullptr || silence.until > longest->until))
      longest = &silence;
  }
  return longest;
}

}  // namespace hostwalk
