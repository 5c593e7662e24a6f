#pragma once

#include <span>
#include <vector>

#include "common/optional_int.hpp"

namespace hostwalk {

using NameId = std::int64_t;

/// A row of the samples table.
struct Sample {
  NameId name = 0;
  OptionalInt cpu_cs = 0;  ///< 0 throughout a poll that measured no CPU
  OptionalInt mem_kib;
  OptionalInt count;

  /// It has ended, or a partial walk did not reach it.
  bool has_left() const { return count.value_or(0) == 0; }
  bool operator==(const Sample&) const = default;
};

/// All names at one poll, in the order of their ids.
using Listing = std::vector<Sample>;

/// What a poll without any rows would mean: no CPU used, and the names that had left are gone.
void carry_forward(Listing& listing);

/// The rows that turn `carried`, a listing after carry_forward(), into `now`. A name that is missing has
/// ended if `now` is `complete`, and is unknown otherwise.
Listing changes_between(const Listing& carried, const Listing& now, bool complete);

/// The reverse: applies such rows.
void apply_changes(Listing& carried, std::span<const Sample> changes);

/// Folds `more` into `into`. Both are in the order of `name`; combine(existing, added) joins two of one name.
template <typename Row, typename Combine>
void merge_by_name(std::vector<Row>& into, std::span<const Row> more, Combine combine) {
  const std::size_t existing = into.size();
  std::size_t at = 0;
  for (const Row& row : more) {
    while (at < existing && into[at].name < row.name) ++at;
    if (at < existing && into[at].name == row.name) {
      combine(into[at], row);
    } else {
      into.push_back(row);
    }
  }
  std::inplace_merge(into.begin(), into.begin() + static_cast<std::ptrdiff_t>(existing), into.end(),
                     [](const Row& a, const Row& b) { return a.name < b.name; });
}

}  // namespace hostwalk
