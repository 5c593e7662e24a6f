#pragma once

#include "model/attribution.hpp"
#include "model/poll_record.hpp"

/// A seeded, noisy database server with a daily cycle, on which incidents can be staged.
namespace hostwalk::test {

struct Job {
  Attribution who;
  double cpu_percent = 0;
  double mem_mib = 10;
  double write_mib_per_second = 0;
};

/// What goes on during one poll's minute. The host has 8 CPUs and 16 GiB.
struct Minute {
  UnixTime time = 0;
  std::vector<Job> jobs;
  double iowait = 0, steal = 0, pressure_io = 0, pressure_memory = 0;
  double unseen_cpu_percent = 0;  ///< of processes that no poll sees
  double swap_mib_per_second = 0;
  std::map<std::string, double> throttled;  ///< by service
  double data_used_gib = 40;                ///< of the 100 GiB of /data
  bool is_down = false;
  std::vector<Event> events;

  Job& job(std::string_view name);
};

/// A Python script that cron started for the user backup.
Job cron_script(const std::string& path, double cpu_percent, double mem_mib = 30);

struct MadeUpHost {
  std::string name = "db1";
  unsigned seed = 1;
  bool is_stock = false;  ///< so it tells only names, and no pressure
  std::function<void(Minute&)> stage = [](Minute&) {};

  /// A poll each minute after `since`, up to `until`.
  std::vector<PollRecord> polls(UnixTime since, UnixTime until) const;
};

}  // namespace hostwalk::test
