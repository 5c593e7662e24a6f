#pragma once

#include "storage/sqlite/sqlite.hpp"

namespace hostwalk::storage {

/// A table whose rows carry a checksum of their other columns. Writing through put() sets it, and reading
/// through next() verifies it, so a changed bit gives an error and never a wrong answer.
class Table {
 public:
  /// `columns` are those under the checksum, and the first `keys` of them identify a row. `unchecked` are
  /// further columns that put() writes.
  Table(std::string_view name, std::vector<std::string_view> columns, std::size_t keys,
        std::vector<std::string_view> unchecked = {});

  std::string_view name() const { return name_; }

  /// Inserts or replaces a row. The values are in the order of the columns.
  template <typename... Values>
  void put(Connection& db, const Values&... values) const {
    db.run(put_, values...);
  }
  const std::string& sql_to_put() const { return put_; }

  /// "SELECT <columns>, checksum<more> FROM <name> <rest>"
  std::string select(std::string_view rest, std::string_view more = {}) const;

  /// Moves to the next row of a select(). Throws a SqliteError if the row is damaged.
  bool next(Statement& row) const;
  bool is_intact(const Statement& row) const { return row.matches_checksum(columns_.size()); }

 private:
  std::string_view name_;
  std::vector<std::string_view> columns_;
  std::string put_;
};

}  // namespace hostwalk::storage
