#include "model/file_system.hpp"

#include "common/text.hpp"
#include "model/slice.hpp"

namespace hostwalk {
namespace {

constexpr std::size_t kTrendPolls = metric_index("trend-polls", kFileSystemMetrics);
constexpr std::size_t kTotalKib = metric_index("total", kFileSystemMetrics);
constexpr std::size_t kUsedKib = metric_index("used", kFileSystemMetrics);
constexpr std::size_t kUsedPercent = metric_index("used-percent", kFileSystemMetrics);
constexpr std::size_t kInodesPercent = metric_index("inodes-percent", kFileSystemMetrics);
constexpr std::size_t kFullIn = metric_index("full-in", kFileSystemMetrics);

bool is_below(std::string_view path, std::string_view folder) {
  return path.size() > folder.size() && path.starts_with(folder) && path[folder.size()] == '/';
}

}  // namespace

FileSystemUse FileSystemUse::of(const Usage& usage) {
  Figures worst;
  for (std::size_t i = 0; i < kFileSystemMetrics.size(); ++i)
    worst[i] = i == kFullIn ? usage.tallies[i].low : usage.tallies[i].high;
  return of(worst);
}

FileSystemUse FileSystemUse::of(const Figures& figures) {
  return {.total_kib = figures[kTotalKib],
          .used_kib = figures[kUsedKib],
          .used_percent = figures[kUsedPercent],
          .inodes_used_percent = figures[kInodesPercent],
          .full_in_seconds = figures[kFullIn],
          .trend_polls = figures[kTrendPolls].value_or(1)};
}

Figures FileSystemUse::figures() const {
  Figures figures;
  figures[kTrendPolls] = trend_polls;
  figures[kTotalKib] = total_kib;
  figures[kUsedKib] = used_kib;
  figures[kUsedPercent] = used_percent;
  figures[kInodesPercent] = inodes_used_percent;
  figures[kFullIn] = full_in_seconds;
  return figures;
}

bool is_pseudo_or_removable(std::string_view mount) {
  static const auto with_all_below = split(
      "/dev/pts /dev/mqueue /dev/hugepages /dev/.static /dev/.udev /devices /proc /sys /run /var/run "
      "/var/lock "
      "/lib/init/rw /system/contract /system/object /system/volatile /etc/mnttab /etc/svc/volatile "
      "/etc/dfs/sharetab /cdrom /media/cdrom /media/cdrom0 /var/lib/lxcfs /var/lib/nfs/rpc_pipefs "
      "/compat/linux/sys /compat/linux/dev",
      " ");
  // These folders themselves may be disks.
  static const auto only_below = split(
      "/snap /var/lib/snapd/snap /packages/mnt /var/lib/docker/overlay2 /var/lib/docker/containers "
      "/var/lib/docker/aufs /var/lib/containers/storage/overlay "
      "/var/lib/containers/storage/overlay-containers "
      "/var/lib/kubelet/pods",
      " ");
  const auto is_at_or_below = [&](std::string_view folder) {
    return mount == folder || is_below(mount, folder);
  };
  // AIX names a file system by its device in /dev. A jail or chroot has a /proc and such of its own.
  return std::ranges::any_of(with_all_below, is_at_or_below) ||
         std::ranges::any_of(only_below, [&](std::string_view folder) { return is_below(mount, folder); }) ||
         mount == "/dev" || mount.ends_with("/proc") || mount.ends_with("/dev/fd") ||
         mount.ends_with("/dev/shm") || mount.find("/.zfs/snapshot/") != std::string_view::npos;
}

const Usage* fullest_file_system(const Slice& slice) {
  const std::vector<Usage>& all = slice.series[kByFileSystem];
  const auto used_percent = [](const Usage& usage) { return usage.tallies[kUsedPercent].high; };
  const auto fullest = std::ranges::max_element(all, {}, used_percent);
  return fullest != all.end() && used_percent(*fullest) ? &*fullest : nullptr;
}

}  // namespace hostwalk
