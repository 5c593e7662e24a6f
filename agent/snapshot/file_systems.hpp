#pragma once

#include <atomic>

#include "agent/linux/mounts.hpp"
#include "mibs/oid.hpp"

namespace hostwalk::agent {

struct FileSystem {
  SubId index = 0;  ///< in hrStorageTable
  Mount mount;
  std::optional<Space> space;
};

/// Each list is in the order of the indexes.
struct FileSystems {
  std::vector<FileSystem> as_in_snmpd;
  std::vector<FileSystem> real;  ///< each at only one of its mount points
};

/// Numbers the file systems as snmpd does, whose hrFSTable points at our rows: each mount point gets the next
/// index when it is first seen, whatever its type, and keeps it until snmpd restarts.
class FileSystemSampler {
 public:
  explicit FileSystemSampler(Root proc) : proc_(std::move(proc)) {}

  FileSystems make();

  /// From any thread, when snmpd has restarted.
  void renumber() { renumber_ = true; }

 private:
  Root proc_;
  std::atomic<bool> renumber_ = false;
  std::map<std::string, SubId> indexes_;
  SubId last_index_ = 0;
};

}  // namespace hostwalk::agent
