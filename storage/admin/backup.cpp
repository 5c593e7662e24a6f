#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "storage/admin/inspection.hpp"
#include "storage/sqlite/database_file.hpp"
#include "storage/sqlite/replacement.hpp"

namespace hostwalk::storage {

void back_up(const std::string& path, const std::string& destination) {
  Connection db = open_as_it_is(path);
  const auto failure = [&](std::string_view cause) {
    return Error("cannot write the backup {}: {}", destination, cause);
  };
  struct stat status{};
  if (lstat(destination.c_str(), &status) == 0) throw failure("it exists; name a new file");
  if (stat((destination + "-wal").c_str(), &status) == 0 && status.st_size > 0)
    throw failure("the -wal file of an earlier database of that name would damage it");

  // An absolute name cannot be taken for a URI.
  std::string draft = std::filesystem::absolute(destination).string() + ".partial-XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) throw failure(errno_text(errno));
  try {
    db.run("VACUUM INTO ?", draft);
    if (stat(path.c_str(), &status) == 0) fchmod(file.get(), status.st_mode | S_IWUSR);
    if (fsync(file.get()) != 0 || std::rename(draft.c_str(), destination.c_str()) != 0)
      throw Error("{}", errno_text(errno));
  } catch (const Error& error) {
    remove_database(draft);
    // SQLite's errors name the file that was read, which is to blame only if it is damaged.
    const auto* const of_sqlite = dynamic_cast<const SqliteError*>(&error);
    throw failure(of_sqlite != nullptr && !of_sqlite->is_damage() ? of_sqlite->cause() : error.what());
  }
}

}  // namespace hostwalk::storage
