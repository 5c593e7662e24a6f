#pragma once

#include <optional>

#include "tests/support/child.hpp"

/// Real Python scripts, users and cgroups, for hostwalk to name.
namespace hostwalk::test {

/// A folder that every user can read and write, on a disk and not in memory.
class ScriptFolder : public TempDir {
 public:
  ScriptFolder();

  /// The command line of a script that waits for SIGUSR1 after it has said "ready", runs `work`, says "done"
  /// and sleeps. `work` is Python, and can call spin(CPU_SECONDS), busy(SHARE_OF_A_CORE) and write(MIB).
  Words waiting_script(const std::string& name, std::string_view work) const;
  /// The same for a script that runs `work` at once, and ends.
  Words script(const std::string& name, std::string_view work) const;
};

/// Runs a command as another user, who needs no account. It still ends with the test.
Words as_user(int uid, const Words& command);

/// An empty cgroup v2 under the test's own. Its processes must have ended before it goes.
class OwnCgroup {
 public:
  OwnCgroup();
  OwnCgroup(const OwnCgroup&) = delete;
  ~OwnCgroup();

  bool exists() const { return !folder_.empty(); }
  const std::string& name() const { return name_; }
  Words running(const Words& command) const;

 private:
  std::string name_, folder_;
};

/// What the kernel has counted for a process in /proc/PID/io.
double written_kib_of(int pid);

}  // namespace hostwalk::test
