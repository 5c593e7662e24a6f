#pragma once

#include "agent/linux/files.hpp"

namespace hostwalk::agent {

struct Mount {
  enum class Kind { not_storage, local, network };

  std::string path;
  Kind kind = Kind::not_storage;  ///< by the file system types that snmpd knows
};

/// Every mount, in the kernel's order.
std::vector<Mount> read_mounts(const Root& proc);

struct Space {
  std::int64_t block_bytes = 0;
  std::int64_t blocks = 0;
  std::int64_t blocks_used = 0;
};

/// Nothing if the file system refuses, or hangs.
std::optional<Space> read_space(ReadGuard& guard, const std::string& path);

}  // namespace hostwalk::agent
