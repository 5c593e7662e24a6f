#pragma once

#include "storage/sqlite/sqlite.hpp"

namespace hostwalk::storage {

/// Copies all of a version 1 history into `to`, which has the present schema and is empty. It only reads
/// `from`. `show_progress` is called now and then with the share that is done, from 0 to 1.
///
/// Version 1 had no checksums. If one of its rollups is not the sum of its polls, the polls are kept, and the
/// result says so. Otherwise the result is empty.
std::string copy_version_1(Connection& from, Connection& to,
                           const std::function<void(double)>& show_progress);

/// Copies the tables and views that users have added to the file. Returns a sentence for each that it could
/// not.
std::vector<std::string> copy_users_objects(Connection& from, Connection& to);

}  // namespace hostwalk::storage
