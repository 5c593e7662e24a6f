#pragma once

#include <boost/asio/steady_timer.hpp>
#include <optional>

#include "poller/usage/reading.hpp"

namespace hostwalk::snmp {

/// The poller's own clocks, now.
usage::Moment own_clocks();

/// Notices when the poller itself does not run: it is stopped, its machine is suspended, or it gets no CPU.
/// A timer ticks ten times a second, so a much longer gap is a pause. No host is to blame for that time.
class PauseWatch {
 public:
  explicit PauseWatch(const boost::asio::any_io_executor& executor);
  PauseWatch(const PauseWatch&) = delete;

  /// The length of all pauses so far, including one that has only just ended.
  std::chrono::milliseconds total();

 private:
  void tick_after(std::chrono::milliseconds delay);

  boost::asio::steady_timer timer_;
  std::optional<usage::Moment> last_running_;
  std::chrono::milliseconds total_{};
};

}  // namespace hostwalk::snmp
