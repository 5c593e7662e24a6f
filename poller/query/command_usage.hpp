#pragma once

#include "model/attribution.hpp"
#include "model/slice.hpp"

namespace hostwalk::query {

struct CommandUsage {
  Attribution who;
  Usage usage;  ///< its label and dimension are those of its series, which may be a name's
};

/// The commands that mattered in a slice that was read with Subject::commands.
///
/// A name stands in for its command where no series has that: where the command only repeats the name, and
/// where the poll did not tell it. What a name used beyond its commands' series is a row of its own, with
/// only its counters, if that is notable.
std::vector<CommandUsage> commands_in(const Slice& slice, const LabelText& text_of);

}  // namespace hostwalk::query
