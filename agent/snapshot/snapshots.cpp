#include "agent/snapshot/snapshots.hpp"

#include <random>

namespace hostwalk::agent {
namespace {

using namespace std::chrono_literals;

template <typename T>
Worker::Snapshot share(T snapshot) {
  return std::make_shared<const T>(std::move(snapshot));
}

std::shared_ptr<ReadGuard> new_guard() { return std::make_shared<ReadGuard>(); }

}  // namespace

Snapshots::Snapshots(Settings settings)
    : settings_(std::move(settings)),
      discontinuity_(std::random_device()()),
      guards_{new_guard(), new_guard(), new_guard(), new_guard()},
      host_(root(settings_.proc_root, host), root(settings_.sys_root, host)),
      processes_(root(settings_.proc_root, processes), root(settings_.sys_root, processes),
                 root(settings_.var_root, processes), settings_),
      file_systems_(root(settings_.proc_root, file_systems)),
      slab_root_(root(settings_.proc_root, slabs)),
      workers_{Worker(guards_[host], {[this] { return share(host_.make()); }, [this] { host_.sample_cpus(); },
                                      HostSampler::kSampleEvery, 50ms}),
               Worker(guards_[processes], {[this] { return processes_.make(); },
                                           has_exit_records() || has_exec_events()
                                               ? std::function([this] { processes_.take_events(); })
                                               : nullptr,
                                           500ms, 250ms}),
               Worker(guards_[file_systems],
                      {.make = [this] { return share(file_systems_.make()); }, .fresh_for = 1s}),
               Worker(guards_[slabs],
                      {.make = [this] { return share(read_slabs(slab_root_)); }, .fresh_for = 1s})} {
  // The counters start now, and what cannot be read shows in the log at once.
  for (const Part part : {host, processes, file_systems}) workers_.at(part).prepare();
}

void Snapshots::watch() {
  for (Worker& worker : workers_) worker.watch();
}

void Snapshots::renumber_file_systems() {
  file_systems_.renumber();
  workers_[file_systems].prepare();
}

void View::begin_request() { deadline_ = Worker::Clock::now() + 700ms; }

}  // namespace hostwalk::agent
