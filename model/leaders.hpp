#pragma once

#include "model/slice.hpp"

/// There is no end to the commands that a host can run, so only those that lead in some figure are kept.
namespace hostwalk {

/// The least use of CPU or of the disks in `elapsed_cs` that is worth naming a command for.
bool is_notable_cpu(std::int64_t cpu_cs, std::int64_t elapsed_cs);
bool is_notable_io(std::int64_t kib, std::int64_t elapsed_cs);

/// Which samples of one poll lead: at most 31.
std::vector<bool> find_leaders(std::span<const Sample> samples, OptionalInt elapsed_cs);
/// Only those that lead.
std::vector<Sample> keep_leaders(std::vector<Sample> samples, OptionalInt elapsed_cs);

/// Leaves those commands of an hour or a day that lead in a total or in a peak: at most 45.
void keep_leading_commands(Slice& rollup);

}  // namespace hostwalk
