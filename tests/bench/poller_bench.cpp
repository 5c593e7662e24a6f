#include <thread>

#include "tests/bench/bench.hpp"
#include "tests/bench/simulated_fleet.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::bench {
namespace {

using namespace test;

constexpr std::size_t kPolledHosts = 1000;

struct Cost {
  double first = 0;  ///< a `--once` run on a new database: start-up, the hosts' descriptions, and full sets
  double later = 0;  ///< each further round of one run
  double peak_mb = 0;
};

Cost hostwalk_cost(const std::string& list, const Words& options, int rounds, const std::string& interval) {
  double peak_mb = 0;
  const auto cpu_seconds = [&](int count) {
    const Hostwalk hostwalk;
    const Outcome outcome = hostwalk(
        Words{"poll", "--hosts", "-", "--count", std::to_string(count), "--interval", interval} + options,
        list);
    const Rows rows = hostwalk.rows({"top", "--limit", "0", "--name", FleetMib::process_name(6)});
    if (outcome.status != 0 || rows.size() != kPolledHosts ||
        rows.back().is_null("cpu_percent") != (count == 1))
      throw Error("a run went wrong: {}", outcome.err);
    if (contains(outcome.err, "not all was sent")) throw Error("{}", outcome.err);
    peak_mb = megabytes(outcome.peak_rss_kib);
    return outcome.cpu_seconds;
  };
  const double first = median({cpu_seconds(1), cpu_seconds(1), cpu_seconds(1)});
  return {first, (cpu_seconds(1 + rounds) - first) / rounds, peak_mb};
}

/// A round of the daemon, where each host has its own time. Twelve rounds include a packing of each.
double daemon_cost(const std::string& list) {
  const Hostwalk hostwalk;
  Child poller(hostwalk.command({"poll", "--hosts", "-", "--interval", "10s"}), {}, list);
  double cpu_after_two = 0;
  for (int round = 1; round <= 14; ++round) {
    poller.await_log(fmt::format("round {}:", round));
    if (round == 2) cpu_after_two = poller.cpu_seconds();
  }
  const double cost = (poller.cpu_seconds() - cpu_after_two) / 12;
  if (contains(poller.err(), " down") || contains(poller.err(), " partial")) throw Error("{}", poller.err());
  return cost;
}

double exporter_cost(const SimulatedFleet& fleet) {
  const TempDir dir;
  const std::string config = dir.write("snmp.yml", fmt::format(R"(bench:
  walk: [{0}.4.2.1.2, {0}.5.1.1.1, {0}.5.1.1.2]
  max_repetitions: 100
  auth: {{community: "1"}}
  metrics:
  - {{name: name, oid: {0}.4.2.1.2, type: DisplayString, indexes: [{{labelname: pid, type: gauge}}]}}
  - {{name: cpu, oid: {0}.5.1.1.1, type: gauge, indexes: [{{labelname: pid, type: gauge}}]}}
  - {{name: mem, oid: {0}.5.1.1.2, type: gauge, indexes: [{{labelname: pid, type: gauge}}]}}
)",
                                                               kHr));
  const std::string listen = "127.0.0.1:" + std::to_string(free_port());
  Child exporter({"prometheus-snmp-exporter", "--config.file=" + config, "--web.listen-address=" + listen});
  exporter.await_log("Listening on");
  const double before = exporter.cpu_seconds();
  const Outcome scrapes = run({"curl", "-sS",
                               fmt::format("http://{}/snmp?module=bench&target={}&scrape=[1-{}]", listen,
                                           fleet.server.address(), kPolledHosts)});
  if (occurrences(scrapes.out, "\nmem{") != kPolledHosts * FleetMib::kProcesses)
    throw Error("snmp_exporter did not read every row: {}", scrapes.err);
  return exporter.cpu_seconds() - before;
}

/// Its second round, with the values dropped.
double collectd_cost(const SimulatedFleet& fleet) {
  const TempDir dir;
  std::string config =
      fmt::format(R"(Hostname "bench"
BaseDir "{0}"
PIDFile "{0}/pid"
TypesDB "{1}"
Interval 10
LoadPlugin snmp
<Plugin snmp>
<Data "processes">
Type "process"
Table true
TypeInstanceOID ".{2}.4.2.1.2"
Values ".{2}.5.1.1.1" ".{2}.5.1.1.2"
</Data>
)",
                  dir.path(), dir.write("types.db", "process cpu:GAUGE:0:U, mem:GAUGE:0:U\n"), kHr);
  for (std::size_t host = 0; host < kPolledHosts; ++host) {
    config += fmt::format(
        "<Host \"h{0}\">\nAddress \"{1}\"\nVersion 2\nCommunity \"{0}\"\nBulkSize 99\nCollect "
        "\"processes\"\n</Host>\n",
        host, fleet.server.address());
  }
  // Stopped before its cache, which would otherwise complain of each name that several processes share.
  config += "</Plugin>\n<Chain \"PreCache\">\nTarget \"stop\"\n</Chain>\n";
  Child collectd({"collectd", "-f", "-C", dir.write("collectd.conf", config)});
  const auto cpu_after_a_round = [&] {
    const std::size_t wanted = fleet.server.requests() + kPolledHosts * FleetMib::kProcesses * 3 / 100;
    if (!eventually([&] { return fleet.server.requests() >= wanted; }, 60s))
      throw Error("collectd did not read every host: {}", collectd.err());
    std::this_thread::sleep_for(2s);
    return collectd.cpu_seconds();
  };
  const double before = cpu_after_a_round();
  return cpu_after_a_round() - before;
}

}  // namespace

void poller() {
  heading("The poller: CPU for 1,000 hosts of 200 processes");
  const SimulatedFleet fleet;
  const double exporter = median({exporter_cost(fleet), exporter_cost(fleet), exporter_cost(fleet)});
  const double collectd = median({collectd_cost(fleet), collectd_cost(fleet), collectd_cost(fleet)});
  figure("snmp_exporter, reading only", exporter, "s");
  figure("collectd, reading only", collectd, "s");

  const double in_daemon = daemon_cost(fleet.host_list(kPolledHosts));
  figure("hostwalk v2c in the daemon, polling, storing and packing: each round", in_daemon, "s");
  at_most("  as a share of snmp_exporter's", in_daemon / exporter, 1.0 / 16);
  const Cost v2c = hostwalk_cost(fleet.host_list(kPolledHosts), {}, 10, "1s");
  for (const auto& [what, cost] : {std::pair("hostwalk v2c with --count: each round", v2c.later),
                                   {"hostwalk v2c: a first run on a new database", v2c.first}}) {
    figure(what, cost, "s");
    at_most("  as a share of snmp_exporter's", cost / exporter, 1.0 / 8);
    at_most("  as a share of collectd's", cost / collectd, 1.0 / 2);
  }
  const Words v3{"-v3", "-u", SimServer::kUser,    "-a", "SHA-256", "-A", SimServer::kPassword, "-x",
                 "AES", "-X", SimServer::kPassword};
  figure("hostwalk v3 (SHA-256, AES): each round",
         hostwalk_cost(fleet.host_list(kPolledHosts, "context"), v3, 4, "2s").later, "s");
  {
    const TempDir dir;
    const std::string address = "127.0.0.1:" + std::to_string(free_port());
    Child victoria({"victoria-metrics", "-storageDataPath=" + dir.path(), "-httpListenAddr=" + address});
    victoria.await_log("starting http server");
    const Cost shipping = hostwalk_cost(fleet.host_list(kPolledHosts),
                                        {"--remote-write", "http://" + address + "/api/v1/write"}, 3, "3s");
    figure("hostwalk v2c with remote write of all names: each round", shipping.later, "s");
    figure("  its peak RSS, beyond that without remote write", shipping.peak_mb - v2c.peak_mb, "MB");
  }
  figure("hostwalk v1: each round", hostwalk_cost(fleet.host_list(kPolledHosts), {"-v1"}, 2, "4s").later,
         "s");
}

}  // namespace hostwalk::bench
