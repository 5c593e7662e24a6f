#include "storage/sqlite/views.hpp"

#include "storage/format/block.hpp"

namespace hostwalk::storage {
namespace {

/// A join that works out `expression` once, and makes it `name`.value for the joins after it. SQLite would
/// otherwise work it out again wherever it is used.
std::string join_value(std::string_view name, std::string_view expression) {
  return fmt::format("CROSS JOIN json_each(json_array({})) AS {}\n", expression, name);
}

/// A row for each kept poll `p` of each block `b`, with the block's JSON about the host as h.value.
std::string from_polls() {
  return "FROM hosts\n"
         "CROSS JOIN blocks AS b ON b.host_id = hosts.id AND b.stage IN (0, 1)\n"
         "CROSS JOIN poll_times AS p ON p.first_id = b.first_id\n" +
         join_value("h", sql_json_of("b.host"));
}

/// Multiplies the rows by each series `s` of each dimension `d` that is about processes.
std::string join_series() {
  std::string dimensions;
  for (std::size_t i = 0; i < kDimensions.size(); ++i) {
    if (kDimensions[i].is_of_processes())
      dimensions += fmt::format("{}{}", dimensions.empty() ? "" : ", ", i);
  }
  return fmt::format(
      "CROSS JOIN json_each({}) AS d ON d.key IN ({})\n"
      "CROSS JOIN json_each(d.value) AS s\n"
      "CROSS JOIN names ON names.id = json_extract(s.value, '$[0]')\n",
      sql_json_of("b.series"), dimensions);
}

std::string dimension_name() {
  std::string cases;
  for (std::size_t i = 0; i < kDimensions.size(); ++i) {
    if (kDimensions[i].is_of_processes()) cases += fmt::format(" WHEN {} THEN '{}'", i, kDimensions[i].name);
  }
  return fmt::format("CASE d.key{} END", cases);
}

std::string path_of_metric(std::size_t metric) { return fmt::format("$[{}]", metric + 1); }

/// It is rounded in whole numbers, so that it is the commands' figure to the last digit.
std::string percentage(std::string_view part, std::string_view whole) {
  return fmt::format("(20000 * {0} + {1}) / (2 * {1}) / 100.0", part, whole);
}

std::string usage_history() {
  const auto value = [](std::size_t metric) {
    return sql_value_at("s.value", path_of_metric(metric), "p.position", "b.digits");
  };
  std::string columns;
  for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
    const Metric& metric = kProcessMetrics[i];
    columns += fmt::format(
        ",\n  {} AS {}",
        metric.kind == MetricKind::counter ? percentage(value(i), "elapsed.value") : value(i), metric.field);
  }
  const std::string elapsed = sql_value_at("h.value", fmt::format("$[0][{}]", static_cast<int>(kPollElapsed)),
                                           "p.position", "b.digits");
  return fmt::format(
      "SELECT p.time AS time, hosts.name AS host, {} AS per, names.name AS name{}\n{}{}{}"
      "WHERE CASE {} WHEN 0 THEN {} > 0 ELSE {} > 0 END",
      dimension_name(), columns, from_polls(), join_value("elapsed", elapsed), join_series(), value(kCount),
      value(kCpu), value(kCount));
}

/// An hour has several blocks while it is in progress, hence the sums.
std::string usage_hourly() {
  std::string sums;
  std::string columns;
  for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
    const Metric& metric = kProcessMetrics[i];
    const SqlTally tally = sql_tally(metric.kind, "s.value", path_of_metric(i), "b");
    sums += fmt::format(",\n    max({}) AS {}_high", tally.high, metric.name);
    if (metric.kind == MetricKind::gauge) {
      columns += fmt::format(",\n  {}_high AS {}", metric.name, metric.field);
      continue;
    }
    sums += fmt::format(",\n    sum({1}) AS {0}_total,\n    sum({2}) AS {0}_unknown_cs", metric.name,
                        tally.total, tally.unknown_cs);
    const std::string known_cs = fmt::format("(whole_cs - {}_unknown_cs)", metric.name);
    columns += fmt::format(",\n  {} AS {},\n  iif({} > 0, coalesce({}_high, 0) / 100.0, NULL) AS {}",
                           percentage(fmt::format("{}_total", metric.name), known_cs), metric.field, known_cs,
                           metric.name, metric.peak_field);
  }
  return fmt::format(
      "SELECT time, host, per, name{}\n"
      "FROM (SELECT b.time AS time, hosts.name AS host, {} AS per, names.name AS name,\n"
      "    (SELECT sum(measured_cs - partial_cs) FROM blocks\n"
      "     WHERE host_id = hosts.id AND stage IN (0, 1, 2) AND time = b.time) AS whole_cs{}\n"
      "FROM hosts\n"
      "CROSS JOIN blocks AS b ON b.host_id = hosts.id AND b.stage IN (0, 1, 2)\n"
      "{}GROUP BY hosts.name, b.time, per, names.name)\n"
      "WHERE count_high > 0 OR cpu_total > 0",
      columns, dimension_name(), sums, join_series());
}

std::string memory_history() {
  const auto value = [](std::string_view name) {
    return sql_value_at("h.value", fmt::format("$[1][{}]", host_metric_index(name)), "p.position",
                        "b.digits");
  };
  std::string columns;
  const auto add = [&](std::string_view name, std::string_view expression) {
    columns += fmt::format(",\n  {} AS {}", expression, name);
  };
  for (const char* name : {"total_kib", "used_kib"}) add(name, value(name));
  add("used_percent", percentage(value("used_kib"), value("total_kib")));
  add("rule", fmt::format("CASE {} WHEN 1 THEN 'available' WHEN 2 THEN 'classic' WHEN 3 THEN 'ram-row' END",
                          value("rule")));
  for (const char* name : {"free_kib", "buffers_kib", "cached_kib", "shared_kib", "available_kib",
                           "arc_reclaimable_kib", "swap_total_kib", "swap_used_kib"})
    add(name, value(name));
  for (const char* name : {"pressure_some", "pressure_full"})
    add(fmt::format("{}_percent", name), value(name) + " / 100.0");
  add("oom_kills", value("oom_kills"));
  return fmt::format("SELECT p.time AS time, hosts.name AS host{}\n{}", columns, from_polls());
}

/// By name. Programs may select `*` from the last three, so those never gain a column.
std::vector<std::pair<std::string, std::string>> views() {
  return {{"usage_history", usage_history()},
          {"usage_hourly", usage_hourly()},
          {"process_history",
           "SELECT time, host, name, cpu_percent, mem_kib, count FROM usage_history WHERE per = 'name'"},
          {"process_hourly",
           "SELECT time, host, name, cpu_percent, cpu_peak_percent, mem_kib, count FROM usage_hourly WHERE "
           "per = 'name'"},
          {"memory_history", memory_history()}};
}

/// As SQLite keeps it, without white space at its end.
std::string sql_to_create(const std::string& name, const std::string& select) {
  return fmt::format("CREATE VIEW {} AS\n{}", name, select.substr(0, select.find_last_not_of('\n') + 1));
}

}  // namespace

bool has_current_views(Connection& db) {
  return find_changed_view(db).empty() && std::ranges::all_of(views(), [&](const auto& view) {
           return db
               .optional_int("SELECT 1 FROM sqlite_schema WHERE sql = ?",
                             sql_to_create(view.first, view.second))
               .has_value();
         });
}

void update_views(Connection& db) {
  db.run("DELETE FROM view_checksums");
  for (const auto& [name, select] : views()) {
    db.run_script(fmt::format("DROP VIEW IF EXISTS {}; {}", name, sql_to_create(name, select)));
    db.run("INSERT INTO view_checksums SELECT name, row_checksum(sql) FROM sqlite_schema WHERE name = ?",
           name);
  }
}

std::string find_changed_view(Connection& db) {
  Statement row = db.query(R"(SELECT name FROM view_checksums AS v
      WHERE checksum IS NOT (SELECT row_checksum(sql) FROM sqlite_schema WHERE name = v.name))");
  return row.step() ? row.text() : "";
}

}  // namespace hostwalk::storage
