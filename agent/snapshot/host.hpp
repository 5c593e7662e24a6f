#pragma once

#include <deque>

#include "agent/linux/meminfo.hpp"
#include "agent/linux/system.hpp"

namespace hostwalk::agent {

struct Processor {
  int number = 0;
  OptionalInt load_percent;  ///< over the last minute
};

/// The host as a whole: cheap to read.
struct HostSnapshot {
  OptionalInt uptime_cs;
  std::optional<std::string> boot_parameters;
  OptionalInt users;
  std::vector<Processor> processors;
  HostMemory memory;
  Load load;
  std::optional<CpuTime> cpu_time;  ///< of all CPUs
};

class HostSampler {
 public:
  static constexpr std::chrono::seconds kSampleEvery{5};

  HostSampler(Root proc, Root sys) : proc_(std::move(proc)), sys_(std::move(sys)) {}

  /// Call every kSampleEvery: a load needs an earlier sample, whenever it is asked for.
  void sample_cpus();
  HostSnapshot make();

 private:
  Root proc_, sys_;
  std::deque<CpuTimes> last_minute_;
};

}  // namespace hostwalk::agent
