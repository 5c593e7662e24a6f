#pragma once

#include <functional>
#include <memory>

struct mnl_socket;

namespace hostwalk::agent {

/// Listens to the kernel's process connector, which tells whenever a process starts another program.
class ExecEvents {
 public:
  /// Throws an Error that says why not: it takes the host's namespaces and, before Linux 6.6, CAP_NET_ADMIN.
  ExecEvents();

  /// Visits the PIDs of the events that have come, without waiting for any.
  void drain(const std::function<void(int pid)>& visit);

 private:
  std::unique_ptr<mnl_socket, int (*)(mnl_socket*)> socket_;
};

}  // namespace hostwalk::agent
