#include <snappy.h>

#include <boost/json/parse.hpp>
#include <cmath>
#include <set>

#include "common/time_text.hpp"
#include "poller/config/shard.hpp"
#include "storage/write/roster.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/http_sink.hpp"
#include "tests/support/sim_fleet.hpp"
#include "tests/support/sim_server.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

using Samples = std::map<UnixTime, double>;

std::string free_address() { return "127.0.0.1:" + std::to_string(free_port()); }

/// What a PromQL range selector gives, by host.
std::map<std::string, Samples> promql(const std::string& server, const std::string& query,
                                      const Words& options = {}) {
  const Outcome outcome = run(Words{"curl", "-sSf", server + "/api/v1/query", "--data-urlencode",
                                    "query=" + query, "-d", fmt::format("time={}", unix_now() + 1)} +
                              options);
  std::map<std::string, Samples> found;
  if (outcome.status != 0) return found;
  const boost::json::value answer = boost::json::parse(outcome.out);
  for (const auto& series : answer.at("data").at("result").as_array()) {
    for (const auto& sample : series.at("values").as_array()) {
      found[series.at("metric").at("host").as_string().c_str()]
           [std::llround(sample.at(0).to_number<double>())] = std::stod(sample.at(1).as_string().c_str());
    }
  }
  return found;
}

/// A run whose shard has no host, so that it only sends what is stored.
Words only_send() {
  return {"poll", "--once", "127.0.0.1:1", "--shard",
          config::Shard("1/2").has("127.0.0.1:1") ? "2/2" : "1/2"};
}

class Prometheus : public testing::Test {
 protected:
  std::string host_list(int hosts) const {
    std::string list;
    for (int host = 0; host < hosts; ++host)
      list += fmt::format("{0} name=h{1} community={1}\n", fleet.address(), host);
    return list;
  }

  FleetMib mib;
  SimServer fleet{{[this](std::string_view community) {
    mib.become(parse_number<std::size_t>(community).value_or(0));
    return &mib;
  }}};
  Store store;
};

TEST_F(Prometheus, ThreeShardsLoseNothingWhileVictoriaMetricsAndAPollerRestart) {
  const std::string address = free_address();
  const std::string key = store.dir / "key.pem";
  const std::string certificate = store.dir / "certificate.pem";
  ASSERT_EQ(run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                 "-keyout", key, "-out", certificate, "-subj", "/CN=test", "-addext",
                 "subjectAltName=IP:127.0.0.1"})
                .status,
            0);
  std::optional<Child> victoria;
  const auto start_victoria = [&] {
    victoria
        .emplace(Words{"victoria-metrics", "-storageDataPath=" + store.dir / "data",
                       "-httpListenAddr=" + address, "-search.disableCache", "-search.latencyOffset=1ms",
                       "-tls", "-tlsKeyFile=" + key, "-tlsCertFile=" + certificate, "-httpAuth.username=ops",
                       "-httpAuth.password=s3cret"})
        .await_log("starting http server");
  };
  const std::string config =
      store.dir.write("config", fmt::format("[remote_write]\nurl = 'https://{}/api/v1/write'\nuser = "
                                            "'ops'\npassword = 's3cret'\nca_file = '{}'\n",
                                            address, certificate));
  std::array<Hostwalk, 3> shards;
  std::array<std::optional<Child>, 3> pollers;
  const auto start_poller = [&](std::size_t shard) {
    pollers.at(shard).emplace(shards.at(shard).command({"poll", "--hosts", "-", "--interval", "2s", "--shard",
                                                        fmt::format("{}/3", shard + 1), "--config", config}),
                              Words{}, host_list(12));
  };

  start_victoria();
  for (std::size_t shard = 0; shard < 3; ++shard) start_poller(shard);
  for (auto& poller : pollers) poller->await_log("round 2:");
  victoria->stop(SIGINT);
  for (auto& poller : pollers) poller->await_log("cannot send to");
  pollers[0]->stop();
  start_poller(0);
  pollers[0]->await_log("round 4:");  // so that every host has four readings, whatever its phase
  start_victoria();
  for (auto& poller : pollers) poller->await_log("works again");
  for (auto& poller : pollers) EXPECT_LACKS(poller->stop().err, "s3cret");
  // A poller that is stopped leaves what it cannot send soon to the next run.
  for (const Hostwalk& shard : shards) EXPECT_EQ(shard(only_send() + Words{"--config", config}).status, 0);

  Rows rows = shards[0].rows(
      {"history", "--host", "*", "--name", "service-6", "--db", shards[1].db(), "--db", shards[2].db()});
  // A series has one sample for a second: the first poll's.
  std::set<Words> seen;
  std::erase_if(rows,
                [&](const Row& row) { return !seen.insert({row.text("host"), row.text("time")}).second; });
  for (const auto& [metric, field, factor] : {std::tuple("cpu_percent", "cpu_percent", 1),
                                              {"memory_bytes", "mem_kib", 1024},
                                              {"count", "count", 1}}) {
    std::map<std::string, Samples> expected;
    for (const Row& row : rows) {
      if (!row.is_null(field))
        expected[row.text("host")].emplace(parse_time(row.text("time"), 0, ""), row.number(field) * factor);
    }
    EXPECT_EQ(expected.size(), 12U);
    EXPECT_GE(expected.at("h0").size(), 4U);
    const auto ask = [&, name = metric] {
      return promql("https://" + address, fmt::format("hostwalk_process_{}{{name=\"service-6\"}}[10m]", name),
                    {"--cacert", certificate, "-u", "ops:s3cret"});
    };
    eventually([&] { return ask() == expected; });
    EXPECT_EQ(ask(), expected) << metric;
  }
  std::size_t hosts = 0;
  for (const Hostwalk& shard : shards) hosts += shard.rows({"hosts"}).size();
  EXPECT_EQ(hosts, 12U);
}

TEST_F(Prometheus, AcceptsBothTheScrapeAndRemoteWrite) {
  const std::string address = free_address();
  const std::string listen = free_address();
  const std::string config =
      store.dir.write("prometheus.yml", fmt::format("scrape_configs: [{{job_name: scrape, scrape_interval: "
                                                    "1s, static_configs: [{{targets: ['{}']}}]}}]",
                                                    listen));
  Child prometheus({"prometheus", "--config.file=" + config, "--storage.tsdb.path=" + store.dir / "data",
                    "--web.listen-address=" + address, "--web.enable-remote-write-receiver"});
  prometheus.await_log("ready to receive");
  Child poller(store.command({"poll", "--hosts", "-", "--interval", "2s", "--listen", listen,
                              "--remote-write", "http://" + address + "/api/v1/write"}),
               {}, host_list(2));
  for (const char* job : {"scrape", ""}) {
    std::map<std::string, Samples> found;
    ASSERT_TRUE(eventually(
        [&] {
          return (found = promql(
                      "http://" + address,
                      fmt::format(R"(hostwalk_process_cpu_percent{{name="service-6",job="{}"}}[1m])", job)))
                     .size() == 2;
        },
        60s))
        << poller.err();
    EXPECT_NEAR(found.at("h1").rbegin()->second, 8, 1.5);
  }
  const std::string metrics = run({"curl", "-sSf", "http://" + listen + "/metrics"}).out;
  for (const char* own : {"rounds_total", "timeouts_total 0", "lateness_seconds", "queued_polls"})
    EXPECT_CONTAINS(metrics, fmt::format("\nhostwalk_poller_{}", own));
  const Outcome lint = run({"promtool", "check", "metrics"}, {}, metrics);
  EXPECT_EQ(lint.status, 0) << lint.err;
  EXPECT_LACKS(poller.stop().err, "refuses");
}

TEST_F(Prometheus, RemoteWriteRetriesOnlyWhatItShouldAndMarksWhatEndedAcrossARestart) {
  const HttpSink receiver({500, 429, 204, 400});
  const UnixTime start = floor_to(unix_now(), 3600) - 60;
  const auto ship = [&](const PollRecord& poll) {
    store.write({poll});
    store.close();
    return store(only_send() + Words{"--remote-write", receiver.url()});
  };
  const auto message = [&](std::size_t post) {
    std::string plain;
    const std::string body = receiver.posts().at(post).body;
    EXPECT_TRUE(snappy::Uncompress(body.data(), body.size(), &plain));
    return plain;
  };
  const std::string stale("\x02\x00\x00\x00\x00\x00\xF0\x7F", 8);

  EXPECT_EQ(ship(poll_of("web1", start, 6000, {{"stays", 0, 1, 1}, {"ends", 0, 1, 1}})).status, 0);
  ASSERT_EQ(receiver.posts().size(), 3U);
  EXPECT_EQ(message(0), message(2));
  EXPECT_EQ(occurrences(message(2), stale), 0U);
  for (const char* header : {"Content-Encoding: snappy", "Content-Type: application/x-protobuf",
                             "X-Prometheus-Remote-Write-Version: 0.1.0", "User-Agent: hostwalk/"}) {
    EXPECT_CONTAINS(receiver.posts()[0].head, header);
  }
  EXPECT_CONTAINS(ship(poll_of("web1", start + 60, 6000, {{"stays", 0, 1, 1}})).err,
                  "refuses with HTTP status 400");
  ASSERT_EQ(receiver.posts().size(), 4U);
  EXPECT_EQ(occurrences(message(3), stale), 3U);
  EXPECT_EQ(occurrences(message(3), "ends"), 3U);

  EXPECT_CONTAINS(ship(poll_of("web1", start + 30, 6000, {{"stays", 0, 1, 1}})).err,
                  "the clock stepped back");
  EXPECT_EQ(receiver.posts().size(), 4U);

  store.writer().change([](storage::Connection& db) { storage::Roster(db, unix_now()).retire_all_but({}); });
  ship(poll_of("other", start, {}, {}));
  ASSERT_EQ(receiver.posts().size(), 6U);
  EXPECT_EQ(occurrences(message(5), stale), occurrences(message(5), "web1"))
      << "all of a retired host's series end";
  EXPECT_EQ(occurrences(message(5), "stays"), 3U);
  EXPECT_CONTAINS(message(5), "hostwalk_host_up");
  ship(poll_of("other", start + 60, {}, {}));
  EXPECT_EQ(receiver.posts().size(), 7U) << "and only once";
}

}  // namespace
}  // namespace hostwalk::test
