#include "poller/cli/db_command.hpp"

#include "storage/admin/inspection.hpp"

namespace hostwalk::cli {

int run_db_check(const std::string& path, Format format) {
  Report report{{{"check", Unit::text, "CHECK"},
                 {"status", Unit::status, "STATUS"},
                 {"problem", Unit::text, "PROBLEM", true}}};
  bool sound = true;
  for (const storage::Finding& finding : storage::check_database(path)) {
    report.rows.push_back(
        {finding.check, finding.problem.empty() ? "ok" : "failed", text_or_unknown(finding.problem)});
    sound = sound && finding.problem.empty();
  }
  if (!sound)
    report.notes.push_back(path +
                           " is damaged; move it away with its -wal and -shm files, and restore a backup.");
  print(report, format);
  return sound ? 0 : 1;
}

int run_db_info(const std::string& path, Format format) {
  const storage::Summary summary = storage::summarise(path);
  Report report{
      {{"path", Unit::text, "File"},
       {"schema", Unit::number, "Schema version"},
       {"size_bytes", Unit::bytes, "Size"},
       {"growth_bytes_per_day", Unit::bytes, "Growth a day"},
       {"hosts", Unit::number, "Hosts"},
       {"names", Unit::number, "Names"},
       {"polls", Unit::number, "Polls"},
       {"first_poll", Unit::time, "History from"},
       {"hours_since", Unit::time, "Hours from"},
       {"polls_since", Unit::time, "Polls from"},
       {"last_poll", Unit::time, "Latest poll"}},
      {{path, summary.schema, summary.size_bytes, summary.growth_bytes_per_day, summary.hosts, summary.names,
        summary.polls, summary.first_poll, summary.hours_since, summary.polls_since, summary.last_poll}}};
  report.as_list = true;
  print(report, format);
  return 0;
}

}  // namespace hostwalk::cli
