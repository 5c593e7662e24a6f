#include <map>

#include "common/text.hpp"
#include "poller/query/commands.hpp"
#include "poller/query/host_rows.hpp"

namespace hostwalk::query {

Report df(Fleet& fleet, const Query& query) {
  HostRows rows(fleet, query);
  Report report{{{"time", Unit::time, "TIME"},
                 {"host", Unit::text, "HOST"},
                 {"mount", Unit::text, "MOUNT"},
                 {"total_kib", Unit::kib, "SIZE"},
                 {"used_kib", Unit::kib, "USED"},
                 {"used_percent", Unit::percent, "USED%"},
                 {"inodes_used_percent", Unit::percent, "INODES%", true},
                 {"full_in_hours", Unit::hours, "FULL IN"}}};
  report.keep_in_table = {"mount", "used_percent"};
  rows.add_span_columns(report);

  bool has_any = false;
  bool has_rows = false;
  std::size_t polls_without = 0;
  const auto take = [&](const FleetHost& host, const Slice& slice, TimeSpan span) {
    has_any |= !slice.series[kByFileSystem].empty();
    polls_without += slice.series[kByFileSystem].empty() ? 1 : 0;
    std::map<std::string, FileSystemUse> by_mount;
    for (const Usage& usage : slice.series[kByFileSystem]) {
      if (const std::string& mount = fleet.label(usage.label); query.wants_name(mount))
        by_mount[mount] = FileSystemUse::of(usage);
    }
    for (const auto& [mount, use] : by_mount) {
      std::vector<Cell> cells{slice.time,
                              host.name(),
                              mount,
                              use.total_kib,
                              use.used_kib,
                              from_hundredths(use.used_percent),
                              from_hundredths(use.inodes_used_percent),
                              divide_if_known(use.full_in_seconds, kHour)};
      rows.add_span_cells(cells, span);
      fleet.add_row(report, std::move(cells));
      has_rows = true;
    }
  };
  if (!rows.read(report, Subject::file_systems, take)) return report;
  if (!has_any) {
    report.notes.emplace_back("No file systems were read; `hostwalk probe HOST` says what a host offers.");
  } else if (!has_rows) {
    report.notes.push_back(fmt::format("No mount point matches --name {}; leave it out to see them all.",
                                       join(query.names, ", ")));
  } else if (polls_without > 0 && !rows.over_window()) {
    report.notes.push_back(
        fmt::format("This leaves out {} that told of no file systems.", counted(polls_without, "host")));
  }
  return report;
}

}  // namespace hostwalk::query
