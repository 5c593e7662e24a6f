#pragma once

#include <functional>

#include "model/host_metrics.hpp"
#include "model/poll_record.hpp"

/// A poll as history keeps it: numbers only, with an id in place of each label.
namespace hostwalk {

using LabelId = std::int64_t;

/// The series that is the sum of all processes of a host.
inline constexpr LabelId kHostTotal = 0;

/// When a poll was, and how far its figures can be relied on.
struct PollHeader {
  std::int64_t id = 0;  ///< rises in the order of writing, whatever the clock did
  UnixTime time = 0;
  Status status = Status::ok;
  Listed listed = Listed::nothing;
  OptionalInt elapsed_cs;  ///< the time that its counters cover; unknown if they measured nothing
  OptionalInt cpus;
  bool has_details = false;  ///< see is_detail_counter(); only a poll that lists all processes has them

  /// A series that it lacks was not running.
  bool lists_all() const { return listed == Listed::all || listed == Listed::as_before; }
};

/// One series at one poll.
struct SeriesRow {
  LabelId label = 0;
  Figures figures;
};

struct Poll : PollHeader {
  HostFigures host;
  ByDimension<std::vector<SeriesRow>> rows;  ///< in the order of their labels

  /// Sorts the rows, and adds the series kHostTotal if all processes were listed. Call it once.
  void complete();
};

/// `id_of` gives each label its id. The poll's own id is left for the caller.
Poll poll_from(const PollRecord& record, const std::function<LabelId(const std::string&)>& id_of);

}  // namespace hostwalk
