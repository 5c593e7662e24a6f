#include "storage/admin/version_1.hpp"

namespace hostwalk::storage::version_1 {
namespace {

// Version 1's columns have the names of the first host metrics: these of memory, and then the details.
constexpr std::size_t kMemoryColumns = host_metric_index("arc_reclaimable_kib") + 1;
constexpr std::size_t kAllColumns = host_metric_index("zfs-arc") + 1;

std::string columns(std::string_view table, std::size_t first, std::size_t end) {
  std::string list;
  for (std::size_t i = first; i < end; ++i) list += fmt::format(", {}.\"{}\"", table, kHostMetrics[i].name);
  return list;
}

/// An hour's first listing has a row for every name, and later ones only for what changed. A name without a
/// row used no CPU, and kept its memory and count. A count of 0 or NULL means that it left the table.
void advance_listing(Connection& db, std::int64_t poll_id, std::vector<SeriesRow>& listing) {
  std::erase_if(listing, [](const SeriesRow& row) { return row.figures[kCount].value_or(0) == 0; });
  for (SeriesRow& row : listing) row.figures[kCpu] = 0;
  const auto carried = std::ssize(listing);
  std::ptrdiff_t at = 0;
  for (Statement sample = db.query(
           "SELECT name_id, cpu_cs, mem_kib, count FROM samples WHERE poll_id = ? ORDER BY name_id", poll_id);
       sample.step();) {
    SeriesRow row{sample.number()};
    for (const std::size_t metric : {kCpu, kMem, kCount}) row.figures[metric] = sample.optional_int();
    while (at < carried && listing[at].label < row.label) ++at;
    if (at < carried && listing[at].label == row.label) {
      listing[at] = row;
    } else {
      listing.push_back(row);
    }
  }
  std::ranges::inplace_merge(listing, listing.begin() + carried, {}, &SeriesRow::label);
}

}  // namespace

void for_each_period(Connection& db, Resolution resolution, const std::function<void(Period&)>& visit) {
  const std::string sql = fmt::format(
      "SELECT id, host_id, has_detail, time, first_poll, last_poll, measured_cs, partial_cs, listed, cpus, "
      "memory_time{} "
      "FROM {} AS p ORDER BY id",
      columns("p", 0, kMemoryColumns), resolution == Resolution::day ? "days" : "hours");
  for (Statement row = db.query(sql); row.step();) {
    Period period{row.number(), row.number(), row.number() != 0};
    Slice& rollup = period.rollup;
    rollup.resolution = resolution;
    rollup.time = row.number();
    static_cast<Coverage&>(rollup) = {row.number(), row.number(),      row.number(),
                                      row.number(), row.number() != 0, row.optional_int()};
    rollup.fullest_time = row.number();
    for (std::size_t i = 0; i < kMemoryColumns; ++i) rollup.fullest[i] = row.optional_int();
    // It kept the host's figures of the fullest poll only, so their own peaks and averages are unknown.
    for (const HostMetric& metric : kHostMetrics) {
      const bool is_missed = !metric.peak_field.empty() || metric.name == "used_kib";
      rollup.host.push_back(is_missed ? Tally::of_untallied_polls() : Tally());
    }
    visit(period);
  }
}

void read_usage(Connection& db, Period& period) {
  const std::string sql = fmt::format(
      "SELECT name_id, cpu_cs, unknown_cs, cpu_peak, mem_kib, mem_kib - mem_range_kib, count FROM {}_usage "
      "WHERE period_id = ? ORDER BY name_id",
      period.rollup.resolution == Resolution::day ? "day" : "hour");
  const Coverage& coverage = period.rollup;
  for (Statement row = db.query(sql, period.id); row.step();) {
    Usage& usage = period.rollup.names().emplace_back(Usage{row.number()});
    Tally& cpu = usage.tallies.to_change(kCpu);
    cpu.total = row.number();
    cpu.unknown_cs = row.number();
    cpu.high = row.number();
    usage.tallies.to_change(kMem) = {row.optional_int(), row.optional_int()};
    const OptionalInt count = row.optional_int();
    usage.tallies.to_change(kCount) = {count, count};
    // A figure that never moved was at its peak from the first poll on, which lets it be stored as one
    // number.
    for (Tally* gauge : {&usage.tallies.to_change(kMem), &usage.tallies.to_change(kCount)}) {
      if (gauge->high && gauge->high == gauge->low) gauge->peak_time = coverage.first_poll;
    }
  }
}

void replay_hour(Connection& db, std::int64_t hour_id, const std::function<LabelId(std::int64_t)>& node_label,
                 const std::function<void(Poll&)>& visit) {
  static const std::string sql = fmt::format(
      "SELECT p.id, p.time, p.status, p.listed, p.elapsed_cs, p.cpus{}{}, d.poll_id "
      "FROM polls AS p LEFT JOIN memory_details AS d ON d.poll_id = p.id WHERE p.hour_id = ? ORDER BY "
      "p.time, p.id",
      columns("p", 0, kMemoryColumns), columns("d", kMemoryColumns, kAllColumns));
  std::vector<SeriesRow> listing;
  for (Statement row = db.query(sql, hour_id); row.step();) {
    Poll poll{{row.number(), row.number(), static_cast<Status>(row.number()),
               static_cast<Listed>(row.number()), row.optional_int(), row.optional_int()}};
    for (std::size_t i = 0; i < kAllColumns; ++i) poll.host[i] = row.optional_int();
    if (const bool has_details = row.optional_int().has_value(); has_details) {
      for (Statement node =
               db.query("SELECT node, total_kib, free_kib FROM numa_nodes WHERE poll_id = ?", poll.id);
           node.step();)
        poll.rows[kByNumaNode].push_back(
            {node_label(node.number()), {node.optional_int(), node.optional_int()}});
    }
    if (poll.listed != Listed::nothing) {
      advance_listing(db, poll.id, listing);
      poll.rows[kByName].reserve(listing.size() + 1);
      std::ranges::copy_if(listing, std::back_inserter(poll.rows[kByName]), [](const SeriesRow& name) {
        return name.figures[kCount] > 0 || (name.figures[kCount] && name.figures[kCpu] != 0);
      });
    }
    poll.complete();
    visit(poll);
  }
}

}  // namespace hostwalk::storage::version_1
