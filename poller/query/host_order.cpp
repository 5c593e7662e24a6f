#include "poller/query/host_order.hpp"

#include "common/text.hpp"

namespace hostwalk::query {

HostOrder::HostOrder(const Query& query, std::span<const Column> columns) : query_(query) {
  constexpr auto kShortNames =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"", "host"},
                                                                    {"cpu", "cpu_host_percent"},
                                                                    {"mem", "used_percent"},
                                                                    {"memory", "used_percent"},
                                                                    {"disk", "disk_used_percent"},
                                                                    {"uptime", "uptime_seconds"}});
  std::string_view field = query.sort;
  for (const auto& [short_name, full_name] : kShortNames) field = field == short_name ? full_name : field;
  column_ = std::ranges::find(columns, field, &Column::field) - columns.begin();
  if (column_ < columns.size()) return;
  std::vector<std::string_view> fields;
  for (const Column& column : columns) fields.push_back(column.field);
  throw UsageError("--sort: there is no field '{}' here; {}", query.sort, suggest(query.sort, fields));
}

bool HostOrder::wants_status(std::string_view status) const {
  return any_matches(query_.statuses, std::array{std::string(status)});
}

void HostOrder::apply(Report& report) const {
  report.keep_in_table.push_back(report.columns[column_].field);
  const Unit unit = report.columns[column_].unit;
  const bool rises = (unit == Unit::text || unit == Unit::status) != query_.reverse;
  std::ranges::stable_sort(report.rows, [&](const std::vector<Cell>& a, const std::vector<Cell>& b) {
    const Cell& first = a[column_];
    const Cell& second = b[column_];
    if (!first.known() || !second.known()) return first.known() && !second.known();
    return rises ? first.value < second.value : first.value > second.value;
  });
  if (query_.has_limit && query_.limit > 0 && report.rows.size() > query_.limit)
    report.rows.resize(query_.limit);
  if (report.rows.empty() && report.notes.empty() && !query_.statuses.empty())
    report.notes.push_back(fmt::format("No host matches --status {}.", join(query_.statuses, " --status ")));
}

}  // namespace hostwalk::query
