#include "common/text.hpp"
#include "common/time_text.hpp"
#include "storage/admin/inspection.hpp"
#include "storage/read/history.hpp"
#include "storage/sqlite/periods.hpp"

namespace hostwalk::storage {
namespace {

/// `broken` selects the rows that break it.
struct Invariant {
  std::string_view check, problem, broken;
};

constexpr auto kInvariants = std::to_array<Invariant>({
    {"references", "hours of no host", "hours WHERE host_id NOT IN (SELECT id FROM hosts)"},
    {"references", "days of no host", "days WHERE host_id NOT IN (SELECT id FROM hosts)"},
    {"references", "events of no host", "events WHERE host_id NOT IN (SELECT id FROM hosts)"},
    {"references", "polls of no hour", "polls WHERE hour_id NOT IN (SELECT id FROM hours)"},
    {"references", "samples of no poll or name",
     "samples WHERE poll_id NOT IN (SELECT id FROM polls) OR name_id NOT IN (SELECT id FROM names)"},
    {"references", "memory details of no poll",
     "(SELECT poll_id FROM memory_details UNION ALL SELECT poll_id FROM numa_nodes) WHERE poll_id NOT IN "
     "(SELECT id FROM polls)"},
    {"references", "hourly rows of no hour or name",
     "hour_usage WHERE period_id NOT IN (SELECT id FROM hours) OR (name_id != 0 AND name_id NOT IN (SELECT "
     "id FROM names))"},
    {"references", "daily rows of no day or name",
     "day_usage WHERE period_id NOT IN (SELECT id FROM days) OR (name_id != 0 AND name_id NOT IN (SELECT id "
     "FROM names))"},
    {"hours", "polls outside their hour",
     "polls JOIN hours ON hours.id = hour_id WHERE polls.time NOT BETWEEN hours.time AND hours.time + 3599"},
    {"hours", "polls out of order",
     "polls AS p WHERE id < (SELECT id FROM polls WHERE hour_id = p.hour_id AND time < p.time ORDER BY time "
     "DESC, id DESC LIMIT 1)"},
    {"hours", "hours that lack their polls, or keep expired ones",
     "hours WHERE has_detail != EXISTS (SELECT 1 FROM polls WHERE hour_id = hours.id)"},
    {"hours", "past hours that were never rolled up",
     "hours WHERE last_poll IS NULL AND id NOT IN (SELECT hour_id FROM hosts WHERE hour_id IS NOT NULL)"},
    {"hours", "rolled-up hours in no day",
     "hours AS h WHERE last_poll IS NOT NULL AND NOT EXISTS (SELECT 1 FROM days WHERE host_id = h.host_id "
     "AND time = h.time - h.time % 86400)"},
    {"values", "impossible polls",
     "polls WHERE elapsed_cs <= 0 OR used_kib < 0 OR used_kib > total_kib OR status NOT BETWEEN 0 AND 5 OR "
     "listed NOT BETWEEN 0 AND 3"},
    {"values", "impossible samples",
     R"(samples JOIN polls ON polls.id = poll_id WHERE listed = 0 OR cpu_cs < 0 OR mem_kib < 0 OR count < 0
                                        OR cpu_cs > coalesce(elapsed_cs, 0) * coalesce(cpus, 1024))"},
});

bool same_sums(const Slice& a, const Slice& b) {
  const auto sums = [](const Slice& slice) {
    return std::tie(slice.first_poll, slice.last_poll, slice.measured_cs, slice.partial_cs, slice.names,
                    slice.memory.used_kib);
  };
  return sums(a) == sums(b);
}

/// The first of a host's rollups that is not the sum of its parts.
std::string check_rollups(Connection& db, const Host& host) {
  for (Period& day : read_periods(db, Resolution::day, host.id, INT64_MIN, INT64_MAX)) {
    Slice sum;
    for (Period& hour :
         read_periods(db, Resolution::hour, host.id, day.slice.time, day.slice.time + kDay - 1)) {
      if (hour.slice.empty()) continue;
      read_usage(db, hour);
      if (hour.has_detail && !same_sums(hour.slice, sum_polls(db, hour.id))) {
        return fmt::format("{}: the hour from {} is not the sum of its polls", host.label.name,
                           format_rfc3339(hour.slice.time));
      }
      sum.add(hour.slice);
    }
    if (!day.has_detail) continue;
    read_usage(db, day);
    if (!same_sums(day.slice, sum))
      return fmt::format("{}: the day from {} is not the sum of its hours", host.label.name,
                         format_rfc3339(day.slice.time));
  }
  return {};
}

/// In an hour without a rollup to compare with, this shows whether its full set and its changes are all
/// there.
std::string check_latest(History& history, const Host& host) {
  const auto latest = history.latest(host, Subject::processes);
  if (!latest || !host.processes || !latest->listed ||
      latest->usage_of(kHostTotal).count.value_or(0) == host.processes)
    return {};
  return fmt::format("{}: the samples do not add up to its {} processes", host.label.name, *host.processes);
}

}  // namespace

std::vector<Finding> check_database(const std::string& path) {
  History history(path);
  Connection& db = history.connection();
  if (Statement check = db.query("PRAGMA integrity_check(1)"); check.step()) {
    if (const std::string verdict = check.text(); verdict != "ok") return {{"sqlite", verdict}};
  }
  std::vector<Finding> findings{{"sqlite"}, {"references"}, {"hours"}, {"values"}, {"rollups"}, {"latest"}};
  const auto note = [&](std::string_view check, const std::string& problem) {
    std::string& found = std::ranges::find(findings, check, &Finding::check)->problem;
    if (found.empty()) found = problem;
  };
  for (const Invariant& invariant : kInvariants) {
    const OptionalInt rows = db.optional_int(fmt::format("SELECT count(*) FROM {}", invariant.broken));
    if (rows > 0) note(invariant.check, fmt::format("{}: {}", invariant.problem, *rows));
  }
  for (const Host& host : history.hosts()) {
    note("rollups", check_rollups(db, host));
    note("latest", check_latest(history, host));
  }
  return findings;
}

}  // namespace hostwalk::storage
