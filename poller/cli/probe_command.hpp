#pragma once

#include "common/report.hpp"
#include "poller/cli/poll_command.hpp"

namespace hostwalk::cli {

/// Polls one host once, stores nothing, and says what it offers, what it lacks and how to mend that. Returns
/// the exit status.
int run_probe(const PollOptions& options, Format format);

}  // namespace hostwalk::cli
