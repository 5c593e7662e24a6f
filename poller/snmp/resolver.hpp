#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace hostwalk::snmp {

struct Resolved {
  std::vector<std::string> addresses;  ///< numeric; IPv4 first, as Net-SNMP's tools try them
  std::string error;
};

/// Asks the system, and may take many seconds.
Resolved look_up_host(const std::string& name);

/// Looks names up on threads of its own, so that a slow one holds up neither polls nor other names.
class Resolver {
 public:
  using LookUp = std::function<Resolved(const std::string&)>;

  explicit Resolver(LookUp look_up = look_up_host);
  Resolver(const Resolver&) = delete;
  /// Does not wait for look-ups under way; their results are dropped.
  ~Resolver();

  /// `done` is called on another thread, and must be quick.
  void resolve(std::string name, std::function<void(Resolved)> done);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace hostwalk::snmp
