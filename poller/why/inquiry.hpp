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
  bool lacks_cpu = false;    ///< the host answered, but its processes' CPU was not measured
  bool has_details = false;  ///< from our agent
};

class Inquiry {
 public:
  Inquiry(query::Fleet& fleet, std::span<const query::FleetHost* const> hosts, Question question)
      : fleet_(fleet), hosts_(hosts), question_(question) {}

  Answer about(const query::FleetHost& host);

 private:
  using EventsByHost = std::map<const query::FleetHost*, std::vector<storage::StoredEvent>>;

  std::span<const storage::StoredEvent> events_of(const query::FleetHost& host, const Evidence& asked,
                                                  bool was_down);

  query::Fleet& fleet_;
  std::span<const query::FleetHost* const> hosts_;
  Question question_;
  /// Those of all hosts are read at once.
  EventsByHost events_;
  std::optional<storage::Window> events_window_;
};

/// The leading findings at a host's latest poll, as text to follow that of an alert. See storage::Explain.
std::string explain_alert(storage::Connection& db, const storage::Host& host);

}  // namespace hostwalk::why
