#pragma once

#include "poller/config/outputs.hpp"
#include "poller/export/follower.hpp"

namespace hostwalk::exports {

/// Ships the database's polls by Prometheus Remote-Write 1.0. A new URL starts at the oldest poll that is
/// kept.
std::unique_ptr<Shipment> remote_write(const std::string& database, const config::HttpTarget& target,
                                       const config::MetricsSettings& settings, SaveCursor save_cursor);

}  // namespace hostwalk::exports
