#pragma once

#include "common/report.hpp"

namespace hostwalk::agent {

struct MeasureOptions {
  std::optional<std::string> spec, output;
  std::vector<std::string> command;
};

/// `hostwalk-agent measure`. Returns the command's exit status, or dies of its signal.
int run_measure(const MeasureOptions& options, Format format);

}  // namespace hostwalk::agent
