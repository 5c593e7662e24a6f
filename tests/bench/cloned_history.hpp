#pragma once

#include "storage/write/writer.hpp"

namespace hostwalk::bench {

/// Stores the polls of one made-up host for each of `hosts`, much faster than the writer could: each hour's
/// series are packed only once. Hours that end by `finished_until` are finished, and the others open.
void store_clones(storage::Writer& writer, const std::vector<PollRecord>& polls,
                  std::span<const std::string> hosts, UnixTime finished_until);

}  // namespace hostwalk::bench
