#include <filesystem>
#include <thread>

#include "common/text.hpp"
#include "common/time_text.hpp"
#include "tests/bench/bench.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::bench {
namespace {

using namespace test;

constexpr std::int64_t kHosts = 200;
constexpr std::int64_t kNames = 140;
constexpr std::int64_t kPollsADay = 1440;

std::string host_name(std::int64_t host) { return "host" + std::to_string(host); }
std::string process_name(std::int64_t name) { return "service-" + std::to_string(name); }

/// A sixth of the names are busy: at each poll they use CPU, and their memory moves.
Sample sample(std::int64_t host, std::int64_t name, UnixTime time) {
  const bool is_busy = name % 6 == 0;
  auto noise = static_cast<std::uint64_t>(time * 1'000'003 + host * 1009 + name) * 0x9E3779B97F4A7C15;
  noise ^= noise >> 29;
  return {{},
          is_busy ? static_cast<std::int64_t>(1 + noise % (20 + 10 * name + host)) : 0,
          2000 + name * 1499 + (is_busy ? static_cast<std::int64_t>(noise >> 40) % 4096 * 4 : 0),
          1 + name % 3};
}

/// Days of one-minute polls that end at `end`, in the order in which a poller writes them.
template <typename Visit>
void each_round(UnixTime end, std::int64_t days, Visit visit) {
  for (UnixTime time = end - days * kDay + 60; time <= end; time += 60) visit(time);
}

void fill_store(Store& store, UnixTime end, std::int64_t days) {
  std::vector<PollRecord> round;
  for (std::int64_t host = 0; host < kHosts; ++host) {
    auto& poll = round.emplace_back(poll_of(host_name(host), 0, 6000, {}));
    for (std::int64_t name = 0; name < kNames; ++name) poll.names.push_back({process_name(name)});
    poll.memory = settle({16'000'000, 300'000, 90'000, 9'000'000, 50'000, 9'500'000, 2'000'000, 40'000}, {});
    poll.baseline.assign(900, 'x');
  }
  each_round(end, days, [&](UnixTime time) {
    for (std::int64_t host = 0; host < kHosts; ++host) {
      round[host].time = time;
      for (std::int64_t name = 0; name < kNames; ++name) {
        Sample& into = round[host].names[name];
        const Sample figures = sample(host, name, time);
        std::tie(into.cpu_cs, into.mem_kib, into.count) =
            std::tie(figures.cpu_cs, figures.mem_kib, figures.count);
      }
    }
    store.write(round);
  });
  store.close();
}

/// A row for each sample, with small integer keys and indexes for both kinds of question.
std::string fill_plain_table(const TempDir& dir, UnixTime end) {
  std::string path = dir.write("plain.db", "");
  storage::Connection db(path, storage::Connection::Mode::write);
  db.run_script(
      "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000; CREATE TABLE "
      "samples (time, host, name, cpu_cs, elapsed_cs, mem_kib, count)");
  db.transaction([&] {
    storage::Statement insert = db.query("INSERT INTO samples VALUES (?, ?, ?, ?, 6000, ?, ?)");
    each_round(end, 1, [&](UnixTime time) {
      for (std::int64_t series = 0; series < kHosts * kNames; ++series) {
        const Sample figures = sample(series / kNames, series % kNames, time);
        insert.bind(time, series / kNames, series % kNames, figures.cpu_cs, figures.mem_kib, figures.count)
            .run();
      }
    });
  });
  // It covers the question, in the order of its groups: the best that such a table can do.
  db.run("CREATE INDEX by_series ON samples (host, name, time, cpu_cs, elapsed_cs, mem_kib, count)");
  return path;
}

/// The median time of a command, whose output must have `expected`.
double milliseconds(const Words& command, std::string_view expected, int runs = 7) {
  std::vector<double> times;
  for (int i = 0; i < runs; ++i) {
    const Outcome outcome = run(command);
    if (outcome.status != 0 || !contains(outcome.out, expected))
      throw Error("{} did not give {}: {}{}", command[0], expected, outcome.out.substr(0, 300), outcome.err);
    times.push_back(outcome.wall_seconds * 1000);
  }
  return median(times);
}

class VictoriaMetrics {
 public:
  explicit VictoriaMetrics(UnixTime end)
      : server_({"victoria-metrics", "-storageDataPath=" + dir_ / "data", "-httpListenAddr=" + address_,
                 "-search.disableCache", "-search.latencyOffset=1s", "-search.maxQueryDuration=120s",
                 "-retentionPeriod=1"}) {
    server_.await_log("starting http server");
    for (std::int64_t host = 0; host < kHosts; ++host) {
      const Outcome outcome = run({"curl", "-sSf", "--data-binary",
                                   "@" + dir_.write("import", host_lines(host, end)), url("/api/v1/import")});
      if (outcome.status != 0) throw Error("VictoriaMetrics refused the data: {}", outcome.err);
    }
    for (const char* step : {"/internal/force_flush", "/internal/force_merge"})
      run({"curl", "-sS", url(step)});
    std::this_thread::sleep_for(15s);
  }

  Words query(const std::string& promql, UnixTime time) const {
    return {"curl",
            "-sSf",
            url("/api/v1/query"),
            "--data-urlencode",
            "query=" + promql,
            "-d",
            fmt::format("time={}", time)};
  }

  double bytes() {
    server_.stop();
    double total = 0;
    for (const auto& file : std::filesystem::recursive_directory_iterator(dir_ / "data")) {
      if (file.is_regular_file() && !contains(file.path().string(), "/cache/"))
        total += static_cast<double>(file.file_size());
    }
    return total;
  }

 private:
  std::string url(std::string_view path) const { return fmt::format("http://{}{}", address_, path); }

  static std::string host_lines(std::int64_t host, UnixTime end) {
    std::string times;
    each_round(end, 1, [&](UnixTime time) { times += fmt::format("{}000,", time); });
    times.pop_back();
    std::string lines;
    for (std::int64_t name = 0; name < kNames; ++name) {
      std::map<std::string_view, std::string> values;
      each_round(end, 1, [&](UnixTime time) {
        const Sample figures = sample(host, name, time);
        values["cpu_percent"] += fmt::format("{:.2f},", static_cast<double>(*figures.cpu_cs) / 60);
        values["memory_bytes"] += std::to_string(*figures.mem_kib * 1024) + ",";
        values["count"] += std::to_string(figures.count) + ",";
      });
      for (auto& [metric, list] : values) {
        list.pop_back();
        lines += fmt::format(
            R"({{"metric":{{"__name__":"{}","host":"{}","name":"{}"}},"values":[{}],"timestamps":[{}]}})"
            "\n",
            metric, host_name(host), process_name(name), list, times);
      }
    }
    return lines;
  }

  TempDir dir_;
  std::string address_ = "127.0.0.1:" + std::to_string(free_port());
  Child server_;
};

}  // namespace

void store() {
  heading("The store: 200 hosts of 140 names, a sixth of them busy, polled each minute");
  // In mid-hour, so that both ends of a day need single polls.
  const UnixTime end = floor_to(unix_now(), kHour) - kHour / 2;
  const UnixTime moment = end - 7 * kHour;
  constexpr double kSamples = kHosts * kNames * kPollsADay;
  const std::string busiest = process_name(138);
  const Words day_top{"top", "--since", at(end - kDay + 1)};
  const Words moment_top{"top", "--at", at(moment)};
  const Words hosts_day{"history", "--host",           "host7",    "--name", busiest,
                        "--since", at(end - kDay + 1), "--format", "csv"};

  Store one_day;
  fill_store(one_day, end, 1);
  at_most("bytes for each name and poll, rollups included",
          static_cast<double>(std::filesystem::file_size(one_day.db())) / kSamples, 5, "B");
  const double ours = milliseconds(one_day.command(day_top), busiest);
  figure("top --since 24h, all hosts", ours, "ms");
  figure("top --at, all hosts", milliseconds(one_day.command(moment_top), "service-"), "ms");
  {
    const TempDir dir;
    const std::string plain = fill_plain_table(dir, end);
    const std::string question = fmt::format(
        R"(SELECT host, name, 100.0 * sum(cpu_cs) / sum(elapsed_cs) AS cpu, max(100.0 * cpu_cs / elapsed_cs), max(mem_kib), max(count)
        FROM samples WHERE time > {} GROUP BY host, name ORDER BY cpu DESC LIMIT 20)",
        end - kDay);
    const double theirs = milliseconds({"sqlite3", plain, question}, "|138|", 1);
    figure("a row for each sample, with a covering index: bytes",
           static_cast<double>(std::filesystem::file_size(plain)) / kSamples, "B");
    figure("  the same question", theirs, "ms");
    at_least("  as a multiple of ours", theirs / ours, 20);
  }
  {
    VictoriaMetrics victoria(end);
    figure("VictoriaMetrics: top 20 by CPU alone over 24 h",
           milliseconds(victoria.query("topk(20, avg_over_time(cpu_percent[24h]))", end), busiest), "ms");
    figure("VictoriaMetrics: top 20 by CPU alone at one moment",
           milliseconds(victoria.query("topk(20, cpu_percent)", moment), "service-"), "ms");
    figure("VictoriaMetrics: bytes for each name and poll", victoria.bytes() / kSamples, "B");
  }

  Store ten_days;
  fill_store(ten_days, end, 10);
  for (const auto& [what, question] : {std::pair("top --at", &moment_top), {"one host's day", &hosts_day}}) {
    const double before = milliseconds(one_day.command(*question), "service-", 15);
    const double after = milliseconds(ten_days.command(*question), "service-", 15);
    figure(fmt::format("{}, with ten days stored", what), after, "ms");
    at_most("  as a multiple of that with one day", after / before, 1.5);
  }
}

}  // namespace hostwalk::bench
