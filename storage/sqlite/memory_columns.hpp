#pragma once

#include "model/memory.hpp"
#include "storage/sqlite/sqlite.hpp"

/// Memory figures to and from their columns.
namespace hostwalk::storage {

/// The columns that polls, hours and days share, each with `prefix` before it.
std::string memory_columns(std::string_view prefix = {});
inline constexpr std::size_t kMemoryColumnCount = kMemoryFields.size() + 1;

void bind_memory(Statement& statement, const Memory& memory);
Memory read_memory(Statement& statement);

void insert_memory_detail(Connection& db, std::int64_t poll_id, const MemoryDetail& detail);
std::optional<MemoryDetail> read_memory_detail(Connection& db, std::int64_t poll_id);

}  // namespace hostwalk::storage
