#pragma once

#include "common/file.hpp"

namespace hostwalk::agent {

/// Nothing in a signal says whether it was sent to us alone or to our whole process group, as the terminal's
/// are. So an idle child stays in the group, and is asked. It ends when we do.
class GroupWitness {
 public:
  /// All signals must be blocked.
  GroupWitness();
  GroupWitness(const GroupWitness&) = delete;
  ~GroupWitness();

  /// Call once for each signal that we get.
  bool also_got(int signal) const;

 private:
  Descriptor line_;
  int pid_ = -1;
};

/// For messages between a parent and its child. An exec closes both ends.
std::pair<Descriptor, Descriptor> open_socket_pair();

}  // namespace hostwalk::agent
