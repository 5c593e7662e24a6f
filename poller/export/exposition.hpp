#pragma once

#include "poller/export/series.hpp"
#include "poller/query/fleet.hpp"

/// Prometheus' text format.
namespace hostwalk::exports {

/// Each host's latest poll. Of a host that is no longer polled, only the time of that.
std::string expose_hosts(query::Fleet& fleet, const config::MetricsSettings& settings, UnixTime now);

/// A metric without labels.
std::string expose(const Family& family, double value);

}  // namespace hostwalk::exports
