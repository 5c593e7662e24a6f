// Renaming, retiring and silencing beside a running poller, and what its destinations get.
#include <boost/json/parse.hpp>
#include <list>
#include <thread>

#include "tests/support/expect.hpp"
#include "tests/support/http_sink.hpp"
#include "tests/support/programs.hpp"
#include "tests/support/sim_fleet.hpp"
#include "tests/support/sim_server.hpp"

namespace hostwalk::test {
namespace {

class FleetCare : public testing::Test {
 protected:
  /// Each is "NAME key=value ...".
  void list(const Words& hosts) const {
    std::string lines;
    for (const std::string& host : hosts) lines += fmt::format("{} name={}\n", server.address(), host);
    hostwalk.dir.write("hosts", lines);
  }
  Words poll(const std::string& config, const Words& options = {}) const {
    return hostwalk.command(Words{"poll", "--hosts", hostwalk.dir / "hosts", "--config",
                                  hostwalk.dir.write("config", config), "--interval", "1s", "--timeout",
                                  is_down ? "300ms" : "5s", "--retries", "0"} +
                            options);
  }
  std::string notify(const std::string& keys = "") const {
    return fmt::format("[[notify]]\nwebhook = '{}'\n{}\n", sink.url(), keys);
  }

  bool await_rows(const Words& query, std::size_t count) const {
    return eventually([&] { return hostwalk(query).status == 0 && hostwalk.rows(query).size() == count; });
  }
  bool await_posts(std::size_t count) const {
    return eventually([&] { return sink.posts().size() >= count; });
  }
  /// "web1 firing", for each JSON post.
  Words posted() const {
    Words all;
    for (const HttpSink::Post& post : sink.posts()) {
      const Row row = parse_rows("[" + post.body + "]").at(0);
      all.push_back(row.text("host") + " " + row.text("state"));
    }
    return all;
  }
  Words kinds_of_events(const std::string& host) const {
    Words kinds;
    for (const Row& row : hostwalk.rows({"events", "--host", host})) kinds.push_back(row.text("kind"));
    return kinds;
  }

  const std::string always_fires = "[[watch]]\nprocess = 'missing'\nseverity = 'critical'\n";
  std::atomic<bool> is_down = false;
  FleetMib fleet;
  SimServer server{{.find = [this](std::string_view) -> const SimMib* {
    fleet.become(0);
    return is_down ? nullptr : &fleet;
  }}};
  HttpSink sink;
  Hostwalk hostwalk;
};

TEST_F(FleetCare, ARenamedHostKeepsItsHistoryItsCountersAndItsAlert) {
  list({"old"});
  Child poller(poll(always_fires + notify()));
  ASSERT_TRUE(await_posts(1));
  list({"new was=old"});
  poller.signal(SIGHUP);
  poller.await_log("new keeps the history of old");
  poller.await_log("round 4:");
  poller.stop();
  list({"newest was=new"});
  run(poll(always_fires + notify(), {"--once"}));

  EXPECT_EQ(hostwalk.rows({"hosts"}).size(), 1U);
  EXPECT_EQ(hostwalk.rows({"alerts"}).at(0).text("host"), "newest");
  EXPECT_EQ(posted(), Words{"old firing"});
  EXPECT_EQ(kinds_of_events("newest"), (Words{"alert", "renamed", "renamed"}));
  const Rows history = hostwalk.rows({"history", "--host", "newest"});
  EXPECT_GE(history.size(), 4U);
  EXPECT_EQ(std::ranges::count_if(history, [](const Row& row) { return row.is_null("cpu_percent"); }), 1)
      << "only the very first poll";
}

TEST_F(FleetCare, ARenameThatIsToldLateStillJoinsTheHistoriesAndForgetDeletesBoth) {
  for (const char* host : {"old", "new", "new was=old", "new was=old"}) {
    list({host});
    std::this_thread::sleep_for(1s);
    run(poll("", {"--once"}));
  }
  EXPECT_EQ(hostwalk.rows({"hosts"}).size(), 1U);
  EXPECT_EQ(hostwalk.rows({"history", "--host", "new"}).size(), 4U);
  EXPECT_EQ(hostwalk({"db", "forget", "new"}).status, 0);
  EXPECT_TRUE(hostwalk.sql("SELECT id FROM hosts UNION ALL SELECT id FROM blocks").empty());
  EXPECT_EQ(hostwalk({"db", "check"}).status, 0);
}

TEST_F(FleetCare, AHostThatLeavesTheListIsRetiredUntilItReturns) {
  list({"a", "b"});
  Child poller(poll(always_fires + notify("hosts = 'b'")));
  ASSERT_TRUE(await_rows({"alerts"}, 2));
  list({"a"});
  poller.signal(SIGHUP);
  ASSERT_TRUE(await_posts(2));
  EXPECT_EQ(posted(), (Words{"b firing", "b cleared"}));
  EXPECT_CONTAINS(sink.posts()[1].body, "the host is retired");
  EXPECT_EQ(row_with(hostwalk.rows({"hosts"}), "host", "b").text("status"), "retired");
  for (const char* view : {"top", "ps", "overview", "mem", "load", "alerts"}) {
    EXPECT_FALSE(has_row(hostwalk.rows({view}), "host", "b")) << view;
    EXPECT_TRUE(has_row(hostwalk.rows({view}), "host", "a")) << view;
  }
  EXPECT_CONTAINS(hostwalk({"top", "--host", "b"}).err, "b is retired");
  EXPECT_CONTAINS(hostwalk({"check", "--host", "b"}).out, "UNKNOWN - b is retired");
  EXPECT_FALSE(hostwalk.rows({"top", "--host", "b", "--since", "1h"}).empty());

  const Hostwalk other;
  other({"poll", "--once", "--hosts", "-"}, server.address() + " name=b\n");
  EXPECT_EQ(row_with(hostwalk.rows({"hosts", "--db", other.db()}), "host", "b").text("status"), "ok");

  list({"a", "b"});
  poller.signal(SIGHUP);
  ASSERT_TRUE(await_posts(3));
  EXPECT_EQ(kinds_of_events("b"), (Words{"alert", "retired", "clear", "returned", "alert"}));
}

TEST_F(FleetCare, OnlyADaemonWithAListRetiresAtItsStartAndForgetWorksBesideIt) {
  list({"a", "b"});
  run(poll("", {"--once"}));
  list({"a"});
  run(poll("", {"--count", "2"}));
  Child with_another_host(poll("", {server.address()}));
  with_another_host.await_log("round 1:");
  with_another_host.stop();
  EXPECT_TRUE(hostwalk.rows({"hosts", "--status", "retired"}).empty());
  Child poller(poll(""));
  poller.await_log("retired 2 hosts");
  EXPECT_EQ(hostwalk({"db", "forget", "b"}).status, 0);
  EXPECT_FALSE(has_row(hostwalk.rows({"hosts"}), "host", "b"));
  const Outcome again = hostwalk({"db", "forget", "b"});
  EXPECT_EQ(again.status, 2);
  EXPECT_CONTAINS(again.err, "there is no host 'b'");
  poller.await_log("round 2:");
  EXPECT_EQ(poller.stop().status, 0);
  EXPECT_EQ(hostwalk({"db", "check"}).status, 0);
}

TEST_F(FleetCare, ASilenceSurvivesARestartIsShownAndSendsWhatStillFiresWhenItEnds) {
  list({"quiet tags=db", "loud"});
  run(poll(notify(), {"--once"}));
  EXPECT_EQ(
      hostwalk.rows({"silence", "--tag", "db", "--for", "1h", "--reason", "new disks"}).at(0).number("id"),
      1);
  run(poll(always_fires + notify(), {"--once"}));
  run(poll(notify(), {"--once"}));
  Child poller(poll(always_fires + notify()));
  ASSERT_TRUE(await_rows({"alerts"}, 2));
  ASSERT_TRUE(await_posts(3));
  EXPECT_EQ(posted(), (Words{"loud firing", "loud cleared", "loud firing"}));
  EXPECT_EQ(row_with(hostwalk.rows({"alerts"}), "host", "quiet").text("silence_reason"), "new disks");
  EXPECT_TRUE(row_with(hostwalk.rows({"alerts"}), "host", "loud").is_null("silenced_until"));
  EXPECT_EQ(hostwalk.rows({"events", "--host", "quiet"}).back().text("delivery"), "silenced");

  // A second one outlasts the first, and ends by itself.
  EXPECT_EQ(
      hostwalk.rows({"silence", "--host", "qu*", "--alert", "missing*", "--for", "3s"}).at(0).number("id"),
      2);
  EXPECT_EQ(hostwalk({"silence", "--end", "1"}).status, 0);
  ASSERT_TRUE(await_posts(4));
  EXPECT_TRUE(hostwalk.rows({"silence", "--list"}).empty());
  EXPECT_CONTAINS(hostwalk({"silence", "--end", "1"}).err, "there is no silence 1");
  EXPECT_CONTAINS(hostwalk({"silence", "--host", "typo", "--for", "1h"}).err, "It matches no host");
  poller.stop();
  EXPECT_EQ(posted(), (Words{"loud firing", "loud cleared", "loud firing", "quiet firing"}));
}

TEST_F(FleetCare, AnAlertClearsWhereItFiredWhateverTheHostsTagsAreByThen) {
  const std::string destination = notify("tags = 'prod'");
  list({"a tags=prod"});
  run(poll(always_fires + destination, {"--once"}));
  EXPECT_EQ(hostwalk({"silence", "--for", "1h"}).status, 0);
  EXPECT_EQ(hostwalk({"silence", "--end", "1"}).status, 0);
  list({"a tags=spare"});
  run(poll(destination, {"--once"}));
  EXPECT_EQ(posted(), (Words{"a firing", "a cleared"}));
}

TEST_F(FleetCare, ALeftoverWasDoesNotTakeTheHistoryOfAnotherMachineOfThatName) {
  for (const Words& hosts :
       {Words{"web1"}, {"shop1 was=web1"}, {"shop1 was=web1", "web1"}, {"shop1 was=web1"}}) {
    list(hosts);
    run(poll("", {"--once"}));
  }
  EXPECT_EQ(hostwalk.rows({"hosts"}).size(), 2U);
  list({"new was=typo"});
  EXPECT_CONTAINS(run(poll("", {"--once"})).err, "no host of that name is in the history");
}

TEST_F(FleetCare, ADestinationGetsOnlyItsSeveritiesAndTags) {
  list({"a tags=eu", "b"});
  run(poll(
      always_fires + "[[watch]]\nprocess = 'minor'\n" + notify("severities = ['critical']\ntags = ['eu']"),
      {"--once"}));
  EXPECT_EQ(hostwalk.rows({"alerts"}).size(), 4U);
  ASSERT_EQ(posted(), Words{"a firing"});
  EXPECT_EQ(parse_rows("[" + sink.posts()[0].body + "]").at(0).names(),
            (Words{"alert", "detail", "host", "id", "state", "text", "time"}));
}

TEST_F(FleetCare, TwoHundredHostsThatFailTogetherAreOneMessageAlsoAfterACrashInMidGathering) {
  Words hosts;
  for (int i = 0; i < 200; ++i) hosts.push_back(fmt::format("web{}", i));
  list(hosts);
  is_down = true;
  const std::string watch = "[[watch]]\nmetric = 'reachable'\n";
  Child crashing(poll(watch + notify("format = 'slack'\ngather = '1h'")));
  ASSERT_TRUE(await_rows({"alerts"}, 200));
  crashing.stop(SIGKILL);
  EXPECT_TRUE(sink.posts().empty());
  Child poller(poll(watch + notify("format = 'slack'\ngather = '2s'")));
  ASSERT_TRUE(await_posts(1));
  poller.stop();
  ASSERT_EQ(sink.posts().size(), 1U);
  const std::string text(boost::json::parse(sink.posts()[0].body).at("text").as_string());
  EXPECT_CONTAINS(text, "reachable firing (warning) on 200 hosts");
  for (const std::string& host : hosts) EXPECT_CONTAINS(text, host);
}

TEST_F(FleetCare, ARealAlertmanagerShowsAnAlertFireOutlastItsResolveTimeoutAndResolve) {
  const std::string address = "127.0.0.1:" + std::to_string(free_port());
  const std::string settings = hostwalk.dir.write(
      "alertmanager.yml",
      "global: {resolve_timeout: 1s}\nroute: {receiver: none}\nreceivers: [{name: none}]\n");
  const Words command{"prometheus-alertmanager", "--config.file=" + settings,
                      "--storage.path=" + hostwalk.dir / "state", "--web.listen-address=" + address,
                      "--cluster.listen-address="};
  std::optional<Child> alertmanager(std::in_place, command);
  const auto active = [&] { return run({"curl", "-s", "http://" + address + "/api/v2/alerts"}).out; };
  ASSERT_TRUE(eventually([&] { return active().starts_with("[]"); }));
  list({"web1 tags=eu"});
  const std::string destination =
      fmt::format("[[notify]]\nwebhook = 'http://{}'\nformat = 'alertmanager'\n", address);
  run(poll(always_fires + destination, {"--once"}));
  std::this_thread::sleep_for(3s);
  EXPECT_CONTAINS(
      active(), R"("labels":{"alertname":"missing count","host":"web1","severity":"critical","tags":"eu"})");

  // It forgets its alerts when it restarts, and gets them again.
  Child poller(poll(always_fires + destination));
  alertmanager.emplace(command);
  EXPECT_TRUE(eventually([&] { return contains(active(), "missing has 0 processes"); }));
  poll(destination);
  poller.signal(SIGHUP);
  EXPECT_TRUE(eventually([&] { return active().starts_with("[]"); }));
}

TEST_F(FleetCare, NotifyTestNamesEachDestinationAndTheStartOfItsReply) {
  const HttpSink refusing({400}, "no such channel at /in/s3cret-token");
  const std::string config = hostwalk.dir.write(
      "config", notify("format = 'teams'\nseverities = 'critical'") +
                    fmt::format("[[notify]]\nwebhook = '{}/s3cret-token'\n[[notify]]\ncommand = ['true']\n",
                                refusing.url()));
  const Outcome outcome = hostwalk({"notify", "--test", "--config", config, "--format", "json"});
  EXPECT_EQ(outcome.status, 1);
  const Rows rows = parse_rows(outcome.out);
  EXPECT_EQ(rows.at(0).text("status"), "ok");
  EXPECT_CONTAINS(sink.posts().at(0).body, "this is a test");
  EXPECT_CONTAINS(rows.at(1).text("destination"), "([[notify]] 2)");
  EXPECT_EQ(rows.at(1).text("problem"), "HTTP status 400: no such channel at /in/***");
  EXPECT_EQ(rows.at(2).text("status"), "ok");
}

TEST_F(FleetCare, WatchRedrawsWithinTheTerminalAndTellsTheAge) {
  list({"a-host-with-a-name-that-is-far-too-long-for-it"});
  run(poll("", {"--once"}));
  const std::string script = R"(import fcntl, os, pty, signal, struct, sys, termios
pid, terminal = pty.fork()
if pid == 0:
    fcntl.ioctl(1, termios.TIOCSWINSZ, struct.pack('HHHH', 10, 60, 0, 0))
    os.execve(sys.argv[1], sys.argv[1:], {**os.environ, 'NO_COLOR': '1'})
shown = b''
while shown.count(b'\x1b[H') < 3: shown += os.read(terminal, 65536)
os.kill(pid, signal.SIGINT)
sys.stdout.buffer.write(shown.split(b'\x1b[H\x1b[J')[2])
sys.exit(os.waitpid(pid, 0)[1]))";
  const Outcome outcome = run(Words{"python3", "-c", script} + hostwalk.command({"top", "--watch"}));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  const auto lines = split(outcome.out, "\r\n");
  EXPECT_EQ(lines.size(), 10U) << outcome.out;
  for (const std::string_view line : lines) EXPECT_LE(display_width(line), 60U) << line;
  for (const char* part : {"s ago", "…", "more lines", "CPU is not known"})
    EXPECT_CONTAINS(outcome.out, part);
  EXPECT_CONTAINS(hostwalk({"top", "--watch"}).err, "--watch needs a terminal");
}

TEST_F(FleetCare, WrongPasswordsAreSlowedDownAndTheRightOneStillGetsIn) {
  list({"a"});
  run(poll("", {"--once"}));
  const std::string address = "127.0.0.1:" + std::to_string(free_port());
  Child site(
      hostwalk.command({"serve", "--listen", address, "--config",
                        hostwalk.dir.write("serve", "[serve]\npassword = 'right'\ntoken = 'long-token'\n")}));
  site.await_log("serving");
  const auto ask = [&](const Words& options) {
    return Words{"curl", "-s", "-o", "/dev/null", "-w", "%{http_code}", "http://" + address + "/"} + options;
  };
  const std::string jar = hostwalk.dir / "cookies";
  EXPECT_EQ(run(ask({"-u", "me:right", "-c", jar})).out, "200");
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(run(ask({"-u", "me:wrong"})).out, "401");
  for (int guess = 0; guess < 6; ++guess) EXPECT_NE(run(ask({"-u", "me:wrong"})).out, "200");
  EXPECT_GE(std::chrono::steady_clock::now() - start, 1900ms);
  EXPECT_EQ(run(ask({"-u", "me:right"})).out, "200");

  std::list<Child> flood;
  for (int guess = 0; guess < 40; ++guess) flood.emplace_back(ask({"-u", "me:wrong"}));
  EXPECT_TRUE(eventually(
      [&] { return std::ranges::any_of(flood, [](const Child& each) { return each.out() == "429"; }); }));
  EXPECT_EQ(run(ask({"-u", "me:right"})).out, "200");
  EXPECT_EQ(run(ask({"-u", "me:right", "-b", jar})).out, "200");
  EXPECT_EQ(run(ask({"-H", "Authorization: Bearer long-token"})).out, "200");
  EXPECT_EQ(run(ask({"-u", "me:right", "--interface", "127.0.0.2"})).out, "200");
}

}  // namespace
}  // namespace hostwalk::test
