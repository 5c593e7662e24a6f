#pragma once

#include "model/poll_record.hpp"
#include "poller/config/settings.hpp"
#include "tests/support/sim_agent.hpp"

namespace hostwalk::test {

/// The real HostPoller on a simulated agent and a simulated clock, without a socket. It starts as a Linux
/// host with four CPUs that has been up for a day.
class FakeHost {
 public:
  FakeHost();
  ~FakeHost();

  PollRecord poll();

  /// Lets time pass for the poller, and for the uptimes that the MIB has.
  void wait(double seconds);
  /// For the poller alone.
  void wait_without_uptime(double seconds);
  /// Lets time pass while the poller is stopped.
  void stop_poller_for(double seconds);

  /// As `poll --once` does: only the stored baseline is left.
  void restart_poller();
  /// The baseline that a reload would hand to the poller that takes this one's place.
  std::string baseline_for_successor() const;

  TableMib mib;
  Quirks quirks;
  bool v1 = false;
  bool down = false;
  std::string encoding;  ///< from the next restart_poller() on
  config::PollSettings settings;
  std::vector<std::vector<Oid>> requests;  ///< of the last poll
  /// Runs before each request is answered.
  std::function<void()> before_answer;
  /// Runs when the answer is on its way.
  std::function<void()> after_answer;

  /// How many names under `root` the last poll asked for.
  std::size_t asked_for(const Oid& root) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Throws if the record lacks the name.
Sample sample_of(const PollRecord& record, std::string_view name);
std::optional<double> cpu_percent(const PollRecord& record, std::string_view name);
/// In the order of the alphabet.
std::vector<std::string> names_of(const PollRecord& record);

}  // namespace hostwalk::test
