#include "poller/query/usage_rows.hpp"

#include "poller/query/commands.hpp"

namespace hostwalk::query {

void UsageRow::show(const Slice& slice, const Usage& usage, OptionalInt moment) {
  cpus = slice.cpus;
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    if (i >= usage.tallies.size()) {
      metrics[i] = {};
      continue;
    }
    Shown& shown = metrics[i] = {slice.value(usage, i)};
    shown.rank = moment ? slice.value_at(*moment, usage, i) : shown.value;
    if (kProcessMetrics[i].kind != MetricKind::counter) continue;
    shown.peak = slice.peak(usage, i);
    if (usage.tallies[i].peak_time != 0) shown.peak_time = usage.tallies[i].peak_time;
  }
}

void UsageRow::compare(const Slice& earlier, const Usage& usage) {
  for (std::size_t i = 0; i < metrics.size(); ++i)
    metrics[i].change = change_between(earlier.value(usage, i), metrics[i].value);
}

void UsageRow::add(const UsageRow& other) {
  time = std::max(time, other.time);
  // The share of the hosts' CPUs counts only the hosts whose CPU is known.
  if (other.metrics[kCpu].value) cpus = metrics[kCpu].value ? add_if_known(cpus, other.cpus) : other.cpus;
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    for (const auto part : {&Shown::value, &Shown::peak, &Shown::rank, &Shown::change})
      add_known(metrics[i].*part, other.metrics[i].*part);
    metrics[i].peak_time.reset();  // each host had its own
  }
  add_known(growth, other.growth);
  is_new &= other.is_new;
  is_gone &= other.is_gone;
  ++hosts;
}

std::optional<double> rank_of(const Measure& measure, const Slice& slice, const Usage& usage,
                              OptionalInt moment) {
  return measure.value([&](std::size_t metric) {
    return moment ? slice.value_at(*moment, usage, metric) : slice.value(usage, metric);
  });
}

bool is_ranked_by_spikes(std::span<const UsageRow> rows, const Measure& measure) {
  return std::ranges::any_of(rows, [&](const UsageRow& row) {
    return measure.value([&](std::size_t metric) { return row.metrics[metric].rank; }) !=
           measure.value([&](std::size_t metric) { return row.metrics[metric].value; });
  });
}

UsageFields::UsageFields(const std::vector<std::string_view>& first, Dimension dimension) {
  using Row = const UsageRow&;
  fields_ = {{{"host", Unit::text, "HOST"},
              [](Row row) { return row.host != nullptr ? Cell(row.host->name()) : Cell(); }},
             {{"name", Unit::text, dimension == kByCommand ? "" : kDimensions[dimension].title},
              [](Row row) { return row.name != nullptr ? Cell(*row.name) : Cell(); }},
             {{"command", Unit::text, "COMMAND"}, [](Row row) { return row.command->command; }},
             {{"user", Unit::text, "USER", true}, [](Row row) { return text_or_unknown(row.command->user); }},
             {{"service", Unit::text, "SERVICE", true},
              [](Row row) { return text_or_unknown(row.command->service); }},
             {{"parents", Unit::text, "PARENTS", true},
              [](Row row) { return text_or_unknown(row.command->parents); }},
             {{"time", Unit::time}, [](Row row) { return row.time; }},
             {{"cpu_host_percent", Unit::percent, "HOST%"},
              [](Row row) { return share_of_host(row.metrics[kCpu].value, row.cpus); }},
             {{"hosts", Unit::number, "HOSTS"}, [](Row row) { return row.hosts; }},
             {{"growth_kib_per_hour", Unit::kib, "GROWTH/H"}, [](Row row) { return row.growth; }},
             {{"since", Unit::time, "SINCE"}, [](Row row) { return row.span.since; }},
             {{"until", Unit::time, "UNTIL"}, [](Row row) { return row.span.until; }}};
  const auto place_of = [&](const Field& field) { return std::ranges::find(first, field.column.field); };
  std::erase_if(fields_, [&](const Field& field) { return place_of(field) == first.end(); });
  for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
    if (kProcessMetrics[i].applies_to(dimension)) add_metric(i);
  }
  std::ranges::stable_sort(fields_, {}, place_of);
}

void UsageFields::add_metric(std::size_t index) {
  const Metric& metric = kProcessMetrics[index];
  const bool is_gauge = metric.kind == MetricKind::gauge;
  fields_.push_back(
      {{metric.field, metric.unit, metric.title, metric.needs_our_agent}, [=](const UsageRow& row) {
         const std::optional<double>& value = row.metrics[index].value;
         return value && is_gauge ? Cell(static_cast<std::int64_t>(*value)) : Cell(value);
       }});
  if (is_gauge) return;
  fields_.push_back(
      {{metric.peak_field, metric.unit}, [=](const UsageRow& row) { return row.metrics[index].peak; }});
  fields_.push_back({{metric.peak_time_field, Unit::time},
                     [=](const UsageRow& row) { return row.metrics[index].peak_time; }});
}

void UsageFields::add_changes(Dimension dimension, const Measure& ranked_by) {
  struct Names {
    std::string field, title;
  };
  static const auto names = [] {
    std::array<Names, kProcessMetrics.size()> all;
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i] = {fmt::format("{}_change", kProcessMetrics[i].field),
                fmt::format("{} +/-", kProcessMetrics[i].title)};
    return all;
  }();
  for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
    const Metric& metric = kProcessMetrics[i];
    if (!metric.applies_to(dimension)) continue;
    const bool is_shown = i == kCpu || i == kMem || i == ranked_by.first || i == ranked_by.second;
    const Column column{names[i].field, metric.unit == Unit::percent ? Unit::number : metric.unit,
                        is_shown ? std::string_view(names[i].title) : "", false, true};
    fields_.push_back({column, [i](const UsageRow& row) {
                         const std::optional<double>& change = row.metrics[i].change;
                         return change && kProcessMetrics[i].kind == MetricKind::gauge
                                    ? Cell(static_cast<std::int64_t>(*change))
                                    : Cell(change);
                       }});
  }
  fields_.push_back({{"change", Unit::text, "CHANGE", true}, [](const UsageRow& row) {
                       return row.is_new ? Cell("new") : row.is_gone ? Cell("gone") : Cell();
                     }});
}

std::vector<Column> UsageFields::columns() const {
  std::vector<Column> columns(fields_.size());
  std::ranges::transform(fields_, columns.begin(), &Field::column);
  return columns;
}

std::vector<Cell> UsageFields::cells(const UsageRow& row) const {
  std::vector<Cell> cells;
  cells.reserve(fields_.size());
  for (const Field& field : fields_) cells.push_back(field.cell(row));
  return cells;
}

}  // namespace hostwalk::query
