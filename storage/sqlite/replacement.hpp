#pragma once

#include <functional>
#include <string>

namespace hostwalk::storage {

/// Puts a new database in the place of `path`, with the owner and mode of the file that is there, if any.
///
/// `fill` writes the new one under another name, and that is then renamed. So whenever this is interrupted,
/// by a crash or by a full disk, `path` is either the old database or the whole new one. The old one's
/// write-ahead log is deleted, so it must hold nothing that the file lacks. The caller holds the poller's
/// lock.
void replace_database(const std::string& path, const std::function<void(const std::string& draft)>& fill);

/// Deletes a database's file, and those that SQLite keeps beside it.
void remove_database(const std::string& path);

}  // namespace hostwalk::storage
