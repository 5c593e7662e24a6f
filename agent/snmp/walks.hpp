#pragma once

#include <list>

#include "agent/snmp/catalog.hpp"

namespace hostwalk::agent {

/// Lets each walk keep its snapshots to its end.
///
/// AgentX does not say who is asking, so a walk is known by where it stands: a GETNEXT for a name that we
/// have just returned goes on with that walk. Two walks that stand at the same name cannot be told apart. So
/// when a walk catches up with one that reads another snapshot, its answer is held until that one has moved
/// on.
class Walks {
 public:
  using Clock = Worker::Clock;

  /// What is known of where a request comes from. 0 is unknown.
  struct Origin {
    /// One for each request of a manager. snmpd passes a GETBULK on as many GETNEXTs, all with the same one.
    std::int64_t transaction = 0;
    std::uint64_t manager = 0;  ///< a hash of its address and port
  };

  struct Walk {
    View view;
    Oid began_at;
    Origin origin;              ///< of its last request
    Oid transaction_began_at;   ///< the first name that its last transaction asked for
    std::vector<Oid> returned;  ///< by its last request
    Clock::time_point used_at, transaction_started;
    std::function<void()> send_held_answer;  ///< set while its answer is held
    Clock::duration held_for{};              ///< over the whole walk
    /// So it has most likely ended here, and a later walk that reaches this row from its port is not this
    /// one.
    bool went_on_from_another_port = false;
  };

  Walks(Snapshots& snapshots, const Catalog& catalog) : snapshots_(snapshots), catalog_(catalog) {}

  /// The walk that a GETNEXT for `names` belongs to, or a new one. The caller fills in `returned`.
  Walk& find(std::span<const OidView> names, Origin origin);

  /// Whether the walk's answer should be held. If so, the caller sets `send_held_answer`.
  bool must_wait(const Walk& walk) const;

  /// Sends the held answers that need wait no longer, and says whether there were any.
  bool release_answers();
  bool holds_answers() const;

  /// Lets go of the snapshots of walks that have ended.
  void expire();

 private:
  std::list<Walk>::iterator find_standing_at(std::span<const OidView> names, Origin origin);
  const Walk* find_to_branch_from(std::span<const OidView> names, Origin origin) const;

  Snapshots& snapshots_;
  const Catalog& catalog_;
  std::list<Walk> walks_;  ///< the most recently used first
};

}  // namespace hostwalk::agent
