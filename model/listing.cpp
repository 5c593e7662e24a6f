#include "model/listing.hpp"

namespace hostwalk {

void carry_forward(Listing& listing) {
  std::erase_if(listing, [](const Sample& sample) { return sample.has_left(); });
  for (Sample& sample : listing) sample.cpu_cs = 0;
}

Listing changes_between(const Listing& carried, const Listing& now, bool complete) {
  const OptionalInt when_missing = complete ? OptionalInt(0) : std::nullopt;
  Listing changes;
  auto before = carried.begin();
  const auto end_next = [&] {
    changes.push_back({.name = (before++)->name, .mem_kib = when_missing, .count = when_missing});
  };
  for (const Sample& sample : now) {
    while (before != carried.end() && before->name < sample.name) end_next();
    const bool was_listed = before != carried.end() && before->name == sample.name;
    const bool has_changed = was_listed ? sample != *before++ : sample.count != 0 || sample.cpu_cs != 0;
    // A partial poll has a row for each name that it saw, which is all that SQL needs to tell known from
    // unknown.
    if (has_changed || !complete) changes.push_back(sample);
  }
  while (before != carried.end()) end_next();
  return changes;
}

void apply_changes(Listing& carried, std::span<const Sample> changes) {
  merge_by_name(carried, changes, [](Sample& sample, const Sample& change) { sample = change; });
}

}  // namespace hostwalk
