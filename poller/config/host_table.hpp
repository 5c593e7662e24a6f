#pragma once

#include <optional>

#include "poller/config/host_lines.hpp"

namespace hostwalk::config {

/// Reads a CSV or TSV list. Gives nothing if the text has no header, and so is a plain list.
std::optional<std::vector<HostEntry>> read_host_table(LineReader reader);

}  // namespace hostwalk::config
