#include <filesystem>

#include "common/file.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "tests/bench/bench.hpp"
#include "tests/bench/made_up_fleet.hpp"
#include "tests/bench/victoria_metrics.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::bench {
namespace {

using namespace test;
using namespace made_up;

constexpr double kSamplesADay = kHosts * kNames * 1440;

/// A program of the first release, which scripts/bench builds.
std::string of_first_release(std::string_view program) {
  return fmt::format("{}/bin/{}", environment("HOSTWALK_FIRST_RELEASE"), program);
}

Outcome succeed(const Words& command) {
  Outcome outcome = Child(command).wait(30min);
  if (outcome.status != 0) throw Error("{} failed: {}", command[0], outcome.err);
  return outcome;
}

/// Returns the CPU that it took, in seconds.
double fill(const std::string& program, const Hostwalk& store, UnixTime end, std::int64_t days) {
  return succeed({program, store.db(), std::to_string(end), std::to_string(days)}).cpu_seconds;
}

double bytes_of(const Hostwalk& store) { return static_cast<double>(std::filesystem::file_size(store.db())); }

/// A row for each sample, with small integer keys and indexes for both kinds of question.
std::string fill_plain_table(const TempDir& dir, UnixTime end) {
  std::string path = dir.write("plain.db", "");
  storage::Connection db(path, storage::Connection::Mode::write);
  db.run_script(
      "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000; CREATE TABLE "
      "samples (time, host, name, cpu_cs, elapsed_cs, mem_kib, count)");
  db.transaction([&] {
    storage::Statement insert = db.query("INSERT INTO samples VALUES (?, ?, ?, ?, 6000, ?, ?)");
    for (std::int64_t number = 0; number < kHosts; ++number) {
      Host host(number);
      each_round(end, 1, [&](UnixTime time) {
        for (std::int64_t name = 0; name < kNames; ++name) {
          const NameFigures figures = host.next(name);
          insert.bind(time, number, name, figures.cpu_cs, figures.mem_kib, figures.count).run();
        }
      });
    }
  });
  // It covers the question, in the order of its groups: the best that such a table can do.
  db.run("CREATE INDEX by_series ON samples (host, name, time, cpu_cs, elapsed_cs, mem_kib, count)");
  return path;
}

/// What is asked of a day that ends at `end`, by the name that it is reported under.
std::vector<std::pair<std::string, Words>> questions(UnixTime end) {
  const std::string since = at(end - kDay + 1);
  return {{"top --since 24h", {"top", "--since", since}},
          {"top --at", {"top", "--at", at(end - 7 * kHour)}},
          {"one host's day",
           {"history", "--host", "host7", "--name", process_name(138), "--since", since, "--format", "csv"}},
          {"top", {"top"}},
          {"top --fleet --since 24h", {"top", "--fleet", "--since", since}},
          {"overview --at", {"overview", "--at", at(end - 7 * kHour)}},
          {"history of all hosts in hours", {"history", "--host", "*", "--since", since, "--step", "1h"}},
          {"mem of one host's day", {"mem", "--host", "host7", "--since", since}}};
}

void compare_with_first_release(const Hostwalk& ours, UnixTime end, double seconds_to_fill) {
  const Hostwalk theirs;
  const double their_seconds = fill(of_first_release("fill_history"), theirs, end, 1);
  figure("the first release: bytes", bytes_of(theirs) / kSamplesADay, "B");
  const Hostwalk with_agent;
  succeed({test_program("fill_history"), with_agent.db(), std::to_string(end), "1", "agent"});
  figure("with users, services, commands and I/O: bytes", bytes_of(with_agent) / kSamplesADay, "B");
  at_most("  as a multiple of the first release's", bytes_of(with_agent) / bytes_of(theirs), 1);
  figure("CPU to store a poll, as a multiple of the first release's", seconds_to_fill / their_seconds, "");
  for (const auto& [what, question] : questions(end)) {
    const Words released = Words{of_first_release("hostwalk")} + question + Words{"--db", theirs.db()};
    std::vector<double> times, ratios;
    for (int run = 0; run < 51; ++run) {
      times.push_back(milliseconds(ours.command(question), "\n", 1));
      ratios.push_back(times.back() / milliseconds(released, "\n", 1));
    }
    figure(what, median(times), "ms");
    at_most("  as a multiple of the first release's", median(ratios), 1);
  }
}

void compare_with_plain_table(const Hostwalk& ours, UnixTime end) {
  const TempDir dir;
  const std::string plain = fill_plain_table(dir, end);
  const std::string question = fmt::format(
      R"(SELECT host, name, 100.0 * sum(cpu_cs) / sum(elapsed_cs) AS cpu, max(100.0 * cpu_cs / elapsed_cs), max(mem_kib), max(count)
        FROM samples WHERE time > {} GROUP BY host, name ORDER BY cpu DESC LIMIT 20)",
      end - kDay);
  const double theirs = milliseconds({"sqlite3", plain, question}, "|138|", 1);
  figure("a row for each sample, with a covering index: bytes",
         static_cast<double>(std::filesystem::file_size(plain)) / kSamplesADay, "B");
  figure("  top 20 over 24 h", theirs, "ms");
  at_least("  as a multiple of ours",
           theirs / milliseconds(ours.command(questions(end).front().second), process_name(138)), 20);
}

void compare_with_victoria_metrics(UnixTime end) {
  VictoriaMetrics victoria;
  for (std::int64_t number = 0; number < kHosts; ++number) {
    Host host(number);
    std::vector<NameSeries> names(kNames);
    for (std::int64_t name = 0; name < kNames; ++name) names[name].name = process_name(name);
    each_round(end, 1, [&](UnixTime time) {
      for (std::int64_t name = 0; name < kNames; ++name) {
        const NameFigures figures = host.next(name);
        names[name].times.push_back(time);
        names[name].cpu_percent.push_back(to_hundredths(static_cast<double>(figures.cpu_cs) / 60));
        names[name].memory_bytes.push_back(static_cast<double>(figures.mem_kib * 1024));
        names[name].count.push_back(static_cast<double>(figures.count));
      }
    });
    victoria.import({host_name(number)}, names);
  }
  victoria.settle();
  figure("VictoriaMetrics: top 20 by CPU alone over 24 h",
         milliseconds(victoria.query("topk(20, avg_over_time(cpu_percent[24h]))", end), process_name(138)),
         "ms");
  figure("VictoriaMetrics: top 20 by CPU alone at one moment",
         milliseconds(victoria.query("topk(20, cpu_percent)", end - 7 * kHour), "service-"), "ms");
  figure("VictoriaMetrics: bytes for each name and poll", victoria.bytes() / kSamplesADay, "B");
}

/// In mid-hour, so that both ends of a day need single polls.
UnixTime end_of_history() { return floor_to(unix_now(), kHour) - kHour / 2; }

}  // namespace

void store() {
  heading("The store: a day of 200 hosts of 140 names, a sixth of them busy, polled each minute");
  const UnixTime end = end_of_history();
  const Hostwalk ours;
  const double seconds = fill(test_program("fill_history"), ours, end, 1);
  at_most("bytes for each name and poll, rollups included", bytes_of(ours) / kSamplesADay, 1.5, "B");
  compare_with_first_release(ours, end, seconds);
  compare_with_plain_table(ours, end);
  compare_with_victoria_metrics(end);
}

void upgrade() {
  heading("The upgrade of 14 days of the same fleet, as the first release stored them");
  const UnixTime end = end_of_history();
  const Hostwalk long_history;
  fill(of_first_release("fill_history"), long_history, end, 14);
  const Words all_time{"top", "--since", at(end - 13 * kDay), "--limit", "0", "--db", long_history.db()};
  const std::string released_answer = succeed(Words{of_first_release("hostwalk")} + all_time).out;
  figure("size before", bytes_of(long_history) / 1e9, "GB");
  const Outcome outcome = succeed(long_history.command({"db", "upgrade"}));
  figure("size after", bytes_of(long_history) / 1e9, "GB");
  figure("time", outcome.wall_seconds, "s");
  figure("peak RSS", megabytes(outcome.peak_rss_kib), "MB");
  if (succeed(Words{hostwalk_program()} + all_time).out != released_answer)
    throw Error("the upgrade changed an answer");
  figure("db check", succeed(long_history.command({"db", "check"})).wall_seconds, "s");

  const Outcome streamed = succeed(long_history.command(
      {"mem", "--since", "13d", "--host", "host1?", "--host", "host[123]", "--format", "json"}));
  figure("peak RSS of mem --since 13d on 13 hosts, as JSON", megabytes(streamed.peak_rss_kib), "MB");

  const Hostwalk one_day;
  fill(test_program("fill_history"), one_day, end, 1);
  for (const auto& [what, question] : questions(end)) {
    if (what != "top --at" && what != "one host's day") continue;
    const double after = milliseconds(long_history.command(question), "service-", 15);
    at_most(what + ", as a multiple of that with one day stored",
            after / milliseconds(one_day.command(question), "service-", 15), 1.5);
  }
}

}  // namespace hostwalk::bench
