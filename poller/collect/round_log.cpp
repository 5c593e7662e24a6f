#include "poller/collect/round_log.hpp"

#include "common/duration.hpp"
#include "common/log.hpp"
#include "common/text.hpp"

namespace hostwalk::collect {
namespace {

/// When a whole site goes down, the summary says more than a line for each host.
constexpr std::size_t kMostChangesLogged = 20;

}  // namespace

void RoundLog::begin(std::int64_t round, std::chrono::milliseconds lateness, bool is_late) {
  RoundCounts& tally = rounds_[round];
  ++tally.under_way;
  tally.late += is_late ? 1 : 0;
  tally.lateness = std::max(tally.lateness, lateness);
}

void RoundLog::drop(std::int64_t round) { --rounds_[round].under_way; }

void RoundLog::add(std::int64_t round, const PollRecord& record, std::optional<Status> before,
                   std::size_t hosts) {
  RoundCounts& tally = rounds_[round];
  --tally.under_way;
  ++tally.polls;
  ++tally.by_status.at(static_cast<std::size_t>(record.status));
  if (record.status != before.value_or(Status::ok) && ++tally.changes <= kMostChangesLogged) {
    if (record.status == Status::ok) {
      log::info("{}: ok again", record.host.name);
    } else {
      log::warning("{}: {}: {}", record.host.name, to_text(record.status), record.error);
    }
  }
  if (const auto now = Clock::now();
      now - progress_shown_ > std::chrono::milliseconds(250) && tally.polls < hosts) {
    progress_shown_ = now;
    log::progress(fmt::format("round {}: {} of {} hosts", round, tally.polls, hosts));
  }
}

std::size_t RoundLog::polls_in(std::int64_t round) const {
  const auto found = rounds_.find(round);
  return found == rounds_.end() ? 0 : found->second.polls;
}

bool RoundLog::is_under_way(std::int64_t round) const {
  const auto found = rounds_.find(round);
  return found != rounds_.end() && found->second.under_way > 0;
}

std::chrono::milliseconds RoundLog::finish(std::int64_t round) {
  const RoundCounts tally = rounds_[round];
  rounds_.erase(round);
  std::vector<std::string> parts;
  for (std::size_t status = 0; status < tally.by_status.size(); ++status) {
    if (tally.by_status[status] > 0)
      parts.push_back(fmt::format("{} {}", tally.by_status[status], to_text(static_cast<Status>(status))));
  }
  if (parts.empty()) parts.emplace_back("no host was both due and done with its last poll");
  const std::string more =
      tally.changes > kMostChangesLogged
          ? fmt::format("; {} more changed status, see `hostwalk hosts`", tally.changes - kMostChangesLogged)
          : "";
  const std::string late =
      tally.late > 0 ? fmt::format("; {} started late, by up to {}", tally.late,
                                   format_duration(std::chrono::ceil<std::chrono::seconds>(tally.lateness)))
                     : "";
  log::info("round {}: {}: {}{}{}", round, counted(tally.polls, "poll"), join(parts, ", "), late, more);
  return tally.lateness;
}

}  // namespace hostwalk::collect
