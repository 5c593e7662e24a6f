#include "storage/admin/upgrade.hpp"

#include "common/time_text.hpp"
#include "storage/admin/version_1.hpp"
#include "storage/write/blocks.hpp"
#include "storage/write/name_table.hpp"

namespace hostwalk::storage {
namespace {

/// An hour whose polls had expired has no poll to take its block's id from. Ids below zero keep such hours in
/// the order of writing, and before all polls.
constexpr std::int64_t kFirstIdOfExpiredHours = -(std::int64_t{1} << 40);

void copy_rows(Connection& from, std::string_view select, Connection& to, std::string_view insert) {
  Statement put = to.query(insert);
  for (Statement row = from.query(select); row.step();) put.bind_row(row).run();
}

void copy_small_tables(Connection& from, Connection& to) {
  const auto copy = [&](const Table& table, std::string_view select) {
    copy_rows(from, select, to, table.sql_to_put());
  };
  copy(tables().hosts,
       R"(SELECT id, name, address, tags, interval_ms, last_poll, status, down_since, error, uptime_seconds,
                                 cpus, processes, system, source, mem_measure,
                                 (SELECT max(id) FROM polls WHERE hour_id = hosts.hour_id), 0,
                                 EXISTS (SELECT 1 FROM alerts WHERE host_id = hosts.id AND name = 'proc '),
                                 NULL, NULL FROM hosts)");
  copy(tables().names, "SELECT id, name, last_day FROM names");
  copy(tables().events, "SELECT host_id, time, kind, text, alert, 1, 0, NULL, id FROM events");
  // Version 1 kept has_proc_lines as an alert of this name, which never fired.
  copy(tables().alerts, "SELECT host_id, name, since, firing, 1, 0, NULL FROM alerts WHERE name != 'proc '");
  copy(tables().baselines, "SELECT host_id, counters FROM baselines");
  copy(tables().cursors, "SELECT name, position FROM cursors");
}

/// The exporters' cursors are ids of polls and events, so new ids must go on from the last, also if that one
/// has expired.
void copy_sequences(Connection& from, Connection& to) {
  to.run("DELETE FROM sqlite_sequence");
  copy_rows(from,
            "SELECT iif(name = 'polls', 'blocks', name), seq FROM sqlite_sequence WHERE name IN ('polls', "
            "'events')",
            to, "INSERT INTO sqlite_sequence VALUES (?, ?)");
}

void copy_users_table(Connection& from, Connection& to, const std::string& name) {
  // This leaves out generated columns.
  Statement table = from.query(
      R"(SELECT printf('"%w"', ?1), group_concat(printf('"%w"', name)), count(*) FROM pragma_table_info(?1))",
      name);
  table.step();
  const std::string quoted = table.text();
  const std::string columns = table.text();
  copy_rows(from, fmt::format("SELECT {} FROM {}", columns, quoted), to,
            fmt::format("INSERT INTO {} ({}) VALUES ({})", quoted, columns, placeholders(table.number())));
}

/// What both versions keep of the names' figures, without the host's total, which follows from them.
auto sums_of(const Slice& slice) {
  std::vector<std::tuple<LabelId, std::int64_t, std::int64_t, OptionalInt, OptionalInt>> sums;
  for (const Usage& usage : slice.names()) {
    const Tally& cpu = usage.tallies[kCpu];
    if (usage.label != kHostTotal && usage.ran())
      sums.emplace_back(usage.label, cpu.total, cpu.unknown_cs, usage.tallies[kMem].high,
                        usage.tallies[kCount].high);
  }
  return std::pair(slice.measured_cs, sums);
}

class HourCopier {
 public:
  HourCopier(Connection& from, Connection& to) : from_(from), to_(to) {}

  void copy(version_1::Period& hour) {
    version_1::read_usage(from_, hour);
    // Days are made again from their finished hours. But a day whose hours had expired has been copied whole,
    // and holds this hour already: it has an hour again only because the clock was set back.
    const bool day_was_copied =
        from_.optional_int("SELECT has_detail FROM days WHERE host_id = ? AND time = ?", hour.host_id,
                           floor_to(hour.rollup.time, kDay)) == 0;
    const bool adds_to_day = !hour.rollup.empty() && !day_was_copied;
    if (hour.has_detail) {
      copy_polls(hour, adds_to_day);
      return;
    }
    Block block = pack_rollup(hour.rollup.time, hour.rollup);
    block.first_id = block.last_id = kFirstIdOfExpiredHours + hour.id;
    put_block(to_, hour.host_id, block, Stage::expired);
    if (adds_to_day) add_to_day(to_, hour.host_id, block);
  }

  const std::string& problem() const { return problem_; }

 private:
  void copy_polls(const version_1::Period& hour, bool adds_to_day) {
    const bool is_finished = !hour.rollup.empty();
    BlockBuilder builder;
    Slice sum;
    Slice part;
    const auto store = [&](Stage stage) {
      const Block block = store_polls(to_, hour.host_id, std::exchange(builder, {}), stage);
      if (stage == Stage::finished && (adds_to_day || !is_finished)) add_to_day(to_, hour.host_id, block);
      read_rollup(block, Parts::all(), part);
      sum.add(part);
    };
    const auto node_label = [&](std::int64_t node) {
      return names_.id_of(to_, std::to_string(node), floor_to(hour.rollup.time, kDay));
    };
    version_1::replay_hour(from_, hour.id, node_label, [&](const Poll& poll) {
      if (builder.add(poll)) return;
      store(Stage::finished);
      builder.add(poll);
    });
    if (!builder.empty()) store(is_finished ? Stage::finished : Stage::open);
    if (is_finished && problem_.empty() && sums_of(sum) != sums_of(hour.rollup)) {
      Statement host = from_.query("SELECT name FROM hosts WHERE id = ?", hour.host_id);
      problem_ = fmt::format("{}: the hour from {} is not the sum of its polls",
                             host.step() ? host.text() : "some host", format_rfc3339(hour.rollup.time));
    }
  }

  Connection& from_;
  Connection& to_;
  NameTable names_;
  std::string problem_;
};

}  // namespace

std::vector<std::string> copy_users_objects(Connection& from, Connection& to) {
  std::vector<std::string> problems;
  for (Statement object = from.query(R"(
           SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL AND name NOT GLOB 'sqlite_*'
           AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')
           AND name NOT IN ('process_history', 'process_hourly', 'memory_history')
           AND tbl_name NOT IN ('hosts', 'baselines', 'names', 'hours', 'days', 'polls', 'samples', 'hour_usage',
                                'day_usage', 'memory_details', 'numa_nodes', 'alerts', 'cursors', 'events')
           ORDER BY type != 'table', rowid)");
       object.step();) {
    const std::string type = object.text();
    const std::string name = object.text();
    try {
      to.run_script(object.text());
      if (type == "table") to.transaction([&] { copy_users_table(from, to, name); });
      if (type == "view") to.run("SELECT * FROM pragma_table_info(?)", name);  // fails if its tables are gone
    } catch (const SqliteError& error) {
      if (!error.is_bad_statement()) throw;
      problems.push_back(
          fmt::format("your {} {} does not fit the new format: {}", type, name, error.cause()));
    }
  }
  return problems;
}

std::string copy_version_1(Connection& from, Connection& to,
                           const std::function<void(double)>& show_progress) {
  HourCopier hours(from, to);
  from.run("BEGIN");
  to.transaction([&] {
    copy_small_tables(from, to);
    version_1::for_each_period(from, Resolution::day, [&](version_1::Period& day) {
      if (day.has_detail) return;  // it is made again from its hours, which gives it the times of its peaks
      version_1::read_usage(from, day);
      put_day(to, {pack_rollup(day.rollup.time, day.rollup), 0, day.host_id, false});
    });

    // An hour that still has its polls takes about ten times as long as one that does not.
    const auto effort = [](bool has_detail) { return has_detail ? 10.0 : 1.0; };
    double all = 0;
    for (const bool has_detail : {false, true})
      all += effort(has_detail) * static_cast<double>(*from.optional_int(
                                      "SELECT count(*) FROM hours WHERE has_detail = ?", has_detail));
    double done = 0;
    version_1::for_each_period(from, Resolution::hour, [&](version_1::Period& hour) {
      hours.copy(hour);
      show_progress((done += effort(hour.has_detail)) / all);
    });
    copy_sequences(from, to);
  });
  from.run("COMMIT");
  return hours.problem();
}

}  // namespace hostwalk::storage
