#include "agent/linux/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>
#include <cerrno>

#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"

namespace hostwalk::agent {
namespace {

/// Returns whether the folder could be read.
template <typename Visit>
bool for_each_entry(int root_fd, const std::string& folder, Visit visit) {
  const int fd = openat(root_fd, folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) return false;
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(fdopendir(fd), closedir);
  if (!entries) return false;
  while (const dirent* const entry = readdir(entries.get())) visit(std::string_view(entry->d_name));
  return true;
}

}  // namespace

Root::Root(std::string path, std::shared_ptr<ReadGuard> guard)
    : path_(std::move(path)),
      folder_(open(path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
      guard_(std::move(guard)) {}

FileContent Root::read(const std::string& name, std::size_t most, std::chrono::milliseconds patience) const {
  if (!folder_) return {.error = ENOENT};
  return guard_
      ->run(
          name, [&name, most, fd = folder_.get()] { return read_file_at(fd, name, most); }, patience)
      .value_or(FileContent{.error = EAGAIN});
}

std::optional<std::string> Root::read_expected(const std::string& name, std::string_view needed_for) const {
  FileContent content = read(name);
  if (content.error == 0) return std::move(content.bytes);
  if (content.error != EAGAIN) {
    const std::string file = path_ + "/" + name;
    log::warn_once(file, fmt::format("cannot read {}: {}; going on without {}", file,
                                     errno_text(content.error), needed_for));
  }
  return std::nullopt;
}

std::optional<std::vector<int>> Root::list_numbered(const std::string& folder,
                                                    std::string_view prefix) const {
  const auto read_numbers = [&folder, prefix, root_fd = folder_.get()] {
    std::vector<int> numbers;
    const bool was_read = for_each_entry(root_fd, folder, [&](std::string_view name) {
      const auto number =
          name.starts_with(prefix) ? parse_number<int>(name.substr(prefix.size())) : std::nullopt;
      if (number >= 0) numbers.push_back(*number);
    });
    std::ranges::sort(numbers);
    return was_read ? std::optional(std::move(numbers)) : std::nullopt;
  };
  return guard_->run(folder, read_numbers).value_or(std::nullopt);
}

std::optional<std::vector<std::string>> Root::list(const std::string& folder) const {
  const auto read_names = [&folder, root_fd = folder_.get()] {
    std::vector<std::string> names;
    const bool was_read =
        for_each_entry(root_fd, folder, [&](std::string_view name) { names.emplace_back(name); });
    return was_read ? std::optional(std::move(names)) : std::nullopt;
  };
  return guard_->run(folder, read_names).value_or(std::nullopt);
}

OptionalInt Root::size_of(const std::string& name) const {
  struct stat status{};
  return fstatat(folder_.get(), name.c_str(), &status, 0) == 0 ? OptionalInt(status.st_size) : std::nullopt;
}

bool Root::exists(const std::string& name) const {
  return faccessat(folder_.get(), name.c_str(), F_OK, 0) == 0;
}

bool Root::is_own_proc() const {
  struct statfs system{};
  std::array<char, 32> self{};
  return fstatfs(folder_.get(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC &&
         readlinkat(folder_.get(), "self", self.data(), self.size() - 1) > 0 &&
         parse_number<int>(self.data()) == getpid();
}

KeyedFigures::KeyedFigures(std::string_view text, std::size_t key_word) {
  for (const std::string_view line : split(text, "\n")) {
    auto words = split(line, " \t:\r");
    if (!words.empty() && words.back() == "kB") words.pop_back();
    if (words.size() < key_word + 2) continue;
    if (const OptionalInt figure = parse_figure(words.back()))
      figures_.insert_or_assign(std::string(words[key_word]), *figure);
  }
}

OptionalInt KeyedFigures::operator[](std::string_view key) const {
  const auto found = figures_.find(key);
  return found == figures_.end() ? std::nullopt : OptionalInt(found->second);
}

OptionalInt parse_figure(std::string_view text) {
  const auto number = parse_number<std::uint64_t>(text);
  return number && *number >> 52 == 0 ? OptionalInt(*number) : std::nullopt;
}

std::int64_t page_kib() {
  static const std::int64_t size = sysconf(_SC_PAGESIZE) / 1024;
  return size;
}

}  // namespace hostwalk::agent
