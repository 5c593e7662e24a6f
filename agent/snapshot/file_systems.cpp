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

  std::map<std::string, std::string> shortest_path;  // by device
  for (const auto& [index, mount] : current) {
    if (!mount.is_real || mount.device.empty()) continue;
    std::string& path = shortest_path.try_emplace(mount.device, mount.path).first->second;
    if (mount.path.size() < path.size()) path = mount.path;
  }

  FileSystems systems;
  for (const auto& [index, mount] : current) {
    const bool is_in_snmpd = mount.kind != Mount::Kind::not_storage;
    const bool is_real = mount.is_real && (mount.device.empty() || shortest_path[mount.device] == mount.path);
    if (!is_in_snmpd && !is_real) continue;
    const FileSystem system{kMemoryIndexes + index, mount, read_space(proc_.guard(), mount.path)};
    if (is_in_snmpd) systems.as_in_snmpd.push_back(system);
    if (is_real && (!system.space || system.space->blocks > 0)) systems.real.push_back(system);
  }
  return systems;
}

}  // namespace hostwalk::agent
