#include "poller/query/notes.hpp"

#include "common/duration.hpp"
#include "common/time_text.hpp"

namespace hostwalk::query {

void HostsWithNote::note(Report& report, std::string_view text) const {
  if (count_ > 0)
    report.notes.push_back(
        fmt::format("{}{}: {}", first_, count_ > 1 ? fmt::format(" and {} more", count_ - 1) : "", text));
}

std::string staleness(const storage::Host& host, UnixTime now) {
  if (host.is_dated_in_future(now)) return "its latest poll is dated in the future; was the clock wrong?";
  const std::int64_t age = now - host.last_poll;
  if (age <= host.longest_usual_gap()) return {};
  return fmt::format("last polled {} ago; is `hostwalk poll` running?",
                     format_duration(std::chrono::seconds(age)));
}

void note_stale_hosts(Report& report, std::span<const FleetHost* const> hosts, UnixTime now) {
  HostsWithNote stale;
  std::string reason;
  for (const FleetHost* host : hosts) {
    const std::string own_reason = host->state().retired_at ? "" : staleness(host->state(), now);
    stale.add_if(!own_reason.empty(), *host);
    if (reason.empty()) reason = own_reason;
  }
  stale.note(report, reason);
}

std::string_view memory_title(std::span<const FleetHost* const> hosts) {
  constexpr std::array kTitles{"RSS", "RSS", "PSS", "RSS/PSS", "VSZ", "RSS/VSZ", "PSS/VSZ", "RSS/PSS/VSZ"};
  unsigned kinds = 0;  // a bit for each measure, which together number the titles
  for (const FleetHost* host : hosts) {
    const std::string& measure = host->state().mem_measure;
    kinds |= measure == "rss" ? 1 : measure == "pss" ? 2 : measure == "vsz" ? 4 : 0;
  }
  return kTitles.at(kinds);
}

std::string needs_our_agent(std::string_view what) {
  return fmt::format(
      "Nothing is known of {} here: that needs a recent hostwalk-agent on the host, and for a rate two "
      "polls. "
      "`hostwalk probe HOST` says what is missing.",
      what);
}

void note_trouble(Report& report, std::span<const FleetHost* const> hosts, UnixTime now, Subject subject) {
  constexpr std::size_t kMostNotes = 5;

  std::size_t troubled = 0;
  for (const FleetHost* each : hosts) {
    const storage::Host& host = each->state();
    std::string trouble = staleness(host, now);
    if (!host.error.empty() && (subject != Subject::host || !answered(host.status))) {
      if (!trouble.empty()) trouble += " At that poll: ";
      trouble +=
          host.status == Status::ok ? host.error : fmt::format("{}: {}", to_text(host.status), host.error);
    }
    if (!trouble.empty() && ++troubled <= kMostNotes)
      report.notes.push_back(fmt::format("{}: {}", host.label.name, trouble));
  }
  if (troubled > kMostNotes)
    report.notes.push_back(fmt::format("... and {} more; see `hostwalk hosts`.", troubled - kMostNotes));
}

void note_widening(Report& report, Resolution resolution) {
  if (resolution == Resolution::poll) return;
  report.notes.push_back(
      fmt::format("Finer history has expired for this time, so it was widened to whole {}.",
                  resolution == Resolution::hour ? "hours" : "days (UTC)"));
}

std::string nothing_found(const Query& query, std::span<const FleetHost* const> hosts) {
  UnixTime latest = 0;
  for (const FleetHost* host : hosts) latest = std::max(latest, host->state().last_poll);
  if (query.at)
    return fmt::format("No poll covers {}; the latest is from {}. Try a window with --since and --until.",
                       format_local(*query.at), format_local(latest));
  return fmt::format(
      "No poll falls in that window; the latest is from {}. Try an earlier --since, or run `hostwalk poll`.",
      format_local(latest));
}

std::string nothing_to_compare(const Query& query) {
  const storage::Window earlier = query.earlier_window(kHour);
  return fmt::format("No poll falls in the earlier window, from {} to {}, so the changes are unknown.",
                     format_local(earlier.since), format_local(earlier.until));
}

}  // namespace hostwalk::query
