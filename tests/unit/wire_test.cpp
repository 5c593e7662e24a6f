#include <future>

#include "mibs/standard_oids.hpp"
#include "poller/snmp/codec.hpp"
#include "poller/snmp/resolver.hpp"
#include "tests/support/child.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_host.hpp"

namespace hostwalk::test {
namespace {

using storage::PollRecord;
using storage::Status;

/// A host of 100 processes.
class Wire : public testing::Test {
 protected:
  Wire() {
    for (SubId index = 1; index <= 100; ++index)
      host.mib.set_process(index, "p" + std::to_string(index), 1, 10);
    host.mib.set_storage(1, 2, "Physical memory", 1024, 1000, 500);
  }

  void expect_whole_poll() {
    host.wait(60);
    const PollRecord poll = host.poll();
    EXPECT_EQ(poll.status, Status::ok) << poll.error;
    EXPECT_EQ(poll.names.size(), 100U);
    EXPECT_EQ(poll.memory.used_kib, 500);
  }
  std::int64_t uptime_cs() const { return host.mib.get(child(mib::hrSystemUptime, {0}))->number; }

  FakeHost host;
};

TEST_F(Wire, ASteadyPollTakesFewRequestsAndRereadsNoDescription) {
  expect_whole_poll();
  expect_whole_poll();
  EXPECT_EQ(host.requests.size(), 2U + 4);
  EXPECT_EQ(host.asked_for(mib::sysDescr), 0U);
  host.wait(3600);
  expect_whole_poll();
  EXPECT_EQ(host.asked_for(mib::sysDescr), 1U);
}

TEST_F(Wire, RepliesThatEndInMidRowLoseNothing) {
  for (const std::size_t most : {1, 2, 7, 50}) {
    host.quirks.most_values = most;
    expect_whole_poll();
  }
}

TEST_F(Wire, AfterTooBigItAsksForLessAndRemembers) {
  for (const std::size_t limit : {20, 4, 2}) {
    host.quirks.too_big_above = limit;
    expect_whole_poll();
  }
}

TEST_F(Wire, WhenLargeRepliesAreDroppedItAsksForLessAndRemembersAcrossRuns) {
  host.quirks.silent_above = 10;
  expect_whole_poll();
  host.restart_poller();
  const std::int64_t before = uptime_cs();
  expect_whole_poll();
  EXPECT_EQ(uptime_cs() - before, 6000);  // no time went on timeouts
}

TEST_F(Wire, AShortOutageShrinksNothingAndASmallSizeGrowsBackAlsoFromCron) {
  expect_whole_poll();
  host.before_answer = [&] { host.down = host.requests.size() == 3 || host.requests.size() == 4; };
  expect_whole_poll();
  host.before_answer = nullptr;
  expect_whole_poll();
  EXPECT_EQ(host.requests.size(), 2U + 4);

  host.quirks.too_big_above = 10;
  expect_whole_poll();
  host.quirks = {};
  for (int hour = 0; hour < 6; ++hour) {
    host.wait(3600);
    host.restart_poller();
    expect_whole_poll();
  }
  expect_whole_poll();
  EXPECT_EQ(host.requests.size(), 2U + 4);
}

TEST_F(Wire, AnAgentThatIgnoresGetbulkIsWalkedWithGetnext) {
  host.quirks.ignores_bulk = true;
  host.settings.timeout = 200ms;
  for (int twice = 0; twice < 2; ++twice) expect_whole_poll();
}

TEST_F(Wire, AHostThatDiesInMidWalkIsPartialAndDoesNotShrinkItsRequests) {
  expect_whole_poll();
  host.before_answer = [&] { host.down = host.requests.size() > 3; };
  host.wait(60);
  const PollRecord poll = host.poll();
  EXPECT_EQ(poll.status, Status::partial);
  EXPECT_EQ(poll.names.size(), 33U);
  host.before_answer = nullptr;
  host.down = false;
  expect_whole_poll();
  EXPECT_EQ(host.requests.size(), 2U + 4);
}

TEST_F(Wire, AWalkThatDoesNotAdvanceStopsAndKeepsItsRows) {
  for (SubId index = 1; index <= 100; ++index) {
    if (index != 5 && index != 7 && index != 8 && index != 9 && index != 50) host.mib.erase_process(index);
  }
  host.mib.odd_next = [](OidView name) {
    return std::ranges::equal(name, child(mib::hrSWRunName, {9}))
               ? std::optional(SimCell{{name.begin(), name.end()}, text("p9")})
               : std::nullopt;
  };
  const PollRecord poll = host.poll();
  EXPECT_EQ(names_of(poll), (Words{"p5", "p7", "p8", "p9"}));
  EXPECT_EQ(poll.status, Status::partial);
  EXPECT_EQ(poll.listed, storage::Listed::some);
  EXPECT_CONTAINS(poll.error, "does not advance");
}

TEST_F(Wire, AnEndlessTableStopsAtTheLimitOfRowsOrOfTime) {
  host.mib.odd_next = [](OidView name) {
    const bool inside = starts_with(name, mib::hrSWRunName) && name.size() > mib::hrSWRunName.size();
    return inside ? std::optional(SimCell{child(mib::hrSWRunName, {name.back() + 1}), text("again")})
                  : std::nullopt;
  };
  host.settings.max_processes = 500;
  PollRecord poll = host.poll();
  EXPECT_EQ(poll.status, Status::partial);
  EXPECT_CONTAINS(poll.error, "limit of 500 rows");

  host.settings.max_processes = 1'000'000;
  host.before_answer = [&] { host.wait(1); };
  poll = host.poll();
  EXPECT_CONTAINS(poll.error, "limit of 45s");
  EXPECT_LT(host.requests.size(), 50U);
}

TEST_F(Wire, V1GoesOnWithoutAMissingObjectAndStopsAskingForIt) {
  host.v1 = true;
  host.mib.erase(mib::hrSystemUptime);
  expect_whole_poll();
  EXPECT_GT(host.asked_for(mib::memSysAvail), 0U);
  expect_whole_poll();
  EXPECT_EQ(host.asked_for(mib::memSysAvail), 0U);
}

TEST_F(Wire, AViewWithoutTheProcessTableNamesTheLineToAdd) {
  host.mib.erase(child(mib::host, {4}));
  host.mib.erase(child(mib::host, {5}));
  const PollRecord poll = host.poll();
  EXPECT_EQ(poll.status, Status::no_processes);
  EXPECT_CONTAINS(poll.error, "view systemonly included .1.3.6.1.2.1.25");
  EXPECT_EQ(poll.memory.used_kib, 500);
}

TEST_F(Wire, AHostThatStaysDeadGetsOneTryAPoll) {
  host.down = true;
  std::vector<std::int64_t> waited_cs;
  for (int poll = 0; poll < 5; ++poll) {
    const std::int64_t before = uptime_cs();
    host.poll();
    waited_cs.push_back(uptime_cs() - before);
  }
  EXPECT_EQ(waited_cs, (std::vector<std::int64_t>{600, 600, 600, 200, 200}));
  host.down = false;
  expect_whole_poll();
}

TEST(Codec, ARequestIsWhatTheRfcSays) {
  const snmp::Packet packet =
      snmp::encode({snmp::Operation::get_bulk, {mib::sysUpTime}, 0, 33}, 0x01020304, {.community = "pw"});
  EXPECT_EQ(packet, (snmp::Packet{0x30, 0x24, 2, 1,    1, 4, 2, 'p', 'w', 0xA5, 0x1B, 2,    4,
                                  1,    2,    3, 4,    2, 1, 0, 2,   1,   33,   0x30, 0x0D, 0x30,
                                  0x0B, 6,    7, 0x2B, 6, 1, 2, 1,   1,   3,    5,    0}));
}

TEST(Codec, OnlyAWholeResponseWithOurCommunityAndVersionIsAReply) {
  snmp::Packet packet{0x30, 0x25, 2, 1, 1, 4, 2, 'p',  'w',  0xA2, 0x1C, 2, 1,
                      7,    2,    1, 0, 2, 1, 0, 0x30, 0x11, 0x30, 0x0F, 6, 7,
                      0x2B, 6,    1, 2, 1, 1, 3, 2,    4,    0x80, 0,    1, 0x60};
  EXPECT_EQ(snmp::reply_id(packet), 7);
  const auto reply = snmp::decode(packet, {.community = "pw"});
  ASSERT_TRUE(reply);
  EXPECT_EQ(reply->values.at(0).figure(), 2'147'484'000);
  EXPECT_TRUE(std::ranges::equal(reply->values.at(0).name, mib::sysUpTime));
  EXPECT_FALSE(snmp::decode(packet, {.community = "other"}));
  EXPECT_FALSE(snmp::decode(packet, {.version = snmp::Version::v1, .community = "pw"}));
  for (std::size_t length = 0; length < packet.size(); ++length)
    EXPECT_FALSE(snmp::decode({packet.data(), length}, {.community = "pw"})) << length;
}

TEST(Resolver, ASlowNameHoldsUpNeitherAnotherNorTheEnd) {
  std::promise<void> release;
  std::promise<std::string> quick;
  {
    snmp::Resolver resolver([released = release.get_future().share()](const std::string& name) {
      if (name == "slow") released.wait();
      return snmp::Resolved{{name}};
    });
    resolver.resolve("slow", [](const snmp::Resolved&) { ADD_FAILURE() << "called after the end"; });
    resolver.resolve("quick",
                     [&](const snmp::Resolved& resolved) { quick.set_value(resolved.addresses.at(0)); });
    EXPECT_EQ(quick.get_future().get(), "quick");
  }
  release.set_value();
}

}  // namespace
}  // namespace hostwalk::test
