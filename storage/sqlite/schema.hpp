#pragma once

#include "storage/sqlite/table.hpp"

namespace hostwalk::storage {

/// The format that this release writes. It is the file's user_version.
inline constexpr std::int64_t kSchemaVersion = 2;

/// Makes an empty file into an empty history.
void create_schema(Connection& db);

/// The tables that have checksums. schema.cpp explains their columns.
struct Tables {
  Table hosts, names, blocks, days, events, alerts, silences, baselines, cursors, poller_trouble;

  std::vector<const Table*> all() const {
    return {&hosts,  &names,    &blocks,    &days,    &events,
            &alerts, &silences, &baselines, &cursors, &poller_trouble};
  }
};
const Tables& tables();

}  // namespace hostwalk::storage
