#pragma once

#include "common/file.hpp"
#include "storage/sqlite/sqlite.hpp"

/// Opening the file. One that is foreign, damaged or newer is refused, and left as it was.
namespace hostwalk::storage {

/// The file's size; 0 if it is not there.
std::int64_t size_of(const std::string& path);

/// Opens it for reading, whatever its version.
Connection open_as_it_is(const std::string& path);
bool is_current(Connection& db);

/// An older history in the present format, in memory. Throws an Error that names `db upgrade` if it is too
/// large for that. `problem` is set as by copy_version_1().
Connection upgraded_copy(Connection& older, std::string& problem);

/// The file itself, or an upgraded copy of an older one. So there is only one way to read history.
Connection open_for_reading(const std::string& path);

/// Another program has the poller's lock.
class LockedError : public Error {
 public:
  using Error::Error;
};

struct WritableDatabase {
  Descriptor lock;  ///< keeps a second poller out
  Connection db;
  bool is_ready = false;

  /// Call it before writing. A restored backup is not in WAL mode, and SQLite cannot change that while
  /// another program is reading it. This then fails as any write does while the file is locked, and polls
  /// wait.
  void make_ready();
};

/// Creates the file if need be, and upgrades an older one.
WritableDatabase open_for_writing(const std::string& path);

/// Upgrades the file if it is there and older. Returns whether it was.
bool upgrade_if_older(const std::string& path);

}  // namespace hostwalk::storage
