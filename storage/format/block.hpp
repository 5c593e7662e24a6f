#pragma once

#include <forward_list>

#include "storage/format/column.hpp"

/// A block is some polls of one host within one hour, packed figure by figure, together with their rollup.
/// A rollup alone, of an hour whose polls have expired or of a day, is a block without polls.
///
/// It has two nested lists of numbers (number_lists.hpp) that are made of figures (column.hpp):
///
///     host    [[the polls' id, time, status, listed, elapsed_cs, cpus, has_details],
///              [a figure for each host metric],
///              [the time of the poll with most memory in use, and the host metrics' values at that poll]]
///     series  [for each dimension: [for each series: [its label's id, a figure for each metric]]]
///
/// Places in these lists follow the tables of metrics. A list that is too short has unknown values, so
/// metrics and dimensions can be added without touching stored history.
namespace hostwalk::storage {

/// The places of a poll's own numbers in the first list of `host`.
enum PollField : std::size_t {
  kPollId,
  kPollTime,
  kPollStatus,
  kPollListed,
  kPollElapsed,
  kPollCpus,
  kPollDetails,
  kPollFields
};

struct Block : Period {
  std::int64_t first_id = 0, last_id = 0;  ///< of its polls, also once they have expired
  std::int64_t polls = 0;                  ///< that it still has
  std::string host, series, digits;
};

/// The series of some polls, with a column for each figure.
struct SeriesColumns {
  struct Series {
    LabelId label = 0;
    std::size_t first_column = 0, columns = 0;  ///< its further figures are unknown
  };

  ByDimension<std::vector<Series>> series;  ///< in the order of their labels
  std::vector<Column> columns;
  ColumnData data;

  std::span<const Column> figures_of(const Series& one) const {
    return std::span(columns).subspan(one.first_column, one.columns);
  }
};

/// A series' figure for one metric, from what figures_of() gave.
inline Column column_of(std::span<const Column> figures, std::size_t metric) {
  return metric < figures.size() ? figures[metric] : Column();
}

/// Gathers polls of one hour, in the order of their ids. Each poll or block that is added is a *piece*, whose
/// series are kept as columns. Most figures stand still, and those then cost the same for an hour as for one
/// poll.
class BlockBuilder {
 public:
  bool empty() const { return headers_.empty(); }
  /// False if the poll would make the block too large to read and rewrite quickly. It then needs a new one.
  bool add(const Poll& poll);
  /// The same for a block, which is added whole or not at all. Throws an Error if the block makes no sense.
  bool add(const Block& block);

  const std::vector<PollHeader>& headers() const { return headers_; }
  Block pack() const;

 private:
  class Packer;

  bool add_piece(SeriesColumns piece);

  std::vector<PollHeader> headers_;
  std::vector<HostFigures> host_;  ///< at each poll
  std::vector<SeriesColumns> pieces_;
  std::forward_list<std::string> digits_;     ///< what the pieces point into
  ByDimension<std::vector<LabelId>> labels_;  ///< all that any poll has, in order
};

/// The rollup of an hour or a day that begins at `start`. `sum` must have all series and host tallies.
Block pack_rollup(UnixTime start, const Slice& sum);

/// The parts of a block that a reader wants. The host's fullest poll is always read, and so is the series
/// kHostTotal if any about processes are.
struct Parts {
  ByDimension<bool> dimensions{};
  bool host_tallies = false;
  std::function<bool(LabelId)> wants_label;  ///< if there is none, all are wanted
  bool skips_idle = false;                   ///< leaves out the names that used no CPU in the whole block
  bool wants_only_cpu_of_names = false;      ///< for single polls; the total keeps all its figures
  bool wants_only_headers = false;           ///< for single polls; leaves out the host's figures too

  static Parts all();
};

/// Reads a block's rollup, which needs no digits. It reuses the memory of `into`.
void read_rollup(const Block& block, const Parts& parts, Slice& into);

/// Reads single polls of a block, which must outlive it. Throws an Error if the block makes no sense.
class BlockPolls {
 public:
  BlockPolls(const Block& block, const Parts& parts);

  const std::vector<PollHeader>& headers() const;
  PollHeader header(std::size_t position) const;
  Poll poll(std::size_t position) const;
  /// The same, but it reuses the memory of `into`.
  void read_poll(std::size_t position, Poll& into) const;
  /// The sum of the polls from `first` up to but without `end`. It reuses the memory of `into`.
  void sum(std::size_t first, std::size_t end, Slice& into) const;

  HostFigures host_at(std::size_t position) const;
  const SeriesColumns& series() const { return stored_; }

 private:
  Column read_next_column(ListReader& in);
  void sum_series(Dimension dimension, std::size_t first, std::span<const PollHeader> polls,
                  Slice& into) const;

  const Block& block_;
  bool wants_host_tallies_;
  std::array<Column, kPollFields> fields_;
  mutable std::vector<PollHeader> headers_;  ///< made when they are first asked for
  std::array<Column, kHostMetrics.size()> host_;
  SeriesColumns stored_;  ///< its data also serves the columns above
};

}  // namespace hostwalk::storage
