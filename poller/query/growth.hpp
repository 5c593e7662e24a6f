#pragma once

#include <map>

#include "poller/query/fleet.hpp"

namespace hostwalk::query {

/// How fast each name's memory keeps rising, in KiB an hour, during `whole`, the sum of the host's window.
///
/// That time is cut into eight parts, and the figure is the median slope between the lowest points of
/// neighbouring parts. So a leak shows, and a spike, a sawtooth or a single step does not. A name needs three
/// parts. If the same slope was there a day earlier, and memory has come back down since, it is a daily
/// cycle, and the figure is the rise from that day to this.
std::map<LabelId, std::int64_t> memory_growth(Fleet& fleet, const FleetHost& host, const Slice& whole,
                                              Dimension dimension);

}  // namespace hostwalk::query
