#include "agent/linux/mounts.hpp"

#include <sys/vfs.h>

#include <cerrno>

#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "model/file_system.hpp"

namespace hostwalk::agent {
namespace {

Mount::Kind kind_of(std::string_view type) {
  static const auto network = split("afs cifs mvfs nfs nfs3 nfs4 smbfs", " ");
  static const auto local = split(
      "acfs btrfs cd9660 cdfs cvfs ext2 ext3 ext4 f2fs fat32 ffs fuse.glusterfs gfs gfs2 glusterfs hfs hsfs "
      "iso9660 jffs2 jfs lofs "
      "mfs msdos ncpfs nsspool nssvol ntfs nvmfs ocfs2 pc reiserfs simfs sysv tmpfs ufs vfat vxfs xfs zfs",
      " ");
  if (std::ranges::find(network, type) != network.end()) return Mount::Kind::network;
  return std::ranges::find(local, type) != local.end() ? Mount::Kind::local : Mount::Kind::not_storage;
}

bool is_real(std::string_view type, std::string_view path) {
  static const auto images = split("cd9660 cdfs hsfs iso9660", " ");
  static const auto unknown_to_snmpd = split(
      "9p bcachefs beegfs ceph exfat fuse.ceph-fuse fuseblk gpfs lustre nilfs2 ntfs3 smb3 ubifs virtiofs",
      " ");
  // In a container, the root is an overlay. Any other overlay repeats the disk under it.
  if (type == "overlay") return path == "/";
  const bool is_storage =
      kind_of(type) != Mount::Kind::not_storage || std::ranges::count(unknown_to_snmpd, type) > 0;
  const bool is_removable_drive = path.starts_with("/run/media/");
  // A disk is real wherever it is mounted, but a tmpfs only where programs keep files, such as /tmp.
  return is_storage && std::ranges::count(images, type) == 0 && !is_removable_drive &&
         ((type != "tmpfs" && type != "zfs") || !is_pseudo_or_removable(path));
}

/// The kernel writes a space as \040.
std::string unescape(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    unsigned char code = 0;
    const bool is_escape = text.size() >= 4 && text[0] == '\\' &&
                           std::from_chars(&text[1], &text[1] + 3, code, 8).ptr == &text[1] + 3;
    plain += is_escape ? static_cast<char>(code) : text[0];
    text.remove_prefix(is_escape ? 4 : 1);
  }
  return plain;
}

}  // namespace

std::vector<Mount> read_mounts(const Root& proc) {
  const std::string text = proc.read_expected("mounts", "file systems").value_or("");
  std::vector<Mount> mounts;
  for (const std::string_view line : split(text, "\n")) {
    // The device may be empty, so count from the end: path, type, options, 0, 0.
    const auto words = split(line, " ");
    if (words.size() < 5) continue;
    const std::string path = unescape(words[words.size() - 5]);
    const std::string_view type = words[words.size() - 4];
    // Every tmpfs is called "tmpfs" or "none".
    const bool names_device = words.size() > 5 && type != "tmpfs" && words[0] != "none";
    mounts.push_back({path, kind_of(type), std::string(names_device ? words[0] : ""), is_real(type, path)});
  }
  return mounts;
}

std::optional<Space> read_space(ReadGuard& guard, const std::string& path) {
  const auto result = guard.run(
      path,
      [&path] {
        struct statfs figures{};
        const int error = statfs(path.c_str(), &figures) == 0 ? 0 : errno;
        return std::pair(error, figures);
      },
      ReadGuard::kLongPatience);
  if (!result) return std::nullopt;
  const auto& [error, figures] = *result;
  if (error != 0) {
    log::warn_once("statfs", fmt::format("cannot read the size of {}: {}; such file systems have no size",
                                         path, errno_text(error)));
    return std::nullopt;
  }
  const auto blocks = static_cast<std::int64_t>(figures.f_blocks);
  const auto inodes = static_cast<std::int64_t>(figures.f_files);
  // The blocks are counted in f_frsize. f_bsize is the best size of a transfer, which on FUSE can be far
  // larger.
  return Space{figures.f_frsize,
               blocks,
               *subtract_if_known(blocks, static_cast<std::int64_t>(figures.f_bfree)),
               std::max<std::int64_t>(static_cast<std::int64_t>(figures.f_bavail), 0),
               std::max<std::int64_t>(inodes, 0),
               inodes > 0 ? *subtract_if_known(inodes, static_cast<std::int64_t>(figures.f_ffree)) : 0};
}

}  // namespace hostwalk::agent
