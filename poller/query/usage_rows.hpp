#pragma once

#include "model/attribution.hpp"
#include "poller/query/steps.hpp"

/// The rows of `top`, `ps` and `history`. Their fields come from the table of metrics.
namespace hostwalk::query {

/// What is shown of one metric.
struct Shown {
  std::optional<double> value, peak;
  OptionalInt peak_time;
  std::optional<double> rank;    ///< the value, or a better estimate for the moment that was asked about
  std::optional<double> change;  ///< of the value, with --compare
};

struct UsageRow {
  const FleetHost* host = nullptr;    ///< null in a sum over hosts
  const std::string* name = nullptr;  ///< null for the host's total
  UnixTime time = 0;
  std::array<Shown, kProcessMetrics.size()> metrics;
  const Attribution* command = nullptr;  ///< in `ps`
  OptionalInt cpus, growth;
  std::int64_t hosts = 1;
  TimeSpan span;
  bool is_new = false, is_gone = false;  ///< with --compare

  /// Fills in `metrics` and `cpus`. `moment` is the time that was asked about, if one was.
  void show(const Slice& slice, const Usage& usage, OptionalInt moment = {});
  /// Fills in the changes, after show().
  void compare(const Slice& earlier, const Usage& usage);
  /// Adds another host's row for the same name.
  void add(const UsageRow& other);
};

/// What a series is ranked by. `moment` is the time that was asked about, if one was.
std::optional<double> rank_of(const Measure& measure, const Slice& slice, const Usage& usage,
                              OptionalInt moment);

/// Whether rows are ranked by an estimate for one moment, and not by the averages that they show.
bool is_ranked_by_spikes(std::span<const UsageRow> rows, const Measure& measure);

class UsageFields {
 public:
  /// `first` are the fields that the command has had since its release, in their order, since programs may
  /// read CSV by position. After them come the other fields of all metrics.
  UsageFields(const std::vector<std::string_view>& first, Dimension dimension);

  /// Adds the fields for --compare. Tables show the changes of what the rows are ranked by.
  void add_changes(Dimension dimension, const Measure& ranked_by);

  /// Tables leave out the peaks and the time, unless the command gives them a title.
  std::vector<Column> columns() const;
  std::vector<Cell> cells(const UsageRow& row) const;

 private:
  struct Field {
    Column column;
    std::function<Cell(const UsageRow&)> cell;
  };

  void add_metric(std::size_t index);

  std::vector<Field> fields_;
};

}  // namespace hostwalk::query
