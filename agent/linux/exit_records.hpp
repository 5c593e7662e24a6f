#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "agent/linux/process.hpp"

struct mnl_socket;

namespace hostwalk::agent {

/// What the kernel counts for each thread on its own.
struct ThreadCounters {
  DiskIo io;
  std::int64_t wait_ns = 0;  ///< for a CPU
};

/// What the kernel says of a thread as it exits.
struct ExitRecord {
  int pid = 0;  ///< of its process
  int parent = 0;
  std::int64_t uid = 0;  ///< the real user
  std::string user;      ///< empty until the sampler has looked it up
  std::string name;
  bool is_first_thread = true;
  bool is_last_thread = true;
  bool never_ran_exec = false;
  /// Up to the scheduler's last tick, and without the work of exiting: a tenth short, for a life of 20 ms.
  std::int64_t cpu_ns = 0;
  std::int64_t process_age_ns = 0;
  int thread = 0;
  ThreadCounters counters;
  bool was_killed = false;  ///< by SIGKILL
  std::int64_t peak_rss_kib = 0;
};

/// Reads the kernel's `struct taskstats`. Nothing if it is too short.
std::optional<ExitRecord> parse_taskstats(std::span<const char> stats);

/// Takes the kernel's `struct taskstats` for the first thread of process `pid`, and throws an Error that says
/// why if parse_taskstats() cannot read this kernel's records.
void check_taskstats_layout(std::span<const char> stats, int pid);

/// Listens to the kernel's taskstats.
class ExitRecords {
 public:
  /// Throws an Error that says why not: it takes CAP_NET_ADMIN, the first PID and network namespaces, and
  /// Linux 5.19.
  ExitRecords();

  /// Visits the records that have come, without waiting for any.
  void drain(const std::function<void(const ExitRecord&)>& visit);

  /// Asks about a thread that still runs. Nothing if it is gone.
  std::optional<ThreadCounters> read_thread(int thread);

  /// Whether the kernel is built with delay accounting. It need not be turned on.
  bool has_waits() const { return has_waits_; }

 private:
  using Socket = std::unique_ptr<mnl_socket, int (*)(mnl_socket*)>;

  static Socket open_socket();
  void check_that_records_arrive();

  Socket socket_;
  Socket questions_;  ///< so that answers do not queue behind the records
  std::uint16_t family_ = 0;
  bool has_waits_ = false;
};

}  // namespace hostwalk::agent
