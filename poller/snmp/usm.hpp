#pragma once

#include <chrono>

#include "poller/snmp/codec.hpp"

struct usmUser;

namespace hostwalk::snmp {

/// SNMPv3 towards one agent. Net-SNMP does all of RFC 3414, but keeps users and clocks in global lists by
/// engine ID, where cloned machines would lock each other out. So each target keeps its own here, and lends
/// them to the library for one message at a time.
class Usm {
 public:
  /// The credentials must outlive this.
  explicit Usm(const Credentials& credentials);

  bool knows_engine() const { return user_ != nullptr; }
  void forget_engine() { user_.reset(); }

  /// Until the engine is known this is the discovery request, whatever `request` is.
  Packet encode(const Request& request, std::int32_t id);

  /// A response only if it is ours, in time, and as well protected as the request was. Reports cannot be held
  /// to that; the one that answers discovery makes the engine known.
  std::optional<Reply> decode(Bytes packet);

  enum class Refusal { out_of_time, unknown_engine, other };
  struct Meaning {
    Refusal refusal = Refusal::other;
    std::string cause;  ///< with the settings to check
  };
  Meaning meaning_of(const Reply& report) const;

  /// Whether the last report was authentic and set the clock.
  bool report_set_clock() const { return report_set_clock_; }

  /// Some agents announce the clock 0/0 at discovery, and give the real one only in an unsigned report. This
  /// takes the last report's clock for the next request, and says whether it did. Anyone can forge such a
  /// report, so it never replaces a clock that came signed.
  bool try_unsigned_clock();

 private:
  class Loan;
  void adopt_engine(Bytes engine_id);
  void read_clock(Bytes engine_id, bool authenticated);

  const Credentials& credentials_;
  std::unique_ptr<usmUser, usmUser* (*)(usmUser*)> user_;
  unsigned boots_ = 0;
  unsigned time_ = 0;
  std::chrono::steady_clock::time_point time_read_at_;
  bool report_set_clock_ = false;
  bool clock_is_signed_ = false;
  std::optional<std::pair<unsigned, unsigned>> unsigned_clock_;  ///< the last report's boots and time
};

}  // namespace hostwalk::snmp
