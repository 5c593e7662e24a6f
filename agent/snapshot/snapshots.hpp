#pragma once

#include "agent/linux/slabs.hpp"
#include "agent/snapshot/file_systems.hpp"
#include "agent/snapshot/host.hpp"
#include "agent/snapshot/processes.hpp"
#include "agent/snapshot/worker.hpp"

namespace hostwalk::agent {

/// All that the agent can tell, in four parts with a thread each, so that asking for memory scans no
/// processes, and a hung mount holds up nothing else.
class Snapshots {
 public:
  explicit Snapshots(Settings settings);

  const Settings& settings() const { return settings_; }
  bool has_exit_records() const { return processes_.has_exit_records(); }
  bool has_exec_events() const { return processes_.has_exec_events(); }
  /// Differs from one start of the agent to the next.
  std::uint32_t discontinuity() const { return discontinuity_; }

  /// Call every second or so.
  void watch();
  void renumber_file_systems();

 private:
  friend class View;
  enum Part { host, processes, file_systems, slabs, part_count };

  Root root(const std::string& path, Part part) { return {path, guards_.at(part)}; }

  Settings settings_;
  std::uint32_t discontinuity_;
  std::array<std::shared_ptr<ReadGuard>, part_count> guards_;
  HostSampler host_;
  ProcessSampler processes_;
  FileSystemSampler file_systems_;
  Root slab_root_;
  std::array<Worker, part_count> workers_;  // last, so that they stop first
};

/// What one walk sees. Each part is fresh when the walk first touches it, and stays the same from then on.
class View {
 public:
  explicit View(Snapshots& snapshots) : snapshots_(&snapshots) {}

  /// Starts a request, whose waits for snapshots together stay well within the master's patience.
  void begin_request();

  const HostSnapshot& host() { return part<HostSnapshot>(Snapshots::host); }
  const ProcessSnapshot& processes() { return part<ProcessSnapshot>(Snapshots::processes); }
  const FileSystems& file_systems() { return part<FileSystems>(Snapshots::file_systems); }
  const Slabs& slabs() { return part<Slabs>(Snapshots::slabs); }
  /// Whether both have read the processes, and from different snapshots.
  bool has_other_processes_than(const View& other) const {
    const auto &own = parts_[Snapshots::processes], &others = other.parts_[Snapshots::processes];
    return own && others && own != others;
  }
  const Snapshots& agent() const { return *snapshots_; }

 private:
  template <typename T>
  const T& part(Snapshots::Part which) {
    Worker::Snapshot& held = parts_[which];
    if (!held) held = snapshots_->workers_[which].fresh(deadline_);
    if (!held) held = std::make_shared<const T>();  // everything absent
    return *static_cast<const T*>(held.get());
  }

  Snapshots* snapshots_;
  std::array<Worker::Snapshot, Snapshots::part_count> parts_;
  Worker::Clock::time_point deadline_;
};

}  // namespace hostwalk::agent
