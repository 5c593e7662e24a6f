#pragma once

#include <list>
#include <map>
#include <set>
#include <vector>

#include "agent/measure/footprint.hpp"
#include "agent/measure/spec.hpp"

namespace hostwalk::agent {

struct Sample {
  std::string_view kind;  ///< "begin", "timed" or "end"
  double seconds = 0;     ///< since the command started
  int pid = 0;
  Footprint footprint;
};

/// Takes the samples of a command's processes, as it is told what they do.
class Recorder {
 public:
  explicit Recorder(Spec spec) : spec_(spec) {}

  /// A new process or thread is about to run. One that is known already is passed over.
  void started(int thread);
  /// The process has just loaded another program.
  void executed(int pid);
  /// The thread is about to let go of the address space.
  void exiting(int thread, bool has_failed);
  void ended(int thread);

  /// Without tracing: looks for new children of the known processes, and forgets those that are gone.
  void look_around();
  void take_timed_samples();

  const std::list<Sample>& samples() const { return samples_; }
  /// Those that have not ended.
  std::vector<int> processes() const;
  /// The set-user-ID and set-group-ID programs that were run.
  const std::set<std::string>& privileged_programs() const { return privileged_programs_; }

 private:
  struct Process {
    std::set<int> threads;  ///< that still hold the address space
    std::optional<std::list<Sample>::iterator> latest;
    bool has_executed = false;
    std::optional<Sample> end;
  };

  std::optional<Sample> take(std::string_view kind, int pid, int thread) const;
  void keep(Process& process, std::optional<Sample> sample);

  Spec spec_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::map<int, Process> processes_;
  std::map<int, int> process_of_thread_;
  std::list<Sample> samples_;
  std::set<std::string> privileged_programs_;
};

}  // namespace hostwalk::agent
