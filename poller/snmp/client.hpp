#pragma once

#include <functional>
#include <utility>

#include "poller/snmp/channel.hpp"

namespace hostwalk::snmp {

/// The value of one object. An object that the agent lacks has no part set.
struct Value {
  OptionalInt number;
  std::optional<std::string> text;
  Oid oid;

  explicit Value(const VarBind& value);
  Value() = default;

  usage::Ticks ticks() const { return number ? usage::Ticks(*number) : std::nullopt; }
};

/// The place, among the `count` names of a request, of the one that the reply blames for its error.
inline std::optional<std::size_t> blamed_value(const Reply& reply, std::size_t count) {
  if (reply.error_index < 1 || std::cmp_greater(reply.error_index, count)) return std::nullopt;
  return reply.error_index - 1;
}

struct Walk {
  std::vector<OidView> columns;
  /// Gets each cell, with the place of its column and its index. A column's cells come in rising order.
  std::function<void(std::size_t column, OidView index, const VarBind& value)> visit;
  std::size_t most_rows = 0;
  /// The rows there were last time. Running far past the end of a table makes the agent load the next one.
  std::size_t expected_rows = 0;
  /// Scalars, without their instance, to read in the same request as the first rows. If the agent cannot take
  /// so much at once, they are read just before.
  std::vector<OidView> scalars;
  /// For messages: what the table is, and what to do if it has more than `most_rows`.
  std::string_view title = "one of its tables";
  std::string_view mend_for_limit = "no host has so many, so restart or update the agent";
  /// The columns from this place on may be of other tables, and an agent may lack them. So an error in place
  /// of their first row is no failure, and they have no say in WalkResult::reached.
  std::size_t first_optional_column = SIZE_MAX;
};

struct WalkResult {
  bool complete = false;
  Oid reached;  ///< if not complete: the last index that every readable column has passed
  std::vector<Value> scalars;
};

/// Reads objects and tables from one agent, in as few requests as it can take.
///
/// After a failure every call returns at once with nothing, until take_failure(), so that a poll reads from
/// top to bottom and looks at the outcome once.
class Client {
 public:
  /// snmpd sends no more in a reply.
  static constexpr std::size_t kMostValues = 100;

  explicit Client(Channel& channel) : channel_(channel) {}

  /// Starts a poll, which may take up to `time_limit`.
  void begin(int tries, std::chrono::milliseconds time_limit);

  /// A value for each name, which includes its instance.
  Task<std::vector<Value>> get(const std::vector<Oid>& names);
  /// The same for scalars that the agent may well lack. SNMPv1 spends a request on each of those, so they are
  /// not asked for again until relearn(). What `names` point to must outlive the task.
  Task<std::vector<Value>> get_optional(std::vector<OidView> names);

  /// Reads the columns side by side. When the agent answers with an error it asks for less, down to a GETNEXT
  /// for one value, before it gives up.
  Task<WalkResult> walk(const Walk& walk);

  std::chrono::milliseconds time_away() const { return channel_.time_away(); }

  bool failed() const { return failure_.has_value(); }
  std::optional<Failure> take_failure() { return std::exchange(failure_, std::nullopt); }
  /// Lets the reading go on if all that failed is one table.
  void pass_over_broken_table() {
    if (failure_ && failure_->is_of_broken_table()) failure_.reset();
  }

  std::size_t values_per_request() const { return size_; }
  void set_values_per_request(std::size_t size) { size_ = std::clamp<std::size_t>(size, 1, kMostValues); }
  /// Forgets which objects are missing.
  void relearn() { missing_.clear(); }

 private:
  class Walker;
  enum class Outcome { replied, ask_for_less, failed };

  Task<std::vector<Value>> get(std::vector<OidView> names, bool remember_missing);
  Task<Outcome> send(const Request& request, std::size_t values, Reply& reply);
  /// The steady clock, without the time in which the poller was away.
  std::int64_t running_ms() const { return channel_.now().steady_ms - channel_.time_away().count(); }

  Channel& channel_;
  int tries_ = 1;
  std::chrono::milliseconds time_limit_{};
  std::int64_t deadline_ms_ = 0;
  std::optional<Failure> failure_;

  std::size_t size_ = kMostValues;
  /// The size before a silence made us ask for less. It comes back unless a smaller request is answered.
  std::optional<std::size_t> size_before_silence_;
  bool was_silent_ = false;   ///< in this poll
  std::vector<Oid> missing_;  ///< in order
};

}  // namespace hostwalk::snmp
