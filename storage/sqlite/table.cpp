#include "storage/sqlite/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

namespace hostwalk::storage {

Table::Table(std::string_view name, std::vector<std::string_view> columns, std::size_t keys,
             std::vector<std::string_view> unchecked)
    : name_(name), columns_(std::move(columns)) {
  std::vector<std::string_view> all = columns_;
  all.insert(all.end(), unchecked.begin(), unchecked.end());
  std::vector<std::string> parameters;
  std::string updates;
  for (std::size_t i = 0; i < all.size(); ++i) {
    parameters.push_back(fmt::format("?{}", i + 1));
    if (i >= keys) updates += fmt::format("{0} = excluded.{0}, ", all[i]);
  }
  put_ =
      fmt::format("INSERT INTO {} ({}, checksum) VALUES ({}, row_checksum({}))", name, fmt::join(all, ", "),
                  fmt::join(parameters, ", "), fmt::join(std::span(parameters).first(columns_.size()), ", "));
  if (keys > 0) put_ += fmt::format(" ON CONFLICT DO UPDATE SET {}checksum = excluded.checksum", updates);
}

std::string Table::select(std::string_view rest, std::string_view more) const {
  return fmt::format("SELECT {}, checksum{} FROM {} {}", fmt::join(columns_, ", "), more, name_, rest);
}

bool Table::next(Statement& row) const {
  if (!row.step()) return false;
  if (!is_intact(row))
    row.connection().fail_as_damaged(fmt::format("a row of {} does not match its checksum", name_));
  return true;
}

}  // namespace hostwalk::storage
