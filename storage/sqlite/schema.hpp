#pragma once

#include <span>
#include <string_view>

#include "storage/sqlite/sqlite.hpp"

namespace hostwalk::storage {

/// "HWLK", in the file's header.
inline constexpr std::int64_t kApplicationId = 0x48574C4B;

/// Element N takes a database from schema version N to N + 1. A released step never changes.
std::span<const std::string_view> migrations();

inline std::int64_t schema_version() { return static_cast<std::int64_t>(migrations().size()); }

/// Applies the steps that the database lacks, in one transaction.
void migrate(Connection& db, std::span<const std::string_view> steps);

}  // namespace hostwalk::storage
