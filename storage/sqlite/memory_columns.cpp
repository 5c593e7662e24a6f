#include "storage/sqlite/memory_columns.hpp"

namespace hostwalk::storage {
namespace {

std::string detail_columns() {
  std::string columns = "poll_id";
  for (const auto& field : kActivityFields) columns += fmt::format(", {}", field.name);
  for (const std::string_view pool : kPoolNames) columns += fmt::format(", \"{}\"", pool);
  return columns;
}

}  // namespace

std::string memory_columns(std::string_view prefix) {
  std::string columns;
  for (const auto& field : kMemoryFields) columns += fmt::format("{}{}, ", prefix, field.name);
  return fmt::format("{}{}rule", columns, prefix);
}

void bind_memory(Statement& statement, const Memory& memory) {
  for (const auto& field : kMemoryFields) statement.bind(memory.*field.member);
  statement.bind(memory.rule ? OptionalInt(static_cast<int>(*memory.rule)) : std::nullopt);
}

Memory read_memory(Statement& statement) {
  Memory memory;
  for (const auto& field : kMemoryFields) memory.*field.member = statement.optional_int();
  if (const OptionalInt rule = statement.optional_int()) memory.rule = static_cast<MemoryRule>(*rule);
  return memory;
}

void insert_memory_detail(Connection& db, std::int64_t poll_id, const MemoryDetail& detail) {
  static const std::string sql = fmt::format("INSERT INTO memory_details ({}) VALUES ({})", detail_columns(),
                                             placeholders(1 + kActivityFields.size() + kPoolNames.size()));
  Statement insert = db.query(sql, poll_id);
  for (const auto& field : kActivityFields) insert.bind(detail.activity.*field.member);
  for (const OptionalInt& pool : detail.pools) insert.bind(pool);
  insert.run();
  for (const NumaNode& node : detail.nodes) {
    db.run("INSERT OR REPLACE INTO numa_nodes VALUES (?, ?, ?, ?)", poll_id, node.node, node.total_kib,
           node.free_kib);
  }
}

std::optional<MemoryDetail> read_memory_detail(Connection& db, std::int64_t poll_id) {
  static const std::string sql =
      fmt::format("SELECT {} FROM memory_details WHERE poll_id = ?", detail_columns());
  Statement row = db.query(sql, poll_id);
  if (!row.step()) return std::nullopt;
  row.number();
  MemoryDetail detail;
  for (const auto& field : kActivityFields) detail.activity.*field.member = row.optional_int();
  for (OptionalInt& pool : detail.pools) pool = row.optional_int();
  Statement nodes = db.query("SELECT node, total_kib, free_kib FROM numa_nodes WHERE poll_id = ?", poll_id);
  while (nodes.step()) detail.nodes.push_back({nodes.number(), nodes.optional_int(), nodes.optional_int()});
  return detail;
}

}  // namespace hostwalk::storage
