#pragma once

#include <string>
#include <string_view>

#include "common/optional_int.hpp"

namespace hostwalk::agent {

/// The resident pages of a process, in KiB. The parts add up to its RSS.
struct Pages {
  std::int64_t code = 0, libraries = 0, data = 0, heap = 0, stack = 0, other = 0;

  std::int64_t total() const { return code + libraries + data + heap + stack + other; }
  bool operator==(const Pages&) const = default;
};

struct Mappings {
  Pages resident;
  std::int64_t pss_kib = 0;
};

/// Sums /proc/PID/smaps up. `program` is the path that /proc/PID/exe names. Nothing if it has no mapping.
std::optional<Mappings> parse_smaps(std::string_view smaps, std::string_view program);

/// The memory of one process at one moment.
struct Footprint {
  std::string name;
  OptionalInt rss_kib, pss_kib, swap_kib, virtual_kib, peak_rss_kib, peak_virtual_kib;
  std::optional<Pages> pages;  ///< unknown for a process that forbids a look

  /// Other processes move the PSS by mapping the same libraries, so it does not count.
  bool differs_from(const Footprint& other) const;
};

/// Through any live thread of the process. Nothing if its address space is gone.
std::optional<Footprint> read_footprint(int pid, int thread);

}  // namespace hostwalk::agent
