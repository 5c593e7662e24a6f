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

/// Packs the polls of one block.
class Packer {
 public:
  explicit Packer(const std::vector<Poll>& polls)
      : polls_(polls),
        headers_(polls.begin(), polls.end()),
        values_(polls.size()),
        period_{floor_to(polls.front().time, kHour), Coverage::of(headers_)} {}

  Block pack(const ByDimension<std::vector<LabelId>>& labels) {
    Block block{period_, polls_.front().id, polls_.back().id, std::ssize(polls_), pack_host()};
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

  /// Most figures stand still. For those, write_values() would come to one number, but by a long way.
  bool is_plain_number(MetricKind kind) const {
    const std::int64_t first = values_.front();
    return first >= 0 && (kind == MetricKind::gauge || (kind == MetricKind::counter && first == 0)) &&
           std::ranges::count(values_, first) == std::ssize(values_);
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

    const Poll* fullest = &polls_.front();
    for (const Poll& poll : polls_) fullest = is_fuller(poll.host, fullest->host) ? &poll : fullest;
    Slice sum{period_.coverage};
    sum.fullest_time = fullest->time;
    out.begin_list();
    for (std::size_t metric = 0; metric < kHostMetrics.size(); ++metric) {
      std::ranges::transform(polls_, values_.begin(),
                             [&](const Poll& poll) { return stored_value(poll.host[metric]); });
      sum.host.push_back(write_values(out, kHostMetrics[metric].kind));
      if (fullest->host[metric] >= 0) sum.fullest[metric] = fullest->host[metric];
    }
    out.end_list();
    write_fullest(out, sum, period_);
    out.end_list();
    return out.bytes();
  }

  void write_dimension(ListWriter& out, std::size_t dimension, std::span<const LabelId> labels) {
    const DimensionInfo& info = kDimensions[dimension];
    std::vector<std::size_t> next_row(polls_.size());
    std::vector<const Figures*> figures(polls_.size());  // null where the series is absent
    out.begin_list();
    for (const LabelId label : labels) {
      std::size_t metrics = info.presence + 1;  // the others are unknown at every poll
      for (std::size_t i = 0; i < polls_.size(); ++i) {
        const std::vector<SeriesRow>& rows = polls_[i].rows[dimension];
        figures[i] = nullptr;
        while (next_row[i] < rows.size() && rows[next_row[i]].label == label)
          figures[i] = &rows[next_row[i]++].figures;
        for (std::size_t metric = metrics; figures[i] != nullptr && metric < info.metrics.size(); ++metric) {
          if ((*figures[i])[metric]) metrics = metric + 1;
        }
      }
      out.begin_list();
      out.add(label);
      for (std::size_t metric = 0; metric < metrics; ++metric) write_metric(out, dimension, metric, figures);
      out.end_list();
    }
    out.end_list();
  }

  void write_metric(ListWriter& out, std::size_t dimension, std::size_t index,
                    std::span<const Figures* const> figures) {
    const std::size_t presence = kDimensions[dimension].presence;
    const Metric& metric = kDimensions[dimension].metrics[index];
    const bool is_detail = is_detail_counter(dimension, index);
    bool is_ever_known = false;
    for (std::size_t i = 0; i < figures.size(); ++i) {
      const bool is_absent = figures[i] == nullptr || !(*figures[i])[presence];
      const bool is_unmeasured = metric.kind == MetricKind::counter && !headers_[i].elapsed_cs;
      if (is_absent || is_unmeasured) {
        // Only the metric that tells when the series was there has to keep its absences.
        values_[i] = index == presence ? kUnknownValue : kSeriesAbsent;
      } else {
        values_[i] =
            is_detail && !headers_[i].has_details ? kUnknownValue : stored_value((*figures[i])[index]);
      }
      is_ever_known |= values_[i] >= 0;
    }
    if ((metric.needs_our_agent || is_detail || metric.kind != MetricKind::counter) && !is_ever_known) {
      out.add(std::nullopt);
    } else if (is_plain_number(metric.kind)) {
      out.add(values_.front());
    } else {
      write_values(out, metric.kind, is_detail,
                   dimension != kByName && kDimensions[dimension].is_of_processes());
    }
  }

  const std::vector<Poll>& polls_;
  std::vector<PollHeader> headers_;
  std::vector<std::int64_t> values_;  ///< of the figure at hand, at each poll
  Period period_;
  DigitWriter digits_;
};

}  // namespace

bool BlockBuilder::add(Poll& poll) {
  ByDimension<std::vector<LabelId>> labels;
  std::size_t series = 0;
  for (std::size_t dimension = 0; dimension < labels.size(); ++dimension) {
    std::vector<LabelId>& all = labels[dimension];
    all.reserve(labels_[dimension].size() + poll.rows[dimension].size());
    auto known = labels_[dimension].begin();
    for (const SeriesRow& row : poll.rows[dimension]) {
      while (known != labels_[dimension].end() && *known <= row.label) all.push_back(*known++);
      if (all.empty() || all.back() != row.label) all.push_back(row.label);
    }
    all.insert(all.end(), known, labels_[dimension].end());
    series += all.size();
  }
  if (!empty() && (polls_.size() == kMostPolls || series * (polls_.size() + 1) > kMostCells)) return false;
  labels_ = std::move(labels);
  polls_.push_back(std::move(poll));
  return true;
}

Block BlockBuilder::pack() const { return Packer(polls_).pack(labels_); }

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
