#pragma once

#include <string_view>

#include "common/optional_int.hpp"

/// ZFS keeps its own cache, the ARC, which the kernel counts as used although ZFS gives it back on demand.
///
/// These lines of arcstats are read. Only the first two are needed:
///
///     size, c_min              the ARC's size, and the floor below which it does not shrink
///     hdr_size, dnode_size     the parts that Linux may count as available already
///     dbuf_size, bonus_size    the other parts that live in the kernel's slabs
///     memory_all_bytes         the memory of the machine that the ARC belongs to
namespace hostwalk {

/// Lines of arcstats, in bytes.
struct ArcStats {
  OptionalInt size, c_min;
  OptionalInt hdr_size, dnode_size, dbuf_size, bonus_size;
  OptionalInt memory_all_bytes;
  bool is_from_linux = false;  ///< the lines had the form of Linux's file
};

/// Reads lines in any of these forms, and ignores all others. A number that is negative, or too large to be
/// a size of memory, is unknown.
///
///     zfs:0:arcstats:size 123              `kstat -p` on Solaris and illumos
///     kstat.zfs.misc.arcstats.size: 123    `sysctl` on FreeBSD
///     size 4 123                           /proc/spl/kstat/zfs/arcstats on Linux
ArcStats parse_arcstats(std::string_view text);

/// Whether this is the ARC of a machine with more or less memory than `total_kib`. That happens in a
/// container, which sees its own limit as the total, and the host's arcstats.
bool arc_is_of_another_machine(const ArcStats& arc, OptionalInt total_kib);

/// The memory that the ARC can give back, beyond what the kernel reports as available: its size above its
/// floor, less the parts that are reclaimable slab. Unknown without `size` and `c_min`, and for the ARC of
/// another machine.
///
/// From OpenZFS 2.2.7 on Linux, headers and dnodes are reclaimable slab, which MemAvailable includes.
/// `zfs_version` (as in /sys/module/zfs/version) tells whether that applies. Without it they are taken to
/// be, up to `slab_reclaimable_kib` (SReclaimable), so that a host never looks emptier than it is.
OptionalInt arc_reclaimable_kib(const ArcStats& arc, OptionalInt total_kib,
                                OptionalInt slab_reclaimable_kib = std::nullopt,
                                std::string_view zfs_version = {});

}  // namespace hostwalk
