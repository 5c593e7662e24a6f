#include "storage/sqlite/schema.hpp"

#include <array>

namespace hostwalk::storage {
namespace {

// The format. docs/storage.md explains it to users; the comments stay in the file, for `.schema`.
constexpr std::string_view kVersion1 = R"sql(
CREATE TABLE hosts (             -- each host, as of its latest poll
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  address TEXT NOT NULL DEFAULT '',
  tags TEXT NOT NULL DEFAULT '', -- separated by commas
  interval_ms INTEGER,
  last_poll INTEGER,
  status INTEGER,                -- as in polls
  down_since INTEGER,
  error TEXT,
  uptime_seconds INTEGER,
  cpus INTEGER,
  processes INTEGER,
  system TEXT,
  source TEXT,
  mem_measure TEXT,              -- what a process's memory is: 'rss' or 'pss'
  hour_id INTEGER                -- the hour that holds the latest poll
);

CREATE TABLE baselines (         -- not history: the counters that a host's next poll is measured from
  host_id INTEGER PRIMARY KEY,
  counters BLOB NOT NULL
);

CREATE TABLE names (
  id INTEGER PRIMARY KEY,        -- from 1; in the usage tables, 0 is the host's total
  name TEXT NOT NULL UNIQUE,
  last_day INTEGER NOT NULL      -- the latest day with a row for the name
);

CREATE TABLE hours (             -- a run of one host's polls within one hour; it needs no other to be read
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  host_id INTEGER NOT NULL,
  time INTEGER NOT NULL,         -- all times are Unix seconds; a clock that steps back can repeat an hour
  has_detail INTEGER NOT NULL DEFAULT 1,  -- 0 once its polls have expired
  -- The rest is set when the hour is rolled up.
  first_poll INTEGER, last_poll INTEGER,
  measured_cs INTEGER,           -- the sum of the polls' elapsed_cs
  partial_cs INTEGER,            -- the same for those that listed only some processes
  listed INTEGER,                -- 1 if some poll listed all processes
  cpus INTEGER,
  memory_time INTEGER,           -- the poll at which most memory was used, and its figures
  total_kib INTEGER, free_kib INTEGER, buffers_kib INTEGER, cached_kib INTEGER, shared_kib INTEGER,
  available_kib INTEGER, swap_total_kib INTEGER, swap_used_kib INTEGER, arc_reclaimable_kib INTEGER,
  used_kib INTEGER, rule INTEGER
);
CREATE INDEX hours_by_host ON hours (host_id, time);
CREATE INDEX hours_by_age ON hours (has_detail, time);

CREATE TABLE days (              -- the sum of a host's rolled-up hours in one UTC day; columns as in hours
  id INTEGER PRIMARY KEY,
  host_id INTEGER NOT NULL,
  time INTEGER NOT NULL,
  has_detail INTEGER NOT NULL DEFAULT 1,  -- 0 once its hours have expired
  first_poll INTEGER, last_poll INTEGER, measured_cs INTEGER, partial_cs INTEGER, listed INTEGER, cpus INTEGER,
  memory_time INTEGER,
  total_kib INTEGER, free_kib INTEGER, buffers_kib INTEGER, cached_kib INTEGER, shared_kib INTEGER,
  available_kib INTEGER, swap_total_kib INTEGER, swap_used_kib INTEGER, arc_reclaimable_kib INTEGER,
  used_kib INTEGER, rule INTEGER
);
CREATE UNIQUE INDEX days_by_host ON days (host_id, time);
CREATE INDEX days_by_age ON days (has_detail, time);

CREATE TABLE polls (
  id INTEGER PRIMARY KEY AUTOINCREMENT,  -- the order of writing, whatever the clock did
  hour_id INTEGER NOT NULL,
  time INTEGER NOT NULL,
  status INTEGER NOT NULL,       -- 0 ok, 1 partial, 2 down, 3 denied, 4 no-processes, 5 lost
  listed INTEGER NOT NULL,       -- processes: 0 none, 1 all, 2 some, 3 as before (the agent's table is cached)
  elapsed_cs INTEGER,            -- the centiseconds that the samples' CPU covers; NULL if not measured
  cpus INTEGER,
  total_kib INTEGER, free_kib INTEGER, buffers_kib INTEGER, cached_kib INTEGER, shared_kib INTEGER,
  available_kib INTEGER, swap_total_kib INTEGER, swap_used_kib INTEGER, arc_reclaimable_kib INTEGER,
  used_kib INTEGER,
  rule INTEGER                   -- 1 available, 2 classic, 3 ram-row
);
CREATE INDEX polls_by_hour ON polls (hour_id, time);

CREATE TABLE samples (           -- every name at an hour's first listing and at a partial one, else what changed:
  poll_id INTEGER NOT NULL,      -- a name without a row used no CPU, and kept its memory and count
  name_id INTEGER NOT NULL,
  cpu_cs INTEGER,                -- NULL is unknown, here and everywhere
  mem_kib INTEGER,
  count INTEGER,                 -- 0: the name ended; NULL: a partial walk did not reach it
  PRIMARY KEY (poll_id, name_id)
) WITHOUT ROWID;

CREATE TABLE hour_usage (
  period_id INTEGER NOT NULL,    -- in hours
  name_id INTEGER NOT NULL,
  cpu_cs INTEGER NOT NULL,
  unknown_cs INTEGER NOT NULL,   -- this plus partial_cs is the time in which the name's CPU was unknown
  cpu_peak INTEGER NOT NULL,     -- the highest poll, in 1/100 percent
  mem_kib INTEGER,               -- the highest
  mem_range_kib INTEGER,         -- the highest less the lowest
  count INTEGER,                 -- the highest
  PRIMARY KEY (period_id, name_id)
) WITHOUT ROWID;

CREATE TABLE day_usage (         -- as hour_usage, for days
  period_id INTEGER NOT NULL, name_id INTEGER NOT NULL,
  cpu_cs INTEGER NOT NULL, unknown_cs INTEGER NOT NULL, cpu_peak INTEGER NOT NULL,
  mem_kib INTEGER, mem_range_kib INTEGER, count INTEGER,
  PRIMARY KEY (period_id, name_id)
) WITHOUT ROWID;

CREATE TABLE memory_details (    -- from hostwalk-agent only
  poll_id INTEGER PRIMARY KEY,
  page_in_kib INTEGER, page_out_kib INTEGER, swap_in_kib INTEGER, swap_out_kib INTEGER,
  major_faults INTEGER, oom_kills INTEGER,
  pressure_some INTEGER, pressure_full INTEGER,  -- in 1/100 percent
  swap_in_kib_per_second INTEGER, swap_out_kib_per_second INTEGER,
  -- The pools, in KiB.
  "free" INTEGER, "anonymous" INTEGER, "page-cache" INTEGER, "shared" INTEGER, "buffers" INTEGER,
  "swap-cache" INTEGER, "slab-reclaimable" INTEGER, "slab-unreclaimable" INTEGER,
  "kernel-reclaimable" INTEGER, "kernel-stacks" INTEGER, "page-tables" INTEGER, "vmalloc" INTEGER,
  "per-cpu" INTEGER, "huge-pages" INTEGER, "zswap" INTEGER, "zfs-arc" INTEGER
);

CREATE TABLE numa_nodes (
  poll_id INTEGER NOT NULL, node INTEGER NOT NULL, total_kib INTEGER, free_kib INTEGER,
  PRIMARY KEY (poll_id, node)
) WITHOUT ROWID;

CREATE TABLE alerts (            -- not history: the watches that are out of their range now
  host_id INTEGER NOT NULL,
  name TEXT NOT NULL,
  since INTEGER NOT NULL,
  firing INTEGER NOT NULL,       -- 0 while its `for` time runs
  PRIMARY KEY (host_id, name)
) WITHOUT ROWID;

CREATE TABLE cursors (           -- not history: the last poll or event that each destination has
  name TEXT PRIMARY KEY,
  position INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE events (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  host_id INTEGER NOT NULL,
  time INTEGER NOT NULL,
  kind TEXT NOT NULL,
  text TEXT NOT NULL,
  alert TEXT                     -- the watch's name, where one fired or cleared
);
CREATE INDEX events_by_time ON events (time);

-- Percentages are rounded in whole numbers, so that they are those of the commands to the last digit.
CREATE VIEW process_history (time, host, name, cpu_percent, mem_kib, count) AS
SELECT p.time, hosts.name, names.name,
       (20000 * iif(changed.id = p.id, s.cpu_cs, 0) + p.elapsed_cs) / (2 * p.elapsed_cs) / 100.0,
       s.mem_kib, s.count
FROM hosts
CROSS JOIN hours AS h ON h.host_id = hosts.id
CROSS JOIN polls AS p ON p.hour_id = h.id AND p.listed > 0
CROSS JOIN polls AS changed ON changed.hour_id = h.id AND changed.time <= p.time AND changed.id <= p.id
CROSS JOIN samples AS s ON s.poll_id = changed.id
JOIN names ON names.id = s.name_id
WHERE (s.count > 0 OR (changed.id = p.id AND s.cpu_cs > 0))
  AND NOT EXISTS (SELECT 1 FROM polls AS later
                  CROSS JOIN samples AS newer ON newer.poll_id = later.id AND newer.name_id = s.name_id
                  WHERE later.hour_id = h.id AND later.time BETWEEN changed.time AND p.time
                    AND +later.id > changed.id AND +later.id <= p.id);

-- A clock that stepped back splits an hour, hence the sums. Each branch groups by itself, or no filter would reach it.
CREATE VIEW process_hourly (time, host, name, cpu_percent, cpu_peak_percent, mem_kib, count) AS
SELECT time, host, name, (20000 * cpu_cs + known_cs) / (2 * known_cs) / 100.0,
       iif(known_cs > 0, cpu_peak / 100.0, NULL), mem_kib, count
FROM (SELECT h.time AS time, hosts.name AS host, names.name AS name, sum(u.cpu_cs) AS cpu_cs,
             (SELECT sum(measured_cs - partial_cs) FROM hours WHERE host_id = hosts.id AND time = h.time)
               - sum(u.unknown_cs) AS known_cs,
             max(u.cpu_peak) AS cpu_peak, max(u.mem_kib) AS mem_kib, max(u.count) AS count
      FROM hosts
      CROSS JOIN hours AS h ON h.host_id = hosts.id
        AND h.time IS NOT (SELECT time FROM hours WHERE id = hosts.hour_id AND last_poll IS NULL)
      CROSS JOIN hour_usage AS u ON u.period_id = h.id
      JOIN names ON names.id = u.name_id
      GROUP BY hosts.name, h.time, names.name
      UNION ALL  -- the hour in progress
      SELECT h.time, hosts.name, names.name, coalesce(sum(s.cpu_cs), 0),
             (SELECT coalesce(sum(elapsed_cs), 0) FROM hours AS same CROSS JOIN polls ON hour_id = same.id
              WHERE same.host_id = hosts.id AND same.time = h.time AND polls.listed != 2)
               - coalesce(sum(((s.cpu_cs IS NULL) - (p.listed = 2)) * p.elapsed_cs), 0),
             coalesce(max((20000 * s.cpu_cs + p.elapsed_cs) / (2 * p.elapsed_cs)), 0),
             max(s.mem_kib), max(s.count)
      FROM hosts
      CROSS JOIN hours AS latest ON latest.id = hosts.hour_id AND latest.last_poll IS NULL
      CROSS JOIN hours AS h ON h.host_id = hosts.id AND h.time = latest.time
      CROSS JOIN polls AS p ON p.hour_id = h.id
      CROSS JOIN samples AS s ON s.poll_id = p.id AND (s.count > 0 OR s.cpu_cs IS NOT 0)
      JOIN names ON names.id = s.name_id
      GROUP BY hosts.name, h.time, names.name)
WHERE count > 0 OR cpu_cs > 0;

CREATE VIEW memory_history AS
SELECT p.time AS time, hosts.name AS host, p.total_kib AS total_kib, p.used_kib AS used_kib,
       (20000 * p.used_kib + p.total_kib) / (2 * p.total_kib) / 100.0 AS used_percent,
       CASE p.rule WHEN 1 THEN 'available' WHEN 2 THEN 'classic' WHEN 3 THEN 'ram-row' END AS rule,
       p.free_kib AS free_kib, p.buffers_kib AS buffers_kib, p.cached_kib AS cached_kib,
       p.shared_kib AS shared_kib, p.available_kib AS available_kib,
       p.arc_reclaimable_kib AS arc_reclaimable_kib,
       p.swap_total_kib AS swap_total_kib, p.swap_used_kib AS swap_used_kib,
       d.pressure_some / 100.0 AS pressure_some_percent, d.pressure_full / 100.0 AS pressure_full_percent,
       d.oom_kills AS oom_kills
FROM hosts
CROSS JOIN hours AS h ON h.host_id = hosts.id
CROSS JOIN polls AS p ON p.hour_id = h.id
LEFT JOIN memory_details AS d ON d.poll_id = p.id;
)sql";

}  // namespace

std::span<const std::string_view> migrations() {
  static constexpr std::array kSteps{kVersion1};
  return kSteps;
}

void migrate(Connection& db, std::span<const std::string_view> steps) {
  const auto version = static_cast<std::size_t>(db.optional_int("PRAGMA user_version").value_or(0));
  if (version >= steps.size()) return;
  db.transaction([&] {
    for (const std::string_view step : steps.subspan(version)) db.run_script(std::string(step));
    db.run_script(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, steps.size()));
  });
}

}  // namespace hostwalk::storage
