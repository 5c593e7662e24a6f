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

std::string dimension_is_user_or_service() {
  return fmt::format("d.key IN ({}, {})", static_cast<int>(kByUser), static_cast<int>(kByService));
}

std::string sql_name(std::string_view name, std::string_view suffix = "") {
  return fmt::format("\"{}{}\"", name, suffix);
}

/// Each series at each poll, with its counters as amounts. The other views of polls are made from this one.
std::string unpacked_polls() {
  std::string columns;
  for (std::size_t i = 0; i < kProcessMetrics.size(); ++i)
    columns += fmt::format(",\n  {} AS {}", sql_value_at("s.value", path_of_metric(i)),
                           sql_name(kProcessMetrics[i].name));
  const std::string elapsed =
      sql_value_at("h.value", fmt::format("$[0][{}]", static_cast<int>(kPollElapsed)));
  return fmt::format(
      "SELECT p.time AS time, hosts.name AS host, {} AS per, names.name AS name, elapsed.value AS "
      "elapsed_cs{}\n{}{}{}",
      dimension_name(), columns, from_polls(), join_value("elapsed", elapsed), join_series());
}

/// Each series in each hour, with the parts of its tallies. An hour has several blocks while it is in
/// progress, hence the sums.
std::string unpacked_hours() {
  std::string columns;
  for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
    const Metric& metric = kProcessMetrics[i];
    const auto tally_as = [&](bool is_detail) {
      return sql_tally(metric.kind, "s.value", path_of_metric(i), is_detail);
    };
    SqlTally tally = tally_as(is_detail_counter(kByName, i));
    if (is_detail_counter(kByName, i) != is_detail_counter(kByUser, i)) {
      for (const auto part : {&SqlTally::high, &SqlTally::unknown_cs})
        tally.*part =
            fmt::format("iif({}, {}, {})", dimension_is_user_or_service(), tally_as(true).*part, tally.*part);
    }
    columns += fmt::format(",\n  max({}) AS {}", tally.high, sql_name(metric.name, "_high"));
    if (metric.kind == MetricKind::gauge) continue;
    columns +=
        fmt::format(",\n  sum({}) AS {},\n  total({}) AS {}", tally.total, sql_name(metric.name, "_total"),
                    tally.unknown_cs, sql_name(metric.name, "_unknown_cs"));
  }
  const std::string_view of_hour =
      "FROM blocks WHERE host_id = hosts.id AND stage IN (0, 1, 2) AND time = b.time";
  return fmt::format(
      "SELECT b.time AS time, hosts.name AS host, {0} AS per, names.name AS name,\n"
      "  (SELECT sum(measured_cs - partial_cs) {1}) AS whole_cs,\n"
      "  (SELECT sum(detailed_cs) {1}) AS detailed_cs{2}\n"
      "FROM hosts\n"
      "CROSS JOIN blocks AS b ON b.host_id = hosts.id AND b.stage IN (0, 1, 2)\n"
      "{3}GROUP BY hosts.name, b.time, per, names.name",
      dimension_name(), of_hour, columns, join_series());
}

/// The columns for the metrics of a dimension, from unpacked_polls.
std::string figures_at_poll(Dimension dimension) {
  std::string columns;
  for (const Metric& metric : kProcessMetrics) {
    if (!metric.applies_to(dimension)) continue;
    const std::string amount = sql_name(metric.name);
    columns += fmt::format(",\n  {} AS {}",
                           metric.kind == MetricKind::counter ? percentage(amount, "elapsed_cs") : amount,
                           metric.field);
  }
  return columns;
}

/// The same from unpacked_hours, as Slice::value() and Slice::peak() give them.
std::string figures_in_hour(Dimension dimension) {
  std::string columns;
  for (std::size_t i = 0; i < kProcessMetrics.size(); ++i) {
    const Metric& metric = kProcessMetrics[i];
    if (!metric.applies_to(dimension) || i == kPid) continue;
    const std::string high = sql_name(metric.name, "_high");
    if (metric.kind == MetricKind::gauge) {
      columns += fmt::format(",\n  {} AS {}", high, metric.field);
      continue;
    }
    std::string covered_cs = fmt::format("iif({} IS NULL, NULL, detailed_cs)", high);
    if (!metric.needs_our_agent)
      covered_cs = fmt::format("iif(per IN ('user', 'service'), {}, whole_cs)", covered_cs);
    const std::string known_cs =
        fmt::format("({} - CAST({} AS INTEGER))", covered_cs, sql_name(metric.name, "_unknown_cs"));
    columns += fmt::format(",\n  {} AS {},\n  iif({} > 0, coalesce({}, 0) / 100.0, NULL) AS {}",
                           percentage(sql_name(metric.name, "_total"), known_cs), metric.field, known_cs,
                           high, metric.peak_field);
  }
  return columns;
}

/// The parts of a command's label, as to_label() writes them.
constexpr std::string_view kCommandColumns =
    "name ->> 0 AS name, name ->> 1 AS command, nullif(name ->> 2, '') AS user,\n"
    "  nullif(name ->> 3, '') AS service, nullif(name ->> 4, '') AS parents";

std::string memory_history() {
  const auto value = [](std::string_view name) {
    return sql_value_at("h.value", fmt::format("$[1][{}]", host_metric_index(name)));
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

std::string load_history() {
  std::string columns =
      sql_value_at("h.value", fmt::format("$[0][{}]", static_cast<int>(kPollCpus))) + " AS cpus";
  for (std::size_t i = 0; i < kHostMetrics.size(); ++i) {
    if (kHostMetrics[i].is_of_load())
      columns += fmt::format(",\n  {} / 100.0 AS {}", sql_value_at("h.value", fmt::format("$[1][{}]", i)),
                             kHostMetrics[i].name);
  }
  return fmt::format("SELECT p.time AS time, hosts.name AS host,\n  {}\n{}", columns, from_polls());
}

std::string file_system_history() {
  const DimensionInfo& info = kDimensions[kByFileSystem];
  std::string columns;
  for (std::size_t i = 0; i < info.metrics.size(); ++i) {
    const Metric& metric = info.metrics[i];
    if (metric.field.empty()) continue;
    columns += fmt::format(",\n  {}{} AS {}", sql_value_at("s.value", path_of_metric(i)),
                           metric.unit == Unit::percent ? " / 100.0" : "", metric.field);
  }
  return fmt::format(
      "SELECT p.time AS time, hosts.name AS host, names.name AS mount{}\n{}"
      "CROSS JOIN json_each({}, '$[{}]') AS s\n"
      "CROSS JOIN names ON names.id = json_extract(s.value, '$[0]')\n"
      "WHERE {} IS NOT NULL",
      columns, from_polls(), sql_json_of("b.series"), static_cast<int>(kByFileSystem),
      sql_value_at("s.value", path_of_metric(info.presence)));
}

/// By name. Programs may select `*` from the last three, so those never gain a column.
std::vector<std::pair<std::string, std::string>> views() {
  const auto of_polls = [](std::string_view labels, Dimension dimension, std::string_view per) {
    return fmt::format(
        "SELECT time, host, {}{}\nFROM unpacked_polls WHERE per {} AND "
        "CASE count WHEN 0 THEN cpu > 0 OR read > 0 OR write > 0 ELSE count > 0 END",
        labels, figures_at_poll(dimension), per);
  };
  const auto of_hours = [](std::string_view labels, Dimension dimension, std::string_view per) {
    return fmt::format(
        "SELECT time, host, {}{}\nFROM unpacked_hours WHERE per {} AND "
        "(count_high > 0 OR cpu_total > 0 OR read_total > 0 OR write_total > 0)",
        labels, figures_in_hour(dimension), per);
  };
  return {{"unpacked_polls", unpacked_polls()},
          {"unpacked_hours", unpacked_hours()},
          {"usage_history", of_polls("per, name", kByService, "!= 'command'")},
          {"usage_hourly", of_hours("per, name", kByService, "!= 'command'")},
          {"command_history", of_polls(kCommandColumns, kByCommand, "= 'command'")},
          {"command_hourly", of_hours(kCommandColumns, kByCommand, "= 'command'")},
          {"load_history", load_history()},
          {"file_system_history", file_system_history()},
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
