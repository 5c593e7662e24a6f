#pragma once

#include "agent/linux/files.hpp"

namespace hostwalk::agent {

struct Mount {
  enum class Kind { not_storage, local, network };

  std::string path;
  Kind kind = Kind::not_storage;  ///< by the file system types that snmpd knows
  std::string device;             ///< empty unless mounts with the same one are the same file system
  bool is_real = false;           ///< it holds files that can fill it: it is not the kernel's, nor an image
};

/// Every mount, in the kernel's order.
std::vector<Mount> read_mounts(const Root& proc);

struct Space {
  std::int64_t block_bytes = 0;
  std::int64_t blocks = 0;
  std::int64_t blocks_used = 0;
  std::int64_t blocks_available = 0;         ///< to users other than root
  std::int64_t inodes = 0, inodes_used = 0;  ///< 0 where there is no fixed number of them

  std::int64_t kib(std::int64_t count) const {
    return count / 1024 * block_bytes + count % 1024 * block_bytes / 1024;
  }
};

/// Nothing if the file system refuses, or hangs.
std::optional<Space> read_space(ReadGuard& guard, const std::string& path);

}  // namespace hostwalk::agent
