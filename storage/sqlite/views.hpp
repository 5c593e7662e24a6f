#pragma once

#include "storage/sqlite/sqlite.hpp"

/// The SQL views, which are the contract with other programs. They are generated from the tables of metrics.
namespace hostwalk::storage {

/// False if a view is missing, or is not this release's.
bool has_current_views(Connection& db);

/// Replaces them all. Call within a transaction.
void update_views(Connection& db);

/// The name of a view that is not as it was written; empty if all are.
std::string find_changed_view(Connection& db);

}  // namespace hostwalk::storage
