#pragma once

#include <map>

#include "tests/support/programs.hpp"

namespace hostwalk::test {

/// A value as Net-SNMP's tools print it.
struct Printed {
  std::string type, text;

  std::int64_t number() const { return std::stoll(text); }
  bool operator==(const Printed&) const = default;
};
/// By OID, without the leading dot.
using Walked = std::map<std::string, Printed>;

/// An agent on loopback, as Net-SNMP's own tools see it, with the community "public".
class LoopbackAgent {
 public:
  std::string address() const { return "127.0.0.1:" + std::to_string(port); }

  Walked walk(const std::string& root, const Words& options = {}) const;
  /// Its type is empty if the agent lacks it.
  Printed get(const std::string& name) const;
  /// One GETNEXT for all of `names`.
  Walked get_next(const Words& names) const;

  int port = free_port();
  TempDir dir;
};

/// A real, private snmpd.
class Snmpd : public LoopbackAgent {
 public:
  static constexpr const char* kOpenAccess = "rocommunity public 127.0.0.1\n";

  explicit Snmpd(const std::string& config = kOpenAccess, bool start_now = true);

  void start();
  void stop();
  std::string socket() const { return dir / "agentx"; }
  Child& process() { return *process_; }

 private:
  std::optional<Child> process_;
};

/// hostwalk-agent's command line, away from the machine's own configuration.
Words agent_command(const Words& options);

/// hostwalk-agent, attached to an snmpd and serving.
class Subagent : public Child {
 public:
  explicit Subagent(const Snmpd& master, const Words& options = {});
};

/// hostwalk-agent on a port of its own.
class Standalone : public LoopbackAgent {
 public:
  explicit Standalone(const Words& options = {}, const std::string& access = Snmpd::kOpenAccess);

  Child process;
};

inline const std::string kHr = "1.3.6.1.2.1.25";
inline const std::string kUcdMemory = "1.3.6.1.4.1.2021.4";
inline const std::string kHw = "1.3.6.1.4.1.8072.9999.9999.25";

/// A cell of HOSTWALK-MIB's table by name.
std::string name_cell(int column, const std::string& name);

}  // namespace hostwalk::test
