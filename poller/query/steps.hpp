#pragma once

#include "poller/query/fleet.hpp"

namespace hostwalk::query {

/// The start of the step that holds `time`. Steps begin on the local clock's round hours and midnights.
UnixTime step_start(UnixTime time, std::int64_t step_seconds);

/// Which rows of a host's history a command wants.
struct Timeline {
  storage::Window window;
  OptionalInt step_seconds;  ///< without it, a row for each poll
  Subject subject = Subject::processes;
  std::function<bool(LabelId)> wants_label;
};

/// The window of a query, as `history` and `mem` take it.
storage::Window timeline_window(Fleet& fleet, const FleetHost& host, const Query& query, Subject subject);

/// Hands over the rows one by one, in the order of time, and holds only a few at once. A step without polls
/// between two that have some is an empty slice, so that a chart has a gap there. Returns how far the rows
/// had to be widened, where polls have expired.
Resolution read_timeline(Fleet& fleet, const FleetHost& host, const Timeline& timeline,
                         const std::function<void(Slice&)>& take_row);

/// The time that a row stands for: after `since`, up to its last poll.
struct TimeSpan {
  OptionalInt since, until;
};

/// Gives each row of a timeline its span. Spans meet, unless nobody polled in between.
class SpanMaker {
 public:
  explicit SpanMaker(const storage::Host& host) : host_(host) {}

  TimeSpan next(const Slice& row);

 private:
  const storage::Host& host_;
  UnixTime last_poll_ = 0;
  UnixTime last_drawn_ = 0;  ///< the last poll that measured CPU, or failed
};

}  // namespace hostwalk::query
