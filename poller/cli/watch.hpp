#pragma once

#include <functional>

#include "common/report.hpp"

namespace hostwalk::cli {

/// Shows a report on the terminal, and draws it again in place until SIGINT or SIGTERM. The report's field
/// `time` tells the age of its readings. Returns the exit status.
int watch(std::string_view command, const std::function<Report()>& make_report);

}  // namespace hostwalk::cli
