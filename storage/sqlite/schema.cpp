#include "storage/sqlite/schema.hpp"

#include "storage/sqlite/views.hpp"

namespace hostwalk::storage {
namespace {

/// "HWLK", in the file's header.
constexpr std::int64_t kApplicationId = 0x48574C4B;

// docs/storage.md explains the format to users. The comments stay in the file, for `.schema`.
constexpr std::string_view kTablesSql = R"sql(
CREATE TABLE hosts (             -- each host, as of its latest poll
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  address TEXT NOT NULL,
  tags TEXT NOT NULL,            -- separated by commas
  interval_ms INTEGER,
  last_poll INTEGER,             -- all times are Unix seconds
  status INTEGER,                -- 0 ok, 1 partial, 2 down, 3 denied, 4 no-processes, 5 lost
  down_since INTEGER,
  error TEXT,
  uptime_seconds INTEGER,
  cpus INTEGER,
  processes INTEGER,
  system TEXT,
  source TEXT,
  mem_measure TEXT,              -- what a process's memory is: 'rss', 'pss' or 'vsz'
  last_poll_id INTEGER,
  new_names_until INTEGER,       -- how far into the future its allowance of new names is used up
  has_proc_lines INTEGER,        -- its snmpd.conf has `proc` lines, which are watches
  retired_at INTEGER,            -- when it left the host list
  merged_into INTEGER,           -- the id of the host that the commands count its history to, after `was=`
  checksum INTEGER NOT NULL      -- here and below: 32 bits of an XXH3 hash of the columns before it
);
CREATE TABLE names (             -- the labels of all series
  id INTEGER PRIMARY KEY,        -- from 1; the label 0 is the host's total
  name TEXT NOT NULL UNIQUE,
  last_day INTEGER NOT NULL,     -- the latest day on which a poll had it
  checksum INTEGER NOT NULL
);

CREATE TABLE blocks (            -- polls of one host within one hour, packed, with their rollup
  id INTEGER PRIMARY KEY AUTOINCREMENT,  -- of its last poll; polls are numbered in the order of writing
  host_id INTEGER NOT NULL,
  time INTEGER NOT NULL,         -- the start of the hour
  stage INTEGER NOT NULL,        -- 0 open to more polls; 1 finished, and added to its day; 2 only the rollup is left
  first_id INTEGER NOT NULL,     -- of its first poll
  polls INTEGER NOT NULL,
  first_poll INTEGER NOT NULL, last_poll INTEGER NOT NULL,
  measured_cs INTEGER NOT NULL,  -- the centiseconds that the polls' counters cover
  partial_cs INTEGER NOT NULL,   -- the same for those polls that listed only some processes
  listed INTEGER NOT NULL,       -- 1 if some poll listed all processes
  cpus INTEGER,
  detailed_cs INTEGER,           -- the part of measured_cs whose polls had users, services and I/O
  host BLOB NOT NULL,            -- the polls' times, and the host's own figures
  series BLOB NOT NULL,          -- the figures of each series
  digits_checksum INTEGER NOT NULL,
  checksum INTEGER NOT NULL,
  digits BLOB NOT NULL           -- each poll's value of those figures that moved
);
CREATE INDEX blocks_by_host ON blocks (host_id, stage, time);
CREATE INDEX blocks_by_age ON blocks (stage, time, first_id);

CREATE TABLE poll_times (        -- only an index for the views, so that a filter on time reads few blocks
  first_id INTEGER NOT NULL,     -- of the block
  time INTEGER NOT NULL,
  position INTEGER NOT NULL,     -- of the poll in its block, from 0
  PRIMARY KEY (first_id, time, position)
) WITHOUT ROWID;

CREATE TABLE days (              -- the rollup of a host's finished blocks in one UTC day; columns as in blocks
  id INTEGER PRIMARY KEY,
  host_id INTEGER NOT NULL,
  time INTEGER NOT NULL,
  has_hours INTEGER NOT NULL,    -- 0 once its blocks have expired; only then does it have commands
  first_poll INTEGER NOT NULL, last_poll INTEGER NOT NULL,
  measured_cs INTEGER NOT NULL, partial_cs INTEGER NOT NULL, listed INTEGER NOT NULL, cpus INTEGER,
  detailed_cs INTEGER,
  host BLOB NOT NULL, series BLOB NOT NULL,
  checksum INTEGER NOT NULL
);
CREATE UNIQUE INDEX days_by_host ON days (host_id, time);
CREATE INDEX days_by_age ON days (has_hours, time);

CREATE TABLE events (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  host_id INTEGER NOT NULL,
  time INTEGER NOT NULL,
  kind TEXT NOT NULL,            -- 'status' is no event of its own: it keeps the error with which a bad status began
  text TEXT NOT NULL,
  alert TEXT,                    -- the watch's name, where one fired or cleared
  severity INTEGER NOT NULL,     -- of that watch: 0 info, 1 warning, 2 critical
  silenced INTEGER NOT NULL,     -- 1 if it was sent nowhere because of a silence
  fired_as TEXT,                 -- a JSON array of the host's name and tags when that alert fired
  checksum INTEGER NOT NULL      -- without the id
);
CREATE INDEX events_by_time ON events (time);
CREATE INDEX events_by_host ON events (host_id, time);

-- The rest is not history.
CREATE TABLE alerts (            -- the watches that are out of their range now
  host_id INTEGER NOT NULL,
  name TEXT NOT NULL,
  since INTEGER NOT NULL,
  firing INTEGER NOT NULL,       -- 0 while its `for` time runs
  severity INTEGER NOT NULL,
  held_back INTEGER NOT NULL,    -- 1 if it fired during a silence, and has not been sent
  fired_as TEXT,
  checksum INTEGER NOT NULL,
  PRIMARY KEY (host_id, name)
) WITHOUT ROWID;
CREATE TABLE silences (          -- one whose time is over stays until the next is made
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  hosts TEXT NOT NULL, tags TEXT NOT NULL, alerts TEXT NOT NULL,  -- JSON arrays of globs
  since INTEGER NOT NULL, until INTEGER NOT NULL,
  reason TEXT NOT NULL,
  checksum INTEGER NOT NULL
);
CREATE TABLE baselines (         -- the counters that a host's next poll is measured from
  host_id INTEGER PRIMARY KEY,
  counters BLOB NOT NULL,
  checksum INTEGER NOT NULL
);
CREATE TABLE cursors (           -- the last poll or event that each destination has
  name TEXT PRIMARY KEY,
  position INTEGER NOT NULL,
  checksum INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE poller_trouble (    -- at most one row: why the poller is not keeping up
  id INTEGER PRIMARY KEY,
  text TEXT NOT NULL,
  until INTEGER NOT NULL,        -- the poller renews it while it holds
  checksum INTEGER NOT NULL
);
CREATE TABLE view_checksums (    -- of the text of each view
  name TEXT PRIMARY KEY,
  checksum INTEGER NOT NULL
) WITHOUT ROWID;
)sql";

}  // namespace

void create_schema(Connection& db) {
  // A block is a few kB, and half of its last page is wasted. These two only work before the first table.
  db.run_script("PRAGMA page_size = 2048; PRAGMA auto_vacuum = INCREMENTAL");
  db.transaction([&] {
    db.run_script(std::string(kTablesSql));
    update_views(db);
    db.run_script(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, kSchemaVersion));
  });
}

const Tables& tables() {
  static const Tables all{
      {"hosts",
       {"id",
        "name",
        "address",
        "tags",
        "interval_ms",
        "last_poll",
        "status",
        "down_since",
        "error",
        "uptime_seconds",
        "cpus",
        "processes",
        "system",
        "source",
        "mem_measure",
        "last_poll_id",
        "new_names_until",
        "has_proc_lines",
        "retired_at",
        "merged_into"},
       2},
      {"names", {"id", "name", "last_day"}, 2},
      {"blocks",
       {"id", "host_id", "time", "stage", "first_id", "polls", "first_poll", "last_poll", "measured_cs",
        "partial_cs", "listed", "cpus", "detailed_cs", "host", "series", "digits_checksum"},
       1,
       {"digits"}},
      {"days",
       {"id", "host_id", "time", "has_hours", "first_poll", "last_poll", "measured_cs", "partial_cs",
        "listed", "cpus", "detailed_cs", "host", "series"},
       3},
      {"events", {"host_id", "time", "kind", "text", "alert", "severity", "silenced", "fired_as"}, 0, {"id"}},
      {"alerts", {"host_id", "name", "since", "firing", "severity", "held_back", "fired_as"}, 2},
      {"silences", {"id", "hosts", "tags", "alerts", "since", "until", "reason"}, 1},
      {"baselines", {"host_id", "counters"}, 1},
      {"cursors", {"name", "position"}, 1},
      {"poller_trouble", {"id", "text", "until"}, 1}};
  return all;
}

}  // namespace hostwalk::storage
