#include "storage/sqlite/replacement.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "common/file.hpp"
#include "storage/sqlite/sqlite.hpp"

namespace hostwalk::storage {
namespace {

void remove_companions(const std::string& path) {
  for (const char* suffix : {"-journal", "-wal", "-shm"}) unlink((path + suffix).c_str());
}

}  // namespace

void remove_database(const std::string& path) {
  unlink(path.c_str());
  remove_companions(path);
}

void replace_database(const std::string& path, const std::function<void(const std::string& draft)>& fill) {
  const std::string draft = path + "-new";
  const auto failure = [&] { return Error("cannot create the database {}: {}", draft, errno_text(errno)); };
  remove_database(draft);
  struct stat old{};
  const bool replaces = stat(path.c_str(), &old) == 0;
  const Descriptor file(open(draft.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0644));
  if (file.get() < 0) throw failure();
  try {
    if (replaces) {
      // Only root can give a file away, but a member of its group can keep that.
      [[maybe_unused]] const int result =
          fchown(file.get(), geteuid() == 0 ? old.st_uid : geteuid(), old.st_gid);
      if (fchmod(file.get(), old.st_mode) != 0) throw failure();
    }
    fill(draft);
    // Now, while no reader can have it open: the change needs the file to itself.
    Connection(draft, Connection::Mode::write).run("PRAGMA journal_mode = WAL");
    remove_companions(draft);
    if (fsync(file.get()) != 0) throw failure();
    remove_companions(path);
    if (std::rename(draft.c_str(), path.c_str()) != 0) throw failure();
  } catch (...) {
    remove_database(draft);
    throw;
  }
  const Descriptor folder(open(std::filesystem::absolute(path).parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (folder) fsync(folder.get());
}

}  // namespace hostwalk::storage
