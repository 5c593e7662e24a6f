#include <arpa/inet.h>

#include <thread>

#include "common/file.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "tests/bench/bench.hpp"
#include "tests/bench/cloned_history.hpp"
#include "tests/bench/made_up_fleet.hpp"
#include "tests/bench/victoria_metrics.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::bench {
namespace {

using namespace test;

constexpr std::int64_t kQueriedHosts = 10'000, kKindsOfHost = 100;
/// A day of one-minute polls would take VictoriaMetrics too long to import. Fewer polls favour it, as it
/// reads each sample, where hostwalk reads each hour.
constexpr std::int64_t kSecondsBetweenPolls = 900;

void fill_both(Store& store, const VictoriaMetrics& victoria, UnixTime end) {
  constexpr std::int64_t kAlike = kQueriedHosts / kKindsOfHost;
  for (std::int64_t kind = 0; kind < kKindsOfHost; ++kind) {
    made_up::Host host(kind);
    std::vector<PollRecord> polls;
    std::vector<NameSeries> names(made_up::kNames);
    for (UnixTime time = end - kDay + kSecondsBetweenPolls; time <= end; time += kSecondsBetweenPolls) {
      PollRecord& poll = polls.emplace_back(poll_of("", time, 100 * kSecondsBetweenPolls, {}));
      poll.host.interval_ms = 1000 * kSecondsBetweenPolls;
      for (std::int64_t name = 0; name < made_up::kNames; ++name) {
        const made_up::NameFigures figures = host.next(name);
        names[name].name = made_up::process_name(name);
        poll.names.emplace_back(names[name].name, figures.cpu_cs * kSecondsBetweenPolls / 60, figures.mem_kib,
                                figures.count);
        names[name].times.push_back(time);
        names[name].cpu_percent.push_back(to_hundredths(static_cast<double>(figures.cpu_cs) / 60));
      }
    }
    Words hosts;
    for (std::int64_t number = kind * kAlike; number < (kind + 1) * kAlike; ++number)
      hosts.push_back(std::to_string(number));
    store_clones(store.writer(), polls, hosts, end);
    victoria.import(hosts, names);
  }
  store.close();
  victoria.settle();
}

void race(const std::string& what, const Words& ours, const Words& theirs) {
  const double own = milliseconds(ours, "service-", 3);
  const double peer = milliseconds(theirs, "service-", 3);
  figure(what, own / 1000, "s");
  figure("  VictoriaMetrics, for CPU alone", peer / 1000, "s");
  at_most("  as a multiple of that", own / peer, 1);
}

Descriptor ask_without_reading(int port, const std::string& path) {
  Descriptor client(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in to{AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
  const std::string request = fmt::format("GET {} HTTP/1.1\r\nHost: localhost\r\n\r\n", path);
  if (connect(client.get(), reinterpret_cast<const sockaddr*>(&to), sizeof to) != 0 ||
      write(client.get(), request.data(), request.size()) < 0)
    throw Error("cannot ask for {}: {}", path, errno_text(errno));
  return client;
}

void serve_long_answers(const Store& store) {
  const int port = free_port();
  Child server(store.command({"serve", "--listen", fmt::format("127.0.0.1:{}", port)}));
  server.await_log("serving");
  const Outcome scrape = run({"curl", "-sSf", "-o", "/dev/null", "-w", "%{size_download}",
                              fmt::format("http://127.0.0.1:{}/metrics", port)});
  if (scrape.status != 0) throw Error("{}", scrape.err);
  figure("/metrics", std::stod(scrape.out) / 1e6, "MB");
  figure("  time", scrape.wall_seconds, "s");
  figure("  the server's peak RSS", megabytes(server.status_kib("VmHWM")), "MB");

  std::vector<Descriptor> clients;
  for (int client = 0; client < 50; ++client) {
    clients.push_back(
        ask_without_reading(port, client % 10 == 0 ? "/metrics" : "/api/v1/history?host=1???&since=23h"));
    std::this_thread::sleep_for(700ms);
  }
  std::this_thread::sleep_for(15s);
  at_most("with 50 clients that never read their answers", megabytes(server.status_kib("VmHWM")), 200, "MB");
}

}  // namespace

void queries() {
  heading("Queries on a day of 10,000 hosts of 140 names, polled every 15 minutes");
  const UnixTime end = floor_to(unix_now(), 60);
  Store store;
  const VictoriaMetrics victoria;
  fill_both(store, victoria, end);
  serve_long_answers(store);
  const UnixTime night = end - 7 * kHour;
  race("top", store.command({"top"}), victoria.query("topk(20, cpu_percent[15m])", end));
  race("top --at", store.command({"top", "--at", at(night)}),
       victoria.query("topk(20, cpu_percent[15m])", night));
  race("top --since 24h", store.command({"top", "--since", at(end - kDay + 1)}),
       victoria.query("topk(20, avg_over_time(cpu_percent[24h]))", end));
  race("overview --at", store.command({"overview", "--at", at(night)}),
       victoria.query("topk(1, cpu_percent[15m]) by (host)", night));
}

}  // namespace hostwalk::bench
