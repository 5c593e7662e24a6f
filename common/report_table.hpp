#pragma once

#include <string>

#include "common/report.hpp"

namespace hostwalk {

/// The report as aligned columns with readable units. Nothing if it has no rows.
std::string render_table(const Report& report, bool colour);

}  // namespace hostwalk
