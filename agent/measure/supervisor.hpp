#pragma once

#include <span>

#include "agent/measure/recorder.hpp"

namespace hostwalk::agent {

struct Ending {
  int wait_status = 0;
  int start_error = 0;    ///< errno, if the command could not be run
  int tracing_error = 0;  ///< errno, if it had to be run without the tracing that `begin` and `end` need
};

/// Runs the command to its end, and tells the recorder what its processes do. The command has our descriptors
/// and signal dispositions, and gets the signals that are sent to us. This takes the whole process over: it
/// leaves all signals blocked, and stdin and stdout on /dev/null.
Ending supervise(std::span<const std::string> command, const Spec& spec, Recorder& recorder);

/// Dies of the signal that ended the command, if one did; otherwise returns its exit status.
int end_likewise(int wait_status);

}  // namespace hostwalk::agent
