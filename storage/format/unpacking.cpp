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
  const bool wants_total =
      std::ranges::any_of(kProcessDimensions, [&](Dimension each) { return parts.dimensions[each]; });
  ListReader in(block.series);
  in.enter_list();
  for (std::size_t dimension = 0; dimension < kDimensions.size() && in.enter_list(); ++dimension) {
    const bool is_wanted = parts.dimensions[dimension];
    while ((is_wanted || (dimension == kByName && wants_total)) && in.enter_list()) {
      const LabelId label = in.number().value_or(0);
      static_assert(kCpu == 0, "the reader is at a series' first figure");
      const bool is_skipped = label != kHostTotal && (!is_wanted || (parts.skips_idle && in.is_at_zero()));
      if (!is_skipped && (!parts.wants_label || parts.wants_label(label)))
        read(in, static_cast<Dimension>(dimension), label);
      in.leave_list();
      if (!is_wanted) break;  // the total comes first
    }
    if (std::find(parts.dimensions.begin() + dimension + 1, parts.dimensions.end(), true) ==
        parts.dimensions.end())
      return;
    in.leave_list();
  }
}

/// How many of a series' metrics have a tally, if it has `stored` figures. Where a block has details, a
/// counter that is not stored still has one, which says for how long it was unknown.
std::size_t tallied_metrics(Dimension dimension, std::size_t stored, const Coverage& coverage) {
  return coverage.detailed_cs > 0 ? kDimensions[dimension].metrics.size() : std::max<std::size_t>(stored, 1);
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
  if (parts.host_tallies) into.host.reserve(kHostMetrics.size());
  for (std::size_t i = 0; i < kHostMetrics.size(); ++i) {
    const Tally tally = read_tally(host, kHostMetrics[i].kind, block);
    into.fullest[i] = tally.high;
    if (parts.host_tallies) into.host.push_back(tally);
  }
  host.leave_list();
  host.enter_list();
  into.fullest_time = into.first_poll;
  if (const OptionalInt offset = host.number()) {
    into.fullest_time = block.start + *offset;
    for (OptionalInt& figure : into.fullest) figure = host.number();
  }

  const Period of_details = block.of_details();
  for_each_series(block, parts, [&](ListReader& in, Dimension dimension, LabelId label) {
    const std::span<const Metric> metrics = kDimensions[dimension].metrics;
    Usage& usage = into.series[dimension].emplace_back();
    usage.label = label;
    usage.dimension = dimension;
    const std::size_t at_least = tallied_metrics(dimension, 0, block.coverage);
    for (std::size_t i = 0; i < metrics.size() && (i < at_least || !in.is_at_end()); ++i) {
      const Tally tally =
          read_tally(in, metrics[i].kind, is_detail_counter(dimension, i) ? of_details : block);
      if (metrics[i].has_tally_in(dimension)) usage.tallies.set(i, tally);
    }
  });
}

BlockPolls::BlockPolls(const Block& block, const Parts& parts)
    : block_(block),
      wants_host_tallies_(parts.host_tallies),
      stored_{.data = {static_cast<std::size_t>(block.polls), block.digits}} {
  ListReader host(block.host);
  host.enter_list();
  host.enter_list();
  for (Column& field : fields_) field = read_next_column(host);
  if (parts.wants_only_headers) return;
  host.leave_list();
  host.enter_list();
  for (std::size_t i = 0; i < host_.size() && !host.is_at_end(); ++i) host_[i] = read_next_column(host);

  for_each_series(block, parts, [&](ListReader& in, Dimension dimension, LabelId label) {
    auto& series =
        stored_.series[dimension].emplace_back(SeriesColumns::Series{label, stored_.columns.size()});
    // The count says at which polls a name was there.
    static_assert(kCpu < kCount && kMem < kCount);
    const bool wants_all = !parts.wants_only_cpu_of_names || dimension != kByName || label == kHostTotal;
    const std::size_t wanted = wants_all ? kDimensions[dimension].metrics.size() : kCount + 1;
    for (; series.columns < wanted && !in.is_at_end(); ++series.columns) {
      const bool is_read = wants_all || series.columns != kMem;
      if (!is_read) in.skip();
      stored_.columns.push_back(is_read ? read_next_column(in) : Column());
    }
  });
}

Column BlockPolls::read_next_column(ListReader& in) {
  const auto found = read_column(in, stored_.data);
  if (!found) throw Error("a block of polls lacks some of its digits; run `hostwalk db check`");
  return *found;
}

PollHeader BlockPolls::header(std::size_t position) const {
  const auto at = [&](PollField field) { return fields_[field].at(position, stored_.data); };
  return {at(kPollId),
          block_.start + at(kPollTime),
          static_cast<Status>(at(kPollStatus)),
          static_cast<Listed>(at(kPollListed)),
          known(at(kPollElapsed)),
          known(at(kPollCpus)),
          at(kPollDetails) == 1};
}

const std::vector<PollHeader>& BlockPolls::headers() const {
  headers_.reserve(stored_.data.polls);
  while (headers_.size() < stored_.data.polls) headers_.push_back(header(headers_.size()));
  return headers_;
}

HostFigures BlockPolls::host_at(std::size_t position) const {
  HostFigures figures;
  for (std::size_t i = 0; i < figures.size(); ++i) figures[i] = known(host_[i].at(position, stored_.data));
  return figures;
}

Poll BlockPolls::poll(std::size_t position) const {
  Poll poll;
  read_poll(position, poll);
  return poll;
}

void BlockPolls::read_poll(std::size_t position, Poll& into) const {
  static_cast<PollHeader&>(into) = headers_.empty() ? header(position) : headers_[position];
  into.host = host_at(position);
  for (std::size_t dimension = 0; dimension < stored_.series.size(); ++dimension) {
    const DimensionInfo& info = kDimensions[dimension];
    std::vector<SeriesRow>& rows = into.rows[dimension];
    rows.clear();
    rows.reserve(stored_.series[dimension].size());
    for (const SeriesColumns::Series& series : stored_.series[dimension]) {
      const std::span<const Column> columns = stored_.figures_of(series);
      if (series.columns <= info.presence || columns[info.presence].at(position, stored_.data) < 0) continue;
      SeriesRow& row = rows.emplace_back();
      row.label = series.label;
      for (std::size_t i = 0; i < series.columns; ++i) {
        const std::int64_t value = columns[i].at(position, stored_.data);
        if (value >= 0 && (into.elapsed_cs || info.metrics[i].kind != MetricKind::counter))
          row.figures[i] = value;
      }
    }
  }
}

void BlockPolls::sum(std::size_t first, std::size_t end, Slice& into) const {
  const PollHeader first_header = header(first);
  const auto polls =
      end - first == 1 ? std::span(&first_header, 1) : std::span(headers()).subspan(first, end - first);
  const Coverage coverage = Coverage::of(polls);
  start_slice(into, coverage, Resolution::poll, coverage.first_poll);
  if (polls.size() == 1) into.poll = polls.front();
  if (wants_host_tallies_) into.host.resize(kHostMetrics.size());
  for (std::size_t i = 0; i < polls.size(); ++i) {
    const HostFigures figures = host_at(first + i);
    if (i == 0 || is_fuller(figures, into.fullest)) {
      into.fullest = figures;
      into.fullest_time = polls[i].time;
    }
    for (std::size_t metric = 0; metric < into.host.size(); ++metric) {
      if (figures[metric])
        into.host[metric].add(Tally::of_reading(kHostMetrics[metric].kind, *figures[metric], polls[i].time));
    }
  }
  for (std::size_t dimension = 0; dimension < stored_.series.size(); ++dimension)
    sum_series(static_cast<Dimension>(dimension), first, polls, into);
}

void BlockPolls::sum_series(Dimension dimension, std::size_t first, std::span<const PollHeader> polls,
                            Slice& into) const {
  if (stored_.series[dimension].empty()) return;
  const DimensionInfo& info = kDimensions[dimension];
  const Coverage of_details = into.of_details();
  std::vector<std::int64_t> presence(polls.size());
  std::vector<std::int64_t> values(polls.size());
  into.series[dimension].reserve(stored_.series[dimension].size());
  for (const SeriesColumns::Series& series : stored_.series[dimension]) {
    const std::span<const Column> figures = stored_.figures_of(series);
    const Column presence_column = column_of(figures, info.presence);
    for (std::size_t i = 0; i < polls.size(); ++i) presence[i] = presence_column.at(first + i, stored_.data);
    if (std::ranges::max(presence) < 0) continue;
    Usage& usage = into.series[dimension].emplace_back();
    usage.label = series.label;
    usage.dimension = dimension;
    for (std::size_t metric = 0; metric < tallied_metrics(dimension, series.columns, into); ++metric) {
      if (!info.metrics[metric].has_tally_in(dimension)) continue;
      const Column figure = column_of(figures, metric);
      const MetricKind kind = info.metrics[metric].kind;
      const bool is_detail = is_detail_counter(dimension, metric);
      // Most series are idle, and need no pass over the polls.
      const bool is_always_there = !figure.moves() && !presence_column.moves();
      const bool is_lacking = figure.base < 0 && (is_detail ? is_always_there || !into.detailed_cs
                                                            : info.metrics[metric].needs_our_agent);
      if (is_lacking || (is_always_there && (kind == MetricKind::gauge || figure.base == 0))) {
        usage.tallies.set(metric, tally_of_number(kind, known(figure.base), is_detail ? of_details : into));
        continue;
      }
      for (std::size_t i = 0; i < polls.size(); ++i)
        values[i] = presence[i] < 0 ? kSeriesAbsent : figure.at(first + i, stored_.data);
      usage.tallies.set(metric, tally_of(kind, polls, values, is_detail));
    }
  }
}

}  // namespace hostwalk::storage
