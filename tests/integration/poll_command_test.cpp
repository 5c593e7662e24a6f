#include <filesystem>
#include <set>
#include <thread>

#include "tests/support/expect.hpp"
#include "tests/support/programs.hpp"
#include "tests/support/sim_fleet.hpp"
#include "tests/support/sim_server.hpp"

namespace hostwalk::test {
namespace {

/// Simulated hosts on loopback: the community is a host's number, and any other is dead.
class PollCommand : public testing::Test {
 protected:
  SimServer::Options fleet_options() {
    return {[this](std::string_view community) -> const SimMib* {
      const auto number = parse_number<std::size_t>(community);
      if (number) mib.become(*number);
      return number ? &mib : nullptr;
    }};
  }
  std::string line(const std::string& name, const std::string& community) {
    return fmt::format("{} name={} community={}\n", server->address(), name, community);
  }
  std::size_t polls_of(const std::string& host) { return hostwalk.rows({"history", "--host", host}).size(); }

  FleetMib mib;
  std::optional<SimServer> server{fleet_options()};
  Hostwalk hostwalk;
};

TEST_F(PollCommand, ManyHostsOverV1AndV2cGiveTheirKnownPercentages) {
  std::string list;
  for (int host = 0; host < 12; ++host)
    list += fmt::format("{} name=h{} community={} version={}\n", server->address(), host, host,
                        host % 6 == 0 ? "1" : "2c");
  const Outcome outcome = hostwalk({"poll", "--hosts", "-", "--count", "2", "--interval", "4s"}, list);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "");
  EXPECT_CONTAINS(outcome.err, "round 2: 12 polls: 12 ok");
  const Rows rows = hostwalk.rows({"top", "--name", FleetMib::process_name(6)});
  ASSERT_EQ(rows.size(), 12U);
  for (const Row& row : rows) {
    EXPECT_NEAR(row.number("cpu_percent"),
                static_cast<double>(FleetMib::cpu_percent(std::stoul(row.text("host").substr(1)), 6)), 2);
    EXPECT_EQ(row.number("count"), 2);
  }
}

TEST_F(PollCommand, DeadHostsDelayNoOtherAndLeaveGaps) {
  std::string list;
  for (int host = 0; host < 300; ++host) list += line("dead" + std::to_string(host), "none");
  Child poller(
      hostwalk.command({"poll", "--hosts", "-", "--count", "3", "--interval", "1s", "--timeout", "100s"}), {},
      list + line("live", "1"));
  poller.await_log("polling 301 hosts");
  // All of its polls are stored while the first request to each of the others is still unanswered.
  EXPECT_TRUE(eventually([&] { return polls_of("live") == 3; }));
  EXPECT_EQ(hostwalk.rows({"hosts"}).size(), 1U);
  poller.stop();

  const Outcome outcome = hostwalk({"poll", "--hosts", "-", "--once", "--timeout", "200ms", "--retries", "0"},
                                   line("live", "none"));
  EXPECT_EQ(outcome.status, 1);
  const Row gap = hostwalk.rows({"history", "--host", "live"}).back();
  EXPECT_TRUE(gap.is_null("cpu_percent") && gap.is_null("mem_kib") && gap.is_null("count"));
  const Row host = hostwalk.rows({"hosts"}).at(0);
  EXPECT_EQ(host.text("status"), "down");
  EXPECT_CONTAINS(host.text("error"), "community");
  EXPECT_TRUE(hostwalk.rows({"mem"}).at(0).is_null("used_kib"));
}

TEST_F(PollCommand, ASilentHostNamesItsSettingsAsTheyWereGiven) {
  const std::string config = hostwalk.dir.write(
      "config", "[poll]\ntimeout = '100ms'\nretries = 0\n[auth.old]\nversion = 1\ncommunity = 's3cret'\n");
  const auto error_of = [&](const std::string& keys, const Words& options, const Words& environment = {}) {
    run(hostwalk.command(Words{"poll", "--once", "--config", config, "--hosts", "-"} + options), environment,
        server->address() + " name=silent " + keys);
    std::string error = hostwalk.rows({"hosts"}).at(0).text("error");
    EXPECT_LACKS(error, "s3cret");
    return error;
  };
  EXPECT_CONTAINS(
      error_of("auth=old", {}),
      "check community in [auth.old], and version in [auth.old]. For a slow host, raise timeout in [poll]");
  EXPECT_CONTAINS(error_of("auth=old community=s3cret", {}),
                  "check community= on the host's line, and version in");
  EXPECT_CONTAINS(error_of("", {"-c", "s3cret", "-v", "1", "--timeout", "50ms"}),
                  "check -c, and -v. For a slow host, raise --timeout");
  EXPECT_CONTAINS(error_of("", {}, {"HOSTWALK_COMMUNITY=s3cret"}), "check $HOSTWALK_COMMUNITY, and");
  EXPECT_CONTAINS(error_of("", {}), "check -c or community= on the host's line (not set)");
}

TEST_F(PollCommand, APollerThatIsStoppedInMidPollBlamesNoHostAndKeepsItsFigures) {
  // Several hosts start together, so the stop finds them at different points of their polls.
  std::atomic<int> requests_until_stop = -1;
  std::atomic<int> pid = 0;
  SimServer::Options options = fleet_options();
  options.find = [&, find = options.find](std::string_view community) {
    if (--requests_until_stop == 0) kill(pid, SIGSTOP);
    return find(community);
  };
  server.emplace(options);
  std::string list;
  for (int host = 0; host < 20; ++host) list += line("h" + std::to_string(host), "19");
  Child poller(hostwalk.command({"poll", "--hosts", "-", "--count", "9", "--interval", "1s", "--timeout",
                                 "2s", "--retries", "0"}),
               {}, list);
  pid = poller.pid();
  // First while the uptimes are on their way, and then in the walks.
  for (const auto& [round, requests] : {std::pair(2, 10), {5, 90}}) {
    poller.await_log(fmt::format("round {}:", round));
    requests_until_stop = requests;
    EXPECT_TRUE(eventually([&] { return requests_until_stop <= 0; }));
    std::this_thread::sleep_for(3s);
    poller.signal(SIGCONT);
  }
  const Outcome outcome = poller.wait();
  server.reset();
  EXPECT_EQ(occurrences(outcome.err, "20 polls: 20 ok"), 9U) << outcome.err;
  EXPECT_GE(occurrences(outcome.err, "the poller was paused for"), 2U);
  EXPECT_TRUE(hostwalk.rows({"events"}).empty());
  for (const Row& host : hostwalk.rows({"hosts"})) EXPECT_NEAR(host.number("uptime_seconds"), 86'400, 600);
  const Rows rows = hostwalk.rows({"top", "--since", "1h", "--name", FleetMib::process_name(0)});
  ASSERT_EQ(rows.size(), 20U);
  for (const Row& row : rows) {
    EXPECT_NEAR(row.number("cpu_percent"), 20, 2) << row.text("host");
    // A pause that got into one interval would make it about 80%.
    for (const Row& poll :
         hostwalk.rows({"history", "--host", row.text("host"), "--name", FleetMib::process_name(0)}))
      EXPECT_TRUE(poll.is_null("cpu_percent") || poll.number("cpu_percent") < 50)
          << poll.number("cpu_percent");
  }
}

TEST_F(PollCommand, TheDaemonStopsCleanlyOnEitherSignal) {
  for (const int signal : {SIGINT, SIGTERM}) {
    const std::string name = "h" + std::to_string(signal);
    Child poller(hostwalk.command({"poll", "--hosts", "-", "--interval", "500ms"}), {}, line(name, "1"));
    poller.await_log("round 3:");
    const Outcome outcome = poller.stop(signal);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_GE(polls_of(name), 2U);
    EXPECT_EQ(std::filesystem::file_size(hostwalk.db() + "-wal"), 0U);
  }
}

TEST_F(PollCommand, EveryRoundHasItsLineEvenIfAPollOutlastsIt) {
  Child poller(hostwalk.command(
                   {"poll", "--hosts", "-", "--interval", "100ms", "--timeout", "350ms", "--retries", "0"}),
               {}, line("dead", "none"));
  poller.await_log("info: round ", 9);
  const std::string log = poller.stop().err;
  // A poll belongs to the round in which it was due.
  EXPECT_CONTAINS(log, "round 1: 1 poll: 1 down");
  EXPECT_CONTAINS(log, ": 0 polls: no host was both due and done with its last poll");
  std::size_t position = 0;
  for (int round = 1; round <= 9; ++round) {
    position = log.find(fmt::format("round {}:", round), position);
    ASSERT_NE(position, std::string::npos) << "round " << round << " in\n" << log;
  }
}

TEST_F(PollCommand, SighupReloadsAndABrokenListChangesNothing) {
  const std::string list = hostwalk.dir.write("hosts", line("stays", "1") + line("goes", "2"));
  Child poller(hostwalk.command({"poll", "--hosts", list, "--interval", "500ms"}));
  poller.await_log("round 2:");
  hostwalk.dir.write("hosts", line("stays", "1") + "127.0.0.1 comunity=x\n");
  poller.signal(SIGHUP);
  poller.await_log("not reloaded, and polling goes on as before: " + list + ":2: unknown key 'comunity'");
  const std::size_t before = polls_of("goes");
  EXPECT_TRUE(eventually([&] { return polls_of("goes") > before + 1; }));

  hostwalk.dir.write("hosts", line("stays", "1") + line("comes", "3"));
  poller.signal(SIGHUP);
  EXPECT_TRUE(eventually([&] { return polls_of("comes") >= 2; }));
  const std::size_t final_count = polls_of("goes");
  EXPECT_TRUE(eventually([&] { return polls_of("comes") >= 4; }));
  EXPECT_EQ(polls_of("goes"), final_count);
  EXPECT_EQ(poller.stop().status, 0);
  const Rows stays = hostwalk.rows({"history", "--host", "stays"});
  EXPECT_EQ(std::ranges::count_if(stays, [](const Row& row) { return row.is_null("cpu_percent"); }), 1);
}

TEST_F(PollCommand, GarbledForeignAndDuplicateRepliesFromAnotherAddressChangeNothing) {
  SimServer::Options options = fleet_options();
  options.noisy = true;
  server.emplace(options);
  EXPECT_EQ(hostwalk({"poll", "--hosts", "-", "--count", "2", "--interval", "3s"}, line("noisy", "5")).status,
            0);
  EXPECT_EQ(hostwalk.rows({"hosts"}).at(0).number("processes"), FleetMib::kProcesses);
  EXPECT_NEAR(hostwalk.top(FleetMib::process_name(0)).number("cpu_percent"), 6, 1);
}

TEST_F(PollCommand, AReplyWithAnEmptyCommunityCountsAndOneWithAnotherIsReported) {
  SimServer::Options options = fleet_options();
  options.reply_community = "";
  server.emplace(options);
  EXPECT_EQ(hostwalk({"poll", "--hosts", "-", "--once"}, line("odd", "5")).status, 0);
  EXPECT_EQ(hostwalk.rows({"hosts"}).at(0).number("processes"), FleetMib::kProcesses);

  options.reply_community = "s3cret";
  server.emplace(options);
  hostwalk({"poll", "--hosts", "-", "--once", "--timeout", "1s", "--retries", "0"}, line("odd", "5"));
  const std::string error = hostwalk.rows({"hosts"}).at(0).text("error");
  EXPECT_CONTAINS(error, "the reply that came has another community");
  EXPECT_LACKS(error, "s3cret");
}

TEST_F(PollCommand, ALateReplyAnswersItsRetry) {
  SimServer::Options options = fleet_options();
  options.delay = 150ms;
  server.emplace(options);
  EXPECT_EQ(
      hostwalk({"poll", "--hosts", "-", "--once", "--timeout", "100ms", "--retries", "8"}, line("slow", "5"))
          .status,
      0);
  EXPECT_EQ(hostwalk.rows({"hosts"}).at(0).number("processes"), FleetMib::kProcesses);
}

TEST_F(PollCommand, HostsAreReachedByNameAndOverIpv6) {
  EXPECT_EQ(hostwalk({"poll", "--once", "-c", "1", "localhost:" + std::to_string(server->port())}).status, 0);
  SimServer::Options options = fleet_options();
  options.ipv6 = true;
  try {
    server.emplace(options);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  EXPECT_EQ(hostwalk({"poll", "--once", "-c", "1", server->address()}).status, 0);
  EXPECT_EQ(hostwalk.rows({"hosts", "--host", server->address()}).at(0).text("status"), "ok");
}

TEST_F(PollCommand, RequestIdsFollowNoPattern) {
  for (int run = 0; run < 2; ++run)
    hostwalk({"poll", "--once", "-c", "1", "--retries", "0", server->address()});
  const std::vector<long> ids = server->request_ids();
  std::set<long> steps;
  for (std::size_t i = 1; i < ids.size(); ++i) steps.insert(ids[i] - ids[i - 1]);
  EXPECT_GT(ids.size(), 20U);
  EXPECT_EQ(steps.size(), ids.size() - 1);
}

TEST_F(PollCommand, TheCommunityReachesNoOutputNoFileAndNoProcessList) {
  const std::string secret = "9876543210123";
  Child poller(hostwalk.command({"poll", server->address(), "-c", secret, "--interval", "500ms", "--debug"}));
  poller.await_log("round 2:");
  EXPECT_LACKS(file_text(fmt::format("/proc/{}/cmdline", poller.pid())), secret);
  EXPECT_LACKS(poller.stop().err, secret);
  EXPECT_EQ(hostwalk.rows({"hosts"}).at(0).text("status"), "ok");
  EXPECT_LACKS(file_text(hostwalk.db()), secret);
}

}  // namespace
}  // namespace hostwalk::test
