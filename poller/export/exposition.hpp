#pragma once

#include "poller/export/series.hpp"
#include "poller/export/spool.hpp"
#include "poller/query/fleet.hpp"

/// Prometheus' text format.
namespace hostwalk::exports {

/// Adds each host's latest poll to `out`. Of a host that is no longer polled, only the time of that.
void expose_hosts(query::Fleet& fleet, const config::MetricsSettings& settings, UnixTime now, Spool& out);

/// A metric without labels.
std::string expose(const Family& family, double value);

}  // namespace hostwalk::exports
