#include "agent/snapshot/file_systems.hpp"

namespace hostwalk::agent {

FileSystems FileSystemSampler::make() {
  constexpr SubId kMemoryIndexes = 30;
  constexpr std::size_t kMostRemembered = 20'000;
  const std::vector<Mount> mounts = read_mounts(proc_);
  if (renumber_.exchange(false)) {
    indexes_.clear();
    last_index_ = 0;
  }

  std::map<SubId, Mount> current;  // the last mount on a path hides the others
  for (const Mount& mount : mounts) {
    const auto [entry, is_new] = indexes_.try_emplace(mount.path, last_index_ + 1);
    last_index_ += is_new ? 1 : 0;
    current[entry->second] = mount;
  }
  // Containers leave an endless trail of mount points.
  if (indexes_.size() > current.size() + kMostRemembered)
    std::erase_if(indexes_, [&](const auto& entry) { return !current.contains(entry.second); });

  FileSystems systems;
  for (const auto& [index, mount] : current) {
    if (mount.kind != Mount::Kind::not_storage)
      systems.push_back({kMemoryIndexes + index, mount, read_space(proc_.guard(), mount.path)});
  }
  return systems;
}

}  // namespace hostwalk::agent
