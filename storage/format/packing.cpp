// Writing blocks. block.hpp describes the format.
#include "storage/format/block.hpp"

namespace hostwalk::storage {
namespace {

// An hour of polls every 10 s is still one block, and so is an hour of one-minute polls of 5,000 names.
constexpr std::size_t kMostPolls = 400;
constexpr std::size_t kMostCells = 500'000;  // series times polls

/// A negative figure can only come from a confused agent.
std::int64_t stored_value(OptionalInt figure) { return figure >= 0 ? *figure : kUnknownValue; }

/// The list is left empty where the figures' highest values say the same, as they do for a single poll.
void write_fullest(ListWriter& out, const Slice& slice, const Period& period) {
  out.begin_list();
  if (slice.fullest_time != slice.first_poll ||
      !std::ranges::equal(slice.fullest, slice.host, {}, {}, &Tally::high)) {
    out.add(slice.fullest_time - period.start);
    for (const OptionalInt& figure : slice.fullest) out.add(figure);
  }
  out.end_list();
}

/// A poll's series, in which no figure moves.
SeriesColumns columns_of(const Poll& poll) {
  constexpr std::size_t kUsualFigures = 4;
  SeriesColumns piece{.data = {.polls = 1}};
  piece.columns.reserve(kUsualFigures * poll.rows[kByName].size());
  for (std::size_t dimension = 0; dimension < kDimensions.size(); ++dimension) {
    piece.series[dimension].reserve(poll.rows[dimension].size());
    for (const SeriesRow& row : poll.rows[dimension]) {
      std::size_t figures = kDimensions[dimension].metrics.size();
      while (figures > 0 && !row.figures[figures - 1]) --figures;
      piece.series[dimension].push_back({row.label, piece.columns.size(), figures});
      for (std::size_t i = 0; i < figures; ++i) piece.columns.push_back({stored_value(row.figures[i])});
    }
  }
  return piece;
}

}  // namespace

/// Packs the polls of one block.
class BlockBuilder::Packer {
 public:
  explicit Packer(const BlockBuilder& builder)
      : builder_(builder),
        headers_(builder.headers_),
        values_(headers_.size()),
        figures_(builder.pieces_.size()),
        period_{floor_to(headers_.front().time, kHour), Coverage::of(headers_)},
        is_all_measured_(std::ranges::all_of(
            headers_, [](const PollHeader& poll) { return poll.elapsed_cs.has_value(); })),
        has_all_details_(std::ranges::all_of(headers_, &PollHeader::has_details)) {}

  Block pack() {
    const ByDimension<std::vector<LabelId>>& labels = builder_.labels_;
    Block block{period_, headers_.front().id, headers_.back().id, std::ssize(headers_), pack_host()};
    ListWriter out;
    out.begin_list();
    // Those at the end that the host lacks are left out.
    std::size_t dimensions = labels.size();
    while (dimensions > 0 && labels[dimensions - 1].empty()) --dimensions;
    for (std::size_t dimension = 0; dimension < dimensions; ++dimension)
      write_dimension(out, dimension, labels[dimension]);
    out.end_list();
    block.series = out.bytes();
    block.digits = digits_.bytes();
    return block;
  }

 private:
  /// Writes values_ as a figure.
  Tally write_values(ListWriter& out, MetricKind kind, bool is_detail = false, bool may_repeat = false) {
    const Tally tally = tally_of(kind, headers_, values_, is_detail);
    const NewColumn column = digits_.add(values_, may_repeat);
    write_figure(out, kind, tally, &column, is_detail ? period_.of_details() : period_);
    return tally;
  }

  std::string pack_host() {
    ListWriter out;
    out.begin_list();
    out.begin_list();
    for (std::size_t field = 0; field < kPollFields; ++field) {
      std::ranges::transform(headers_, values_.begin(), [&](const PollHeader& poll) {
        const std::array<OptionalInt, kPollFields> fields{poll.id,
                                                          poll.time - period_.start,
                                                          static_cast<int>(poll.status),
                                                          static_cast<int>(poll.listed),
                                                          poll.elapsed_cs,
                                                          poll.cpus,
                                                          poll.has_details ? OptionalInt(1) : std::nullopt};
        return stored_value(fields[field]);
      });
      write_values(out, MetricKind::gauge);
    }
    out.end_list();

    const std::vector<HostFigures>& host = builder_.host_;
    std::size_t fullest = 0;
    for (std::size_t i = 1; i < host.size(); ++i) fullest = is_fuller(host[i], host[fullest]) ? i : fullest;
    Slice sum{period_.coverage};
    sum.fullest_time = headers_[fullest].time;
    sum.host.reserve(kHostMetrics.size());
    out.begin_list();
    for (std::size_t metric = 0; metric < kHostMetrics.size(); ++metric) {
      std::ranges::transform(host, values_.begin(),
                             [&](const HostFigures& figures) { return stored_value(figures[metric]); });
      sum.host.push_back(write_values(out, kHostMetrics[metric].kind));
      if (host[fullest][metric] >= 0) sum.fullest[metric] = host[fullest][metric];
    }
    out.end_list();
    write_fullest(out, sum, period_);
    out.end_list();
    return out.bytes();
  }

  void write_dimension(ListWriter& out, std::size_t dimension, std::span<const LabelId> labels) {
    const std::size_t presence = kDimensions[dimension].presence;
    std::vector<std::size_t> next_series(figures_.size());
    out.begin_list();
    for (const LabelId label : labels) {
      std::size_t metrics = presence + 1;  // the others are unknown at every poll
      bool is_plainly_there = true;        // at every poll, without a look at each
      for (std::size_t i = 0; i < figures_.size(); ++i) {
        const SeriesColumns& piece = builder_.pieces_[i];
        const std::vector<SeriesColumns::Series>& series = piece.series[dimension];
        figures_[i] = {};
        while (next_series[i] < series.size() && series[next_series[i]].label == label)
          figures_[i] = piece.figures_of(series[next_series[i]++]);
        metrics = std::max(metrics, figures_[i].size());
        const Column there = column_of(figures_[i], presence);
        is_plainly_there &= there.base >= 0 && !there.moves();
      }
      presence_.resize(is_plainly_there ? 0 : headers_.size());
      if (!is_plainly_there) {
        read_values(presence, presence_);
        if (std::ranges::max(presence_) < 0) continue;
      }
      if (has_absences_among_details()) metrics = kDimensions[dimension].metrics.size();
      out.begin_list();
      out.add(label);
      for (std::size_t metric = 0; metric < metrics; ++metric) write_metric(out, dimension, metric);
      out.end_list();
    }
    out.end_list();
  }

  /// A detail counter that is left out counts as unknown at all polls with details. That is not so at those
  /// at which the series at hand was absent, and used nothing.
  bool has_absences_among_details() const { return !presence_.empty() && period_.coverage.detailed_cs > 0; }

  /// One figure of the series at hand, at each poll.
  void read_values(std::size_t metric, std::vector<std::int64_t>& values) const {
    auto value = values.begin();
    for (std::size_t i = 0; i < figures_.size(); ++i) {
      const Column column = column_of(figures_[i], metric);
      const ColumnData& data = builder_.pieces_[i].data;
      for (std::size_t poll = 0; poll < data.polls; ++poll) *value++ = column.at(poll, data);
    }
  }

  /// The value of a figure of the series at hand, if it stands still in every piece and is the same in all.
  OptionalInt steady_value(std::size_t metric) const {
    const std::int64_t first = column_of(figures_.front(), metric).base;
    for (const std::span<const Column> figures : figures_) {
      const Column column = column_of(figures, metric);
      if (column.moves() || column.base != first) return std::nullopt;
    }
    return first;
  }

  void write_metric(ListWriter& out, std::size_t dimension, std::size_t index) {
    const Metric& metric = kDimensions[dimension].metrics[index];
    const bool is_counter = metric.kind == MetricKind::counter;
    const bool is_detail = is_detail_counter(dimension, index);
    const bool may_be_left_out = !is_counter || !metric.applies_to(static_cast<Dimension>(dimension)) ||
                                 (is_detail && !has_absences_among_details());

    // Most figures stand still. Those are written at once; the code below would give the same, more slowly.
    const OptionalInt steady = steady_value(index);
    if (steady == kUnknownValue && may_be_left_out) return out.add(std::nullopt);
    const bool is_idle = is_counter && steady == 0 && is_all_measured_ && (!is_detail || has_all_details_);
    if (presence_.empty() && (is_idle || (metric.kind == MetricKind::gauge && steady)))
      return out.add(steady);

    read_values(index, values_);
    bool is_ever_known = false;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const bool is_absent = !presence_.empty() && presence_[i] < 0;
      if (is_absent || (is_counter && !headers_[i].elapsed_cs)) {
        // Only the metric that tells when the series was there has to keep its absences.
        values_[i] = index == kDimensions[dimension].presence ? kUnknownValue : kSeriesAbsent;
      } else if (is_detail && !headers_[i].has_details) {
        values_[i] = kUnknownValue;
      }
      is_ever_known |= values_[i] >= 0;
    }
    if (may_be_left_out && !is_ever_known) return out.add(std::nullopt);
    write_values(out, metric.kind, is_detail,
                 dimension != kByName && kDimensions[dimension].is_of_processes());
  }

  const BlockBuilder& builder_;
  const std::vector<PollHeader>& headers_;
  std::vector<std::int64_t> values_;              ///< of the figure at hand, at each poll
  std::vector<std::span<const Column>> figures_;  ///< of the series at hand, in each piece
  /// Of the series at hand, at each poll. Empty if it is plainly there at all of them.
  std::vector<std::int64_t> presence_;
  Period period_;
  bool is_all_measured_, has_all_details_;
  DigitWriter digits_;
};

bool BlockBuilder::add(const Poll& poll) {
  if (!add_piece(columns_of(poll))) return false;
  headers_.push_back(poll);
  host_.push_back(poll.host);
  return true;
}

bool BlockBuilder::add(const Block& block) {
  const BlockPolls polls(block, Parts::all());
  if (!add_piece(polls.series())) return false;
  pieces_.back().data.digits = digits_.emplace_front(block.digits);
  for (std::size_t position = 0; position < polls.series().data.polls; ++position) {
    headers_.push_back(polls.header(position));
    host_.push_back(polls.host_at(position));
  }
  return true;
}

bool BlockBuilder::add_piece(SeriesColumns piece) {
  ByDimension<std::vector<LabelId>> labels;
  std::size_t series = 0;
  for (std::size_t dimension = 0; dimension < labels.size(); ++dimension) {
    std::vector<LabelId>& all = labels[dimension];
    all.reserve(labels_[dimension].size() + piece.series[dimension].size());
    auto known = labels_[dimension].begin();
    for (const SeriesColumns::Series& added : piece.series[dimension]) {
      while (known != labels_[dimension].end() && *known <= added.label) all.push_back(*known++);
      if (all.empty() || all.back() != added.label) all.push_back(added.label);
    }
    all.insert(all.end(), known, labels_[dimension].end());
    series += all.size();
  }
  const std::size_t polls = headers_.size() + piece.data.polls;
  if (!empty() && (polls > kMostPolls || series * polls > kMostCells)) return false;
  labels_ = std::move(labels);
  pieces_.push_back(std::move(piece));
  return true;
}

Block BlockBuilder::pack() const { return Packer(*this).pack(); }

Block pack_rollup(UnixTime start, const Slice& sum) {
  Block block{{start, sum}};
  ListWriter host;
  host.begin_list();
  host.begin_list();  // no polls
  host.end_list();
  host.begin_list();
  for (std::size_t i = 0; i < sum.host.size(); ++i)
    write_figure(host, kHostMetrics[i].kind, sum.host[i], nullptr, block);
  host.end_list();
  write_fullest(host, sum, block);
  host.end_list();
  block.host = host.bytes();

  const Period of_details = block.of_details();
  ListWriter series;
  series.begin_list();
  for (std::size_t dimension = 0; dimension < kDimensions.size(); ++dimension) {
    const std::span<const Metric> metrics = kDimensions[dimension].metrics;
    series.begin_list();
    for (const Usage& usage : sum.series[dimension]) {
      series.begin_list();
      series.add(usage.label);
      for (std::size_t i = 0; i < metrics.size(); ++i) {
        if (!metrics[i].has_tally_in(usage.dimension)) {
          series.add(std::nullopt);
        } else {
          write_figure(series, metrics[i].kind, usage.tallies[i], nullptr,
                       is_detail_counter(dimension, i) ? of_details : block);
        }
      }
      series.end_list();
    }
    series.end_list();
  }
  series.end_list();
  block.series = series.bytes();
  return block;
}

}  // namespace hostwalk::storage
