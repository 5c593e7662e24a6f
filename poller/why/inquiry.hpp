#pragma once

#include "poller/query/fleet.hpp"
#include "poller/why/sentences.hpp"

/// Reads what the rules of `why` need from the history.
namespace hostwalk::why {

/// A moment, a window, or with neither the latest poll.
struct Question {
  OptionalInt at;
  std::optional<storage::Window> window;
};

struct Answer {
  std::vector<Finding> findings;  ///< the weightiest first
  Setting setting;
  OptionalInt time;  ///< of the last poll that was asked about; unknown if there was none
  Resolution resolution = Resolution::poll;
  bool lacks_habit = false;  ///< something was high, and too few polls came before to tell if that is usual
  bool is_judged = false;    ///< at least at its end, enough was known to call the time calm
  bool lacks_cpu = false;    ///< the host answered, but its processes' CPU was not measured
  bool has_details = false;  ///< from our agent
};

Answer inquire(query::Fleet& fleet, const query::FleetHost& host, const Question& question);

/// The leading findings at a host's latest poll, as text to follow that of an alert. See storage::Explain.
std::string explain_alert(storage::Connection& db, const storage::Host& host, std::string_view topic);

}  // namespace hostwalk::why
