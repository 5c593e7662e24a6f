#pragma once

#include <string>

#include "common/file.hpp"
#include "storage/sqlite/sqlite.hpp"

/// Opening the file. One that is foreign, damaged or newer is refused, and left as it was.
namespace hostwalk::storage {

Connection open_for_reading(const std::string& path);

struct WritableDatabase {
  Descriptor lock;  ///< keeps a second poller out
  Connection db;
};

/// Creates the file if need be, and brings its schema up to date.
WritableDatabase open_for_writing(const std::string& path);

}  // namespace hostwalk::storage
