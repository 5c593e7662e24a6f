#pragma once

#include <list>

#include "agent/snmp/catalog.hpp"

namespace hostwalk::agent {

/// Lets each walk keep its snapshots to its end. AgentX does not say who is asking, so a walk is known by
/// where it stands: a GETNEXT for a name that we have just returned goes on with that walk.
class Walks {
 public:
  struct Walk {
    View view;
    Oid began_at;
    std::vector<Oid> returned;  ///< by its last request
    bool left_region = false;
    Worker::Clock::time_point used_at;
  };

  Walks(Snapshots& snapshots, const Catalog& catalog) : snapshots_(snapshots), catalog_(catalog) {}

  /// The walk that a GETNEXT for `names` under `region` belongs to, or a new one. The caller fills in
  /// `returned`.
  Walk& find(std::span<const OidView> names, OidView region);

  /// Lets go of the snapshots of walks that have ended.
  void expire();

 private:
  std::list<Walk>::iterator find_existing(std::span<const OidView> names, OidView region);

  Snapshots& snapshots_;
  const Catalog& catalog_;
  std::list<Walk> walks_;  ///< the most recently used first
};

}  // namespace hostwalk::agent
