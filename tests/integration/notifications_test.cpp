#include <regex>

#include "tests/support/expect.hpp"
#include "tests/support/http_sink.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::test {
namespace {

/// A real process that is watched through real snmpd and the subagent.
class Notifications : public testing::Test {
 protected:
  std::unique_ptr<Child> started() const {
    auto child = std::make_unique<Child>(Words{test_program("workload"), "busy", name, "5"});
    child->await_log("ready");
    return child;
  }
  void start_process() {
    process.reset();
    process = started();
  }
  Words poll(const Words& options) const {
    return hostwalk.command(Words{"poll", snmpd.address(), "--config", hostwalk.dir / "config"} + options);
  }
  static void await_more_rounds(Child& poller) {
    poller.await_log("round ", occurrences(poller.err(), "round ") + 3);
  }

  const std::string name = "w" + std::to_string(getpid());
  std::unique_ptr<Child> process = started();
  Snmpd snmpd{Snmpd::kOpenAccess + ("proc " + name)};
  Subagent agent{snmpd};
  Hostwalk hostwalk;
};

TEST_F(Notifications, KillingAWatchedProcessGivesOneAndRestartingItOneMore) {
  const std::string receiver = "127.0.0.1:" + std::to_string(free_port());
  const std::string access = hostwalk.dir.write("snmptrapd.conf", "authCommunity log public\n");
  Child snmptrapd({"snmptrapd", "-f", "-C", "-c", access, "-n", "-On", "-Le", "-X", "udp:" + receiver});
  snmptrapd.await_log("NET-SNMP version");
  const HttpSink webhook({503, 401});
  const std::string mail = hostwalk.dir / "mail";
  hostwalk.dir.write("config", fmt::format(R"([[notify]]
snmp = "{}"
[[notify]]
webhook = "{}"
bearer_token = "t0ken"
[[notify]]
command = ["sh", "-c", 'echo "$HOSTWALK_STATE $HOSTWALK_ALERT: $HOSTWALK_TEXT$HOSTWALK_COMMUNITY" >>"$0"', "{}"]
)",
                                           receiver, webhook.url(), mail));

  std::optional<Child> poller;
  const auto restart_poller = [&] {
    if (poller) poller->stop();
    poller.emplace(poll({"--interval", "500ms"}), Words{"HOSTWALK_COMMUNITY=public"});
    await_more_rounds(*poller);
  };
  restart_poller();
  process.reset();
  snmptrapd.await_log(kHw + ".0.1");
  EXPECT_TRUE(eventually([&] { return webhook.posts().size() == 3; }));
  restart_poller();
  start_process();
  snmptrapd.await_log(kHw + ".0.2");
  await_more_rounds(*poller);
  EXPECT_EQ(poller->stop().status, 0);

  const std::string log = snmptrapd.stop().err;
  EXPECT_EQ(occurrences(log, "OID: ." + kHw + ".0.1"), 1U) << log;
  EXPECT_EQ(occurrences(log, "OID: ." + kHw + ".0.2"), 1U) << log;
  EXPECT_CONTAINS(log, fmt::format("{}.10.2.0 = STRING: \"proc {}\"", kHw, name));
  // The host is this machine, which other tests may keep busy enough for the alert to say so.
  EXPECT_EQ(
      std::regex_replace(file_text(mail), std::regex("; why: .*"), ""),
      fmt::format("firing proc {0}: {0} has 0 processes (range 1:)\ncleared proc {0}: {0} has 1 process\n",
                  name));
  const auto posts = webhook.posts();
  ASSERT_EQ(posts.size(), 4U);  // the first twice in vain
  EXPECT_EQ(posts[0].body, posts[2].body);
  EXPECT_CONTAINS(posts[2].head, "Authorization: Bearer t0ken");
  const Rows alerts = parse_rows("[" + posts[2].body + "," + posts[3].body + "]");
  EXPECT_EQ(alerts[0].text("state"), "firing");
  EXPECT_EQ(alerts[1].text("state"), "cleared");
  EXPECT_EQ(hostwalk.rows({"events"}).size(), 2U);
}

TEST_F(Notifications, ARunFromCronDeliversOverSnmpV3BeforeItEnds) {
  const std::string receiver = "127.0.0.1:" + std::to_string(free_port());
  const std::string access = hostwalk.dir.write(
      "snmptrapd.conf", "createUser ops SHA auth-secret AES priv-secret\nauthUser log ops priv\n");
  Child snmptrapd({"snmptrapd", "-f", "-C", "-c", access, "-n", "-On", "-Le", "-X", "udp:" + receiver});
  snmptrapd.await_log("NET-SNMP version");
  hostwalk.dir.write("config", fmt::format("[auth.nms]\nuser = 'ops'\nauth_protocol = 'SHA'\nauth_password = "
                                           "'auth-secret'\npriv_protocol = 'AES'\n"
                                           "priv_password = 'priv-secret'\n[[watch]]\nprocess = "
                                           "'absent'\n[[notify]]\nsnmp = '{}'\nauth = 'nms'\n",
                                           receiver));
  for (int twice = 0; twice < 2; ++twice) EXPECT_EQ(run(poll({"--once"})).status, 0);
  EXPECT_EQ(occurrences(snmptrapd.stop().err, "absent has 0 processes"), 1U);
}

TEST_F(Notifications, ACommandThatHangsDelaysNoPollAndItsAlertIsSentByTheNextRun) {
  const std::string script = hostwalk.dir.write("script", "echo started; exec sleep 100\n");
  hostwalk.dir.write(
      "config", fmt::format("[[watch]]\nprocess = 'absent'\n[[notify]]\ncommand = ['sh', '{}']\n", script));
  Child poller(poll({"--interval", "500ms"}));
  poller.await_log("started");
  await_more_rounds(poller);
  EXPECT_CONTAINS(poller.stop().err, "the next run sends the rest");
  hostwalk.dir.write("script", "echo \"got $HOSTWALK_ALERT\"\n");
  EXPECT_CONTAINS(run(poll({"--once"})).err, "got absent count");
}

TEST_F(Notifications, AFailedCommandIsNoticedAlsoIfOurParentIgnoresItsChildren) {
  hostwalk.dir.write("config", "[[watch]]\nprocess = 'absent'\n[[notify]]\ncommand = ['false']\n");
  Child poller(Words{"env", "--ignore-signal=CHLD"} + poll({"--interval", "500ms"}));
  poller.await_log("cannot send");
  EXPECT_CONTAINS(poller.stop().err, "it exited with 1");
}

TEST_F(Notifications, CheckStaysRightWhenAWorkerIsReplacedAndIsUnknownForAnyMistake) {
  hostwalk.dir.write("config", "");
  const Words check{"check", "--host", snmpd.address(), "--name", name, "--max-age", "1m"};
  for (int generation = 0; generation < 3; ++generation) {
    start_process();
    EXPECT_EQ(run(poll({"--count", "2", "--interval", "2s"})).status, 0);
    const Outcome outcome = hostwalk(check + Words{"-w", "1:15", "-c", "50"});
    EXPECT_EQ(outcome.status, 0) << outcome.out;
    EXPECT_EQ(hostwalk(check + Words{"--metric", "count", "-w", "2:", "-c", "1:"}).status, 1);
  }
  for (const Words& wrong :
       {check + Words{"-w", "x"}, check + Words{"--nonsense"}, check + Words{"--metric", "disk"},
        Words{"check"}, Words{"check", "--host", "x"}}) {
    const Outcome outcome = hostwalk(wrong);
    EXPECT_EQ(outcome.status, 3);
    EXPECT_TRUE(outcome.out.starts_with("HOSTWALK UNKNOWN - ")) << outcome.out;
    EXPECT_EQ(occurrences(outcome.out + outcome.err, "\n"), 1U);
  }
  EXPECT_EQ(Hostwalk()(check).status, 3);
}

}  // namespace
}  // namespace hostwalk::test
