#include "common/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include "common/error.hpp"
#include "common/log.hpp"

namespace hostwalk {

FileContent read_descriptor(int fd, std::size_t most) {
  constexpr std::size_t kLongFile = 1 << 20;
  FileContent content;
  std::array<char, 16'384> buffer;
  while (content.bytes.size() < most) {
    const ssize_t length = read(fd, buffer.data(), std::min(buffer.size(), most - content.bytes.size()));
    if (length == 0) break;
    if (length > 0) {
      // A long file gets its room at once, as copying it at each doubling takes longer than reading it.
      if (content.bytes.size() >= kLongFile && most <= 128 * kLongFile) content.bytes.reserve(most);
      content.bytes.append(buffer.data(), length);
    } else if (errno != EINTR) {
      return {.error = errno};
    }
  }
  return content;
}

FileContent read_file_at(int directory_fd, const std::string& path, std::size_t most) {
  const Descriptor file(openat(directory_fd, path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? read_descriptor(file.get(), most) : FileContent{.error = errno};
}

FileContent read_file(const std::string& path, std::size_t most) {
  return read_file_at(AT_FDCWD, path, most);
}

std::string read_user_file(const std::string& path, std::string_view what, std::size_t most_mib) {
  const std::size_t most = most_mib << 20;
  FileContent content = path == "-" ? read_descriptor(STDIN_FILENO, most + 1) : read_file(path, most + 1);
  if (content.error != 0)
    throw UsageError("cannot read the {} {}: {}", what, path, errno_text(content.error));
  if (content.bytes.size() > most)
    throw UsageError("the {} {} is over the limit of {} MiB", what, path, most_mib);
  return std::move(content.bytes);
}

void warn_if_world_readable(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || (status.st_mode & S_IROTH) == 0) return;
  log::warn_once(path, fmt::format("{0} holds secrets and everyone can read it; run: chmod o-r {0}", path));
}

std::string environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace hostwalk
