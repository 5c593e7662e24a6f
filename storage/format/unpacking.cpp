// Reading blocks. block.hpp describes the format.
#include "common/error.hpp"
#include "storage/format/block.hpp"

namespace hostwalk::storage {
namespace {

OptionalInt known(std::int64_t value) { return value >= 0 ? OptionalInt(value) : std::nullopt; }

/// Calls read(in, dimension, label) at the figures of each wanted series.
template <typename Read>
void for_each_series(const Block& block, const Parts& parts, Read read) {
  if (std::ranges::count(parts.dimensions, true) == 0) return;
  ListReader in(block.series);
  in.enter_list();
  for (std::size_t dimension = 0; dimension < kDimensions.size() && in.enter_list(); ++dimension) {
    while (parts.dimensions[dimension] && in.enter_list()) {
      const LabelId label = in.number().value_or(0);
      static_assert(kCpu == 0, "the reader is at a series' first figure");
      const bool is_skipped = parts.skips_idle && label != kHostTotal && in.is_at_zero();
      if (!is_skipped && (!parts.wants_label || parts.wants_label(label))) read(in, dimension, label);
      in.leave_list();
    }
    in.leave_list();
  }
}

/// Empties a slice, but keeps its memory.
void start_slice(Slice& slice, const Coverage& coverage, Resolution resolution, UnixTime time) {
  static_cast<Coverage&>(slice) = coverage;
  slice.resolution = resolution;
  slice.time = time;
  slice.poll.reset();
  for (std::vector<Usage>& series : slice.series) series.clear();
  slice.host.clear();
}

}  // namespace

Parts Parts::all() {
  Parts parts{.host_tallies = true};
  parts.dimensions.fill(true);
  return parts;
}

void read_rollup(const Block& block, const Parts& parts, Slice& into) {
  start_slice(into, block.coverage, Resolution::hour, block.start);
  ListReader host(block.host);
  host.enter_list();
  if (host.enter_list()) host.leave_list();  // the polls
  host.enter_list();
  for (OptionalInt& highest : into.fullest) {
    const Tally tally = read_tally(host, MetricKind::gauge, block);
    highest = tally.high;
    if (parts.host_tallies) into.host.push_back(tally);
  }
  host.leave_list();
  host.enter_list();
  into.fullest_time = into.first_poll;
  if (const OptionalInt offset = host.number()) {
    into.fullest_time = block.start + *offset;
    for (OptionalInt& figure : into.fullest) figure = host.number();
  }

  for_each_series(block, parts, [&](ListReader& in, std::size_t dimension, LabelId label) {
    const std::span<const Metric> metrics = kDimensions[dimension].metrics;
    Usage& usage = into.series[dimension].emplace_back();
    usage.label = label;
    for (std::size_t i = 0; i < metrics.size(); ++i)
      usage.tallies[i] = read_tally(in, metrics[i].kind, block);
  });
}

BlockPolls::BlockPolls(const Block& block, const Parts& parts)
    : block_(block), wants_host_tallies_(parts.host_tallies) {
  ListReader host(block.host);
  host.enter_list();
  host.enter_list();
  std::array<Column, kPollFields> fields;
  for (Column& field : fields) field = column(host);
  host.leave_list();
  host.enter_list();
  for (Column& metric : host_) metric = column(host);

  headers_.reserve(block.polls);
  for (std::size_t i = 0; std::cmp_less(i, block.polls); ++i) {
    const auto at = [&](PollField field) { return fields[field].at(i, block.digits); };
    headers_.push_back({at(kPollId), block.start + at(kPollTime), static_cast<Status>(at(kPollStatus)),
                        static_cast<Listed>(at(kPollListed)), known(at(kPollElapsed)), known(at(kPollCpus))});
  }
  for_each_series(block, parts, [&](ListReader& in, std::size_t dimension, LabelId label) {
    Series& series = series_[dimension].emplace_back(Series{label});
    for (std::size_t i = 0; i < kDimensions[dimension].metrics.size(); ++i) series.columns[i] = column(in);
  });
}

Column BlockPolls::column(ListReader& in) const {
  const auto found = read_column(in, block_.polls, block_.digits);
  if (!found) throw Error("a block of polls lacks some of its digits; run `hostwalk db check`");
  return *found;
}

HostFigures BlockPolls::host_at(std::size_t position) const {
  HostFigures figures;
  for (std::size_t i = 0; i < figures.size(); ++i) figures[i] = known(host_[i].at(position, block_.digits));
  return figures;
}

Poll BlockPolls::poll(std::size_t position) const {
  Poll poll{headers_[position], host_at(position)};
  for (std::size_t dimension = 0; dimension < series_.size(); ++dimension) {
    const DimensionInfo& info = kDimensions[dimension];
    poll.rows[dimension].reserve(series_[dimension].size());
    for (const Series& series : series_[dimension]) {
      if (series.columns[info.presence].at(position, block_.digits) < 0) continue;
      SeriesRow& row = poll.rows[dimension].emplace_back(SeriesRow{series.label});
      for (std::size_t i = 0; i < info.metrics.size(); ++i) {
        if (poll.elapsed_cs || info.metrics[i].kind != MetricKind::counter)
          row.figures[i] = known(series.columns[i].at(position, block_.digits));
      }
    }
  }
  return poll;
}

void BlockPolls::sum(std::size_t first, std::size_t end, Slice& into) const {
  const auto polls = std::span(headers_).subspan(first, end - first);
  const Coverage coverage = Coverage::of(polls);
  start_slice(into, coverage, Resolution::poll, coverage.first_poll);
  if (polls.size() == 1) into.poll = polls.front();
  if (wants_host_tallies_) into.host.resize(kHostMetrics.size());
  for (std::size_t i = first; i < end; ++i) {
    const HostFigures figures = host_at(i);
    if (i == first || is_fuller(figures, into.fullest)) {
      into.fullest = figures;
      into.fullest_time = headers_[i].time;
    }
    for (std::size_t metric = 0; metric < into.host.size(); ++metric) {
      if (figures[metric]) into.host[metric].add({figures[metric], figures[metric], headers_[i].time});
    }
  }
  for (std::size_t dimension = 0; dimension < series_.size(); ++dimension)
    sum_series(dimension, first, end, into);
}

void BlockPolls::sum_series(std::size_t dimension, std::size_t first, std::size_t end, Slice& into) const {
  if (series_[dimension].empty()) return;
  const DimensionInfo& info = kDimensions[dimension];
  const auto polls = std::span(headers_).subspan(first, end - first);
  std::vector<std::int64_t> presence(polls.size());
  std::vector<std::int64_t> values(polls.size());
  into.series[dimension].reserve(series_[dimension].size());
  for (const Series& series : series_[dimension]) {
    const Column& presence_column = series.columns[info.presence];
    for (std::size_t i = 0; i < polls.size(); ++i) presence[i] = presence_column.at(first + i, block_.digits);
    if (std::ranges::max(presence) < 0) continue;
    Usage& usage = into.series[dimension].emplace_back();
    usage.label = series.label;
    for (std::size_t metric = 0; metric < info.metrics.size(); ++metric) {
      const Column& figure = series.columns[metric];
      const MetricKind kind = info.metrics[metric].kind;
      // Most series are idle, and need no pass over the polls.
      const bool is_always_there = !figure.moves() && !presence_column.moves();
      const bool is_lacking = info.metrics[metric].needs_our_agent && figure.base < 0;
      if (is_lacking || (is_always_there && (kind == MetricKind::gauge || figure.base == 0))) {
        usage.tallies[metric] = tally_of_number(kind, known(figure.base), into);
        continue;
      }
      for (std::size_t i = 0; i < polls.size(); ++i)
        values[i] = presence[i] < 0 ? kSeriesAbsent : figure.at(first + i, block_.digits);
      usage.tallies[metric] = tally_of(kind, polls, values);
    }
  }
}

}  // namespace hostwalk::storage
