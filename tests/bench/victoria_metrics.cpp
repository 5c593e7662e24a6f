#include "tests/bench/victoria_metrics.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <thread>

#include "common/error.hpp"
#include "common/text.hpp"

namespace hostwalk::bench {

using namespace test;

VictoriaMetrics::VictoriaMetrics()
    : server_({"victoria-metrics", "-storageDataPath=" + dir_ / "data", "-httpListenAddr=" + address_,
               "-search.disableCache", "-search.latencyOffset=1s", "-search.maxQueryDuration=120s",
               "-search.maxUniqueTimeseries=5000000", "-retentionPeriod=12"}) {
  server_.await_log("starting http server");
}

void VictoriaMetrics::import(const Words& hosts, const std::vector<NameSeries>& names) const {
  std::string lines;
  for (const NameSeries& series : names) {
    for (const auto& [metric, values] : {std::pair("cpu_percent", &series.cpu_percent),
                                         {"memory_bytes", &series.memory_bytes},
                                         {"count", &series.count}}) {
      if (values->empty()) continue;
      const std::string samples = fmt::format(R"("values":[{}],"timestamps":[{}000])",
                                              fmt::join(*values, ","), fmt::join(series.times, "000,"));
      for (const std::string& host : hosts) {
        lines += fmt::format(R"({{"metric":{{"__name__":"{}","host":"{}","name":"{}"}},{}}})"
                             "\n",
                             metric, host, series.name, samples);
      }
    }
  }
  const Outcome outcome =
      run({"curl", "-sSf", "--data-binary", "@" + dir_.write("import", lines), url("/api/v1/import")});
  if (outcome.status != 0) throw Error("VictoriaMetrics refused the data: {}", outcome.err);
}

void VictoriaMetrics::settle() const {
  for (const char* step : {"/internal/force_flush", "/internal/force_merge"}) run({"curl", "-sS", url(step)});
  std::this_thread::sleep_for(15s);
}

Words VictoriaMetrics::query(const std::string& promql, UnixTime time) const {
  return {"curl",
          "-sSf",
          url("/api/v1/query"),
          "--data-urlencode",
          "query=" + promql,
          "-d",
          fmt::format("time={}", time)};
}

double VictoriaMetrics::bytes() {
  server_.stop();
  double total = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(dir_ / "data")) {
    if (file.is_regular_file() && !contains(file.path().string(), "/cache/"))
      total += static_cast<double>(file.file_size());
  }
  return total;
}

}  // namespace hostwalk::bench
