#include <arpa/inet.h>
#include <gtest/gtest.h>

#include "common/file.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/sim_server.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

class Serve : public testing::Test {
 protected:
  Serve() {
    store.write({poll_of("web1", unix_now(), 6000,
                         {{"a\"b\\c\nd", 3000, 10, 1},
                          {"second", 600, 1, 2},
                          {"third", 60, 1, 3},
                          {"fourth", {}, {}, 4}}),
                 failed_poll("db1", unix_now()),
                 poll_of("retired", unix_now() - 86'400, 6000, {{"old", 1, 1, 1}})});
  }
  void start(const std::string& config) {
    server
        .emplace(store.command({"serve", "--listen", address, "--config", store.dir.write("config", config)}))
        .await_log("serving");
  }
  std::string get(const std::string& path, const Words& options = {}) const {
    return run(Words{"curl", "-sS", "-w", "%{http_code}", "http://" + address + path} + options).out;
  }

  Store store;
  std::string address = "127.0.0.1:" + std::to_string(free_port());
  std::optional<Child> server;
};

TEST_F(Serve, MetricsKeepNamesAsTextLeaveOutTheUnknownAndCanBeBounded) {
  start("");
  const std::string all = get("/metrics", {"-w", ""});
  EXPECT_EQ(run({"promtool", "check", "metrics"}, {}, all).status, 0);
  EXPECT_CONTAINS(all, "hostwalk_process_cpu_percent{host=\"web1\",name=\"a\\\"b\\\\c\\nd\"} 50\n");
  EXPECT_EQ(occurrences(all, "fourth"), 1U);
  EXPECT_CONTAINS(all, "hostwalk_host_up{host=\"db1\"} 0\n");
  EXPECT_EQ(occurrences(all, "\"db1\""), 3U);
  EXPECT_EQ(occurrences(all, "\"retired\""), 1U);
  EXPECT_EQ(server->stop().status, 0);

  start("[metrics]\nmax_names = 2");
  const std::string bounded = get("/metrics");
  EXPECT_EQ(occurrences(bounded, "hostwalk_process_count{"), 3U);
  EXPECT_CONTAINS(bounded, "hostwalk_process_count{host=\"web1\",name=\"(rest)\"} 7\n");
}

TEST_F(Serve, AnswersOnlyItsOwnNamesAndThoseWithTheToken) {
  start("[serve]\ntoken = 't0ken'\npassword = 'pass:word'\nhost_names = ['monitor.example.net']");
  EXPECT_EQ(get("/healthz"), "ok\n200");
  EXPECT_EQ(get("/healthz", {"-H", "Host: Monitor.example.net:443"}), "ok\n200");
  EXPECT_TRUE(get("/healthz", {"-H", "Host: other.example.net"}).ends_with("403"));
  EXPECT_TRUE(get("/metrics").ends_with("401"));
  EXPECT_TRUE(get("/metrics", {"-H", "Authorization: Bearer t0ke"}).ends_with("401"));
  EXPECT_TRUE(get("/metrics", {"-H", "Authorization: Bearer t0ken"}).ends_with("200"));
  // Few enough wrong passwords not to be throttled.
  for (const auto& [path, wrong] :
       {std::pair{"/", "pass:word"}, {"/main.js", "me:"}, {"/api/v1/hosts", "me:pass:words"}}) {
    EXPECT_TRUE(get(path).ends_with("401"));
    EXPECT_TRUE(get(path, {"-u", wrong}).ends_with("401"));
    for (const char* right : {"me:pass:word", ":t0ken"})
      EXPECT_TRUE(get(path, {"-u", right}).ends_with("200"));
  }
  // "m:t0ken" in base64, with and without its padding; and what is not base64.
  for (const std::string encoded : {"bTp0MGtlbg==", "bTp0MGtlbg", "", "=", "b", "bTp0*Gtlbg=="}) {
    EXPECT_EQ(get("/", {"-H", "Authorization: Basic " + encoded}).ends_with("200"),
              encoded.starts_with("bTp0M"))
        << encoded;
  }
  for (const char* host : {"Host: 192.0.2.1", "Host: 127.example.net", "Host:"})
    EXPECT_TRUE(get("/healthz", {"-H", host}).ends_with("403")) << host;
  EXPECT_TRUE(get("/healthz", {"-X", "POST"}).ends_with("405"));
  EXPECT_TRUE(get("/healthz", {"-H", "Long: " + std::string(9000, 'x')}).ends_with("400"));
  EXPECT_CONTAINS(get("/healthz", {"-I"}), "Content-Security-Policy");

  const Outcome refused = store({"serve", "--listen", "192.0.2.1:9161"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_CONTAINS(refused.err, "set token");
}

TEST_F(Serve, TheApiAnswersAsTheCommandsDo) {
  start("");
  for (const auto& [path, words] : std::vector<std::pair<std::string, Words>>{
           {"top?by=mem&limit=2&fleet", {"top", "--by", "mem", "--limit", "2", "--fleet"}},
           {"history?host=web1&host=db1&name=a%22b*&since=2020-01-01+03:00",
            {"history", "--host", "web1", "--host", "db1", "--name", "a\"b*", "--since", "2020-01-01 03:00"}},
           {"mem?buffers-used=true", {"mem", "--buffers-used"}},
           {"hosts", {"hosts"}},
           {"events", {"events"}}}) {
    const std::string expected = store(words + Words{"--format", "json"}).out;
    EXPECT_FALSE(parse_rows(expected).empty()) << path;
    EXPECT_EQ(get("/api/v1/" + path), expected + "200");
  }
  EXPECT_EQ(get("/api/v1/top?format=csv"), store({"top", "--format", "csv"}).out + "200");

  const std::string head = get("/api/v1/top?host=%0d%0aEvil:+1", {"-i"});
  EXPECT_CONTAINS(head, "Hostwalk-Notes: No%20host%20matches");
  EXPECT_LACKS(head, "\nEvil");
  EXPECT_CONTAINS(head, "Content-Type: application/json");
}

TEST_F(Serve, ABadParameterIsA400ThatNamesIt) {
  start("");
  for (const auto& [path, named] : std::map<std::string, std::string>{{"top?since=soon", "since"},
                                                                      {"top?limit=-1", "limit"},
                                                                      {"top?by=%ff", "by"},
                                                                      {"top?db=/etc/passwd", "'db'"},
                                                                      {"top?at=1h&at=2h", "at"},
                                                                      {"top?format=xml", "format"},
                                                                      {"history", "host"},
                                                                      {"mem?pools=2", "pools"},
                                                                      {"history?host=a&step=0", "step"},
                                                                      {"hosts?%=1", "'%'"}}) {
    const std::string answer = get("/api/v1/" + path);
    ASSERT_TRUE(answer.ends_with("400")) << path;
    EXPECT_CONTAINS(parse_rows("[" + answer.substr(0, answer.size() - 3) + "]").at(0).text("error"), named);
  }
  for (const char* path : {"/api/v1/poll", "/../etc/passwd", "/api/v1/top/"})
    EXPECT_TRUE(get(path, {"--path-as-is"}).ends_with("404")) << path;
}

TEST_F(Serve, AnAnswerHasALimitedNumberOfPoints) {
  store.write({poll_of("retired", unix_now() - 3L * 86'400, 6000, {{"old", 1, 1, 1}})});
  store.write({poll_of("retired", unix_now(), 6000, {{"old", 1, 1, 1}})});
  start("");
  EXPECT_TRUE(get("/api/v1/history?host=retired&since=4d&step=1h").ends_with("200"));
  const std::string refused = get("/api/v1/history?host=retired&since=4d&step=1s");
  EXPECT_TRUE(refused.ends_with("400"));
  EXPECT_CONTAINS(refused, "over 200000 points");
}

TEST_F(Serve, APollerThatFallsBehindSaysSoEverywhere) {
  const SimServer dead({.find = [](std::string_view) { return nullptr; }});
  std::string hosts;
  for (int host = 0; host < 9000; ++host) hosts += fmt::format("{} name=h{}\n", dead.address(), host);
  const std::string own = fmt::format("127.0.0.1:{}", free_port());
  store.close();
  Child poller(store.command({"poll", "--hosts", "-", "--interval", "1s", "--timeout", "3s", "--retries", "0",
                              "--listen", own}),
               {}, hosts);
  poller.await_log("The poller is falling behind: polls start ");
  start("");
  EXPECT_TRUE(eventually([&] { return get("/healthz").ends_with("with --shard.\n503"); }));
  EXPECT_TRUE(eventually(
      [&] { return contains(get("/api/v1/clock", {"-i"}), "Hostwalk-Notes: The%20poller%20is%20falling"); }));
  EXPECT_TRUE(eventually([&] { return contains(store({"top"}).err, "falling behind"); }));
  poller.await_log(" started late, by up to ");
  const std::string metrics = run({"curl", "-sSf", "http://" + own + "/metrics/poller"}).out;
  EXPECT_CONTAINS(metrics, "\nhostwalk_poller_late_polls_total ");
  EXPECT_FALSE(contains(metrics, "hostwalk_poller_late_polls_total 0\n") || contains(metrics, "host="));
  poller.stop();
  EXPECT_TRUE(eventually([&] { return get("/healthz") == "ok\n200"; }));
}

TEST_F(Serve, ALongAnswerComesWholeAndAsTheCommandGivesIt) {
  const UnixTime now = unix_now();
  store.write({poll_of("web1", now - 40'000, 6000, {{"old", 1, 1, 1}})});
  start("");
  const std::string command = store({"history", "--host", "web1", "--since", at(now - 40'000), "--until",
                                     at(now), "--step", "1s", "--format", "json"})
                                  .out;
  EXPECT_GT(command.size(), 2'000'000U);
  EXPECT_TRUE(get(fmt::format("/api/v1/history?host=web1&since={}&until={}&step=1s", at(now - 40'000),
                              at(now))) == command + "200");
}

TEST_F(Serve, NeedsNoneOfThePollersSecrets) {
  start("[auth.prod]\ncommunity_file = 'not-here'\n[[notify]]\nwebhook_env = 'NOT_SET'");
  EXPECT_EQ(get("/healthz"), "ok\n200");
}

TEST_F(Serve, SilentClientsLockNobodyOut) {
  start("");
  sockaddr_in peer{AF_INET,
                   htons(*parse_number<std::uint16_t>(address.substr(address.find(':') + 1))),
                   {htonl(INADDR_LOOPBACK)}};
  std::vector<Descriptor> silent;
  for (int i = 0; i < 100; ++i) {
    const int client = silent.emplace_back(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)).get();
    ASSERT_EQ(connect(client, reinterpret_cast<sockaddr*>(&peer), sizeof peer), 0);
  }
  EXPECT_CONTAINS(get("/"), "<title>hostwalk</title>");
  EXPECT_EQ(server->stop().status, 0);
}

}  // namespace
}  // namespace hostwalk::test
