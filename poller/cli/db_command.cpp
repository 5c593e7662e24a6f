#include "poller/cli/db_command.hpp"

#include <csignal>

#include "common/log.hpp"
#include "storage/admin/inspection.hpp"
#include "storage/sqlite/database_file.hpp"

namespace hostwalk::cli {
namespace {

/// A file that may not grow must give an error, and not end the program with half a copy left behind.
void survive_file_size_limit() { std::signal(SIGXFSZ, SIG_IGN); }

}  // namespace

int run_db_check(const std::string& path, Format format) {
  Report report{{{"check", Unit::text, "CHECK"},
                 {"status", Unit::status, "STATUS"},
                 {"problem", Unit::text, "PROBLEM", true}}};
  report.prose = "problem";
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

int run_db_backup(const std::string& path, const std::string& destination) {
  survive_file_size_limit();
  storage::back_up(path, destination);
  return 0;
}

int run_db_upgrade(const std::string& path) {
  survive_file_size_limit();
  storage::open_as_it_is(path);  // which says so if there is no such file
  if (!storage::upgrade_if_older(path)) log::info("{} is in the present format already", path);
  return 0;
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
