#pragma once

#include "poller/query/fleet.hpp"

namespace hostwalk::query {

/// The start of the step that holds `time`. Steps begin on the local clock's round hours and midnights.
UnixTime step_start(UnixTime time, std::int64_t step_seconds);

/// A host's window as rows: a slice for each poll, or for each step, in the order of time. A step between the
/// first and the last in which there was no poll is an empty slice. `keep` thins out a slice's names as it is
/// read.
std::vector<Slice> read_timeline(Fleet& fleet, const FleetHost& host, storage::Window window,
                                 OptionalInt step_seconds, Subject subject,
                                 const std::function<bool(NameId)>& keep, Resolution& widened);

/// The time that a row stands for: after `since`, up to its last poll.
struct TimeSpan {
  OptionalInt since, until;
};

/// One for each row. Spans meet, unless nobody polled in between. Where an agent's table was cached, the
/// next reading's span reaches back over those polls.
std::vector<TimeSpan> spans_of(const storage::Host& host, std::span<const Slice> rows);

}  // namespace hostwalk::query
