#include "common/time_text.hpp"
#include "poller/config/shard.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/http_sink.hpp"
#include "tests/support/sim_server.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

/// A poller without hosts, which only passes on the alerts that are stored.
class Delivery : public testing::Test {
 protected:
  Words poll(const std::string& config, const Words& options = {"--once"}) const {
    const std::string empty_shard = config::Shard("1/2").has("127.0.0.1:1") ? "2/2" : "1/2";
    return store.command(
        Words{"poll", "127.0.0.1:1", "--shard", empty_shard, "--config", store.dir.write("config", config)} +
        options);
  }
  void store_alert(const std::string& name, UnixTime time = unix_now()) {
    store.writer().write(std::array{failed_poll("web1", time)}, [&](const PollRecord&, WatchState&) {
      return std::vector<Event>{{"alert", "it is bad", name}};
    });
    store.close();
  }

  Store store;
};

TEST_F(Delivery, ANewPasswordLosesNoAlert) {
  const HttpSink receiver;
  const auto with_password = [&](const std::string& password) {
    return fmt::format("[[notify]]\nwebhook = 'http://ops:{}@{}'\n", password, receiver.url().substr(7));
  };
  ASSERT_EQ(run(poll(with_password("old"))).status, 0);
  store_alert("meanwhile");
  run(poll(with_password("new")));
  ASSERT_EQ(receiver.posts().size(), 1U);
  EXPECT_CONTAINS(receiver.posts()[0].body, "meanwhile");
}

TEST_F(Delivery, DestinationsThatDifferOnlyInCredentialsEachKeepTheirPlace) {
  const HttpSink receiver;
  const std::string first =
      fmt::format("[[notify]]\nwebhook = '{}'\nbearer_token = 'first'\n", receiver.url());
  const std::string both =
      first + fmt::format("[[notify]]\nwebhook = '{}'\nbearer_token = 'second'\n", receiver.url());
  ASSERT_EQ(run(poll(both)).status, 0);
  store_alert("for both");
  run(poll(first));
  run(poll(both));
  const auto posts = receiver.posts();
  ASSERT_EQ(posts.size(), 2U);
  EXPECT_CONTAINS(posts[0].head, "Bearer first");
  EXPECT_CONTAINS(posts[1].head, "Bearer second");
}

TEST_F(Delivery, ADayOldAlertIsGivenUpWhenItFailsButNotWhenThePollerStops) {
  const std::string script = store.dir.write("script", "echo started; exec sleep 100\n");
  const std::string config = fmt::format("[[notify]]\ncommand = ['sh', '{}']\n", script);
  ASSERT_EQ(run(poll(config)).status, 0);
  store_alert("old", unix_now() - 2 * kDay);
  store_alert("new");
  Child poller(poll(config, {}));
  poller.await_log("started");
  EXPECT_LACKS(poller.stop().err, "gave up");

  store.dir.write("script", "[ \"$HOSTWALK_ALERT\" = new ] && echo got the new one\n");
  const std::string log = run(poll(config)).err;
  EXPECT_CONTAINS(log, "gave up sending 'old' of web1");
  EXPECT_CONTAINS(log, "got the new one");
}

TEST_F(Delivery, AnInformThatIsAnsweredWithAnErrorIsTriedAgain) {
  const TableMib mib;
  const SimServer receiver({[&](std::string_view) { return &mib; }, {.too_big_above = 0}});
  const std::string config = fmt::format("[[notify]]\nsnmp = '{}'\n", receiver.address());
  ASSERT_EQ(run(poll(config)).status, 0);
  store_alert("refused");
  Child poller(poll(config, {}));
  poller.await_log("it answered with SNMP error 1; trying again");
  EXPECT_TRUE(eventually([&] { return receiver.requests() >= 2; }));
  EXPECT_CONTAINS(poller.stop().err, "the next run sends the rest");
}

}  // namespace
}  // namespace hostwalk::test
