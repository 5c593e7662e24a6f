#pragma once

#include <unistd.h>

#include <string>
#include <string_view>
#include <utility>

namespace hostwalk {

/// A file descriptor that closes itself.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) close(fd_);
  }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

struct FileContent {
  std::string bytes;
  int error = 0;  ///< errno, or 0
};

/// Reads to the end, or until `most` bytes.
FileContent read_descriptor(int fd, std::size_t most);

/// The same for `path`, which may be relative to the open directory `directory_fd`.
FileContent read_file_at(int directory_fd, const std::string& path, std::size_t most);
FileContent read_file(const std::string& path, std::size_t most);

/// Reads a file that the user named, or stdin for "-". Throws a UsageError, naming the file as `what`, if it
/// is unreadable or longer than `most_mib`.
std::string read_user_file(const std::string& path, std::string_view what, std::size_t most_mib);

/// Warns, once, if every user of the machine can read a file that holds secrets.
void warn_if_world_readable(const std::string& path);

/// The variable's value, or nothing if it is not set.
std::string environment(const char* name);

}  // namespace hostwalk
