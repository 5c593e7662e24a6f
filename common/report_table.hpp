#pragma once

#include <string>

#include "common/report.hpp"

namespace hostwalk {

struct TablePart {
  bool colour = false;
  bool is_first = true, is_last = true;
  std::size_t width = 0;  ///< of the terminal that the table must fit; 0 for any
};

/// Aligned columns for people. A long table comes in parts: `widths` carries the columns' widths from one
/// part to the next, and only grows.
std::string render_table(const Report& report, TablePart part, std::vector<std::size_t>& widths);

}  // namespace hostwalk
