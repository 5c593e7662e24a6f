#include <future>
#include <random>

#include "mibs/hostwalk_oids.hpp"
#include "mibs/standard_oids.hpp"
#include "poller/snmp/pdu.hpp"
#include "poller/snmp/resolver.hpp"
#include "tests/support/child.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_host.hpp"
#include "tests/support/sim_pdu.hpp"

namespace hostwalk::test {
namespace {

enum class Path { by_process, by_name };

/// A host of 100 processes, p100 to p199, with 10 KiB each.
class WireFixture : public testing::Test {
 protected:
  explicit WireFixture(Path path) : by_name(path == Path::by_name) {
    if (by_name) host.mib.add_our_agent();
    set_counters(1);
    host.mib.set_storage(1, 2, "Physical memory", 1024, 1000, 500);
  }

  void set_counters(std::int64_t cpu_cs) {
    for (SubId row = 1; row <= 100; ++row) {
      if (by_name) {
        host.mib.set_name(name_of(row), 1, cpu_cs, 10, 7);
      } else {
        host.mib.set_process(row, name_of(row), cpu_cs, 10);
      }
    }
  }
  static std::string name_of(SubId row) { return "p" + std::to_string(99 + row); }
  Oid cell(const Oid& column, SubId row) const {
    return by_name ? child(column, string_index(name_of(row))) : child(column, {row});
  }
  const Oid& first_column() const { return by_name ? kNameCount : mib::hrSWRunName; }
  const Oid& memory_column() const { return by_name ? kNameRss : mib::hrSWRunPerfMem; }
  /// The requests of this poll so far that were for the table's first column.
  std::size_t table_requests() const { return host.asked_for(first_column()); }
  /// Those of a poll that meets no fault. The simulated agent is of the first release, so one is for snmpd's
  /// load.
  std::size_t steady_requests() const { return by_name ? 4 + 4 : 2 + 4; }

  PollRecord expect_whole_poll() {
    host.wait(60);
    PollRecord poll = host.poll();
    EXPECT_EQ(poll.status, Status::ok) << poll.error;
    EXPECT_EQ(poll.source, by_name ? "hostwalk" : "host-resources");
    EXPECT_EQ(poll.names.size(), 100U);
    EXPECT_EQ(std::ranges::count(poll.names, 10, &Sample::mem_kib), 100);
    EXPECT_EQ(poll.memory.used_kib, 500);
    return poll;
  }
  std::int64_t uptime_cs() const { return host.mib.get(child(mib::hrSystemUptime, {0}))->number; }

  bool by_name;
  FakeHost host;
};

class Wire : public WireFixture, public testing::WithParamInterface<Path> {
 protected:
  Wire() : WireFixture(GetParam()) {}
};
INSTANTIATE_TEST_SUITE_P(BothPaths, Wire, testing::Values(Path::by_process, Path::by_name),
                         [](const auto& test) {
                           return test.param == Path::by_name ? "ByName" : "ByProcess";
                         });

class StandardWire : public WireFixture {
 protected:
  StandardWire() : WireFixture(Path::by_process) {}
};

class NameWire : public WireFixture {
 protected:
  NameWire() : WireFixture(Path::by_name) {}
};

TEST(SlowScan, ThePollerWaitsForTheAgentsNewSnapshot) {
  FakeHost host;
  host.mib.add_our_agent();
  host.mib.set_name("job", 1, 0, 10, 10);
  const auto uptime = [&] { return host.mib.get(child(mib::hrSystemUptime, {0}))->number; };
  host.mib.set(mib::hwSnapshotTime, 0, ticks(uptime()));
  host.poll();
  host.wait(60);
  const std::int64_t asked_at = uptime();
  host.before_answer = [&] {
    const bool is_ready = uptime() - asked_at >= 100;
    host.mib.set(mib::hwSnapshotTime, 0, ticks(is_ready ? asked_at : asked_at - 6000));
    host.mib.set_name("job", 1, is_ready ? 3000 : 0, 10, 10);
  };
  EXPECT_EQ(cpu_percent(host.poll(), "job"), 50);

  host.wait(60);
  const PollRecord stuck = host.poll();
  EXPECT_EQ(stuck.status, Status::partial);
  EXPECT_CONTAINS(stuck.error, "figures are 61 s old");
}

TEST_P(Wire, ASteadyPollTakesFewRequestsAndRereadsNoDescription) {
  expect_whole_poll();
  expect_whole_poll();
  EXPECT_EQ(host.requests.size(), steady_requests());
  EXPECT_EQ(host.asked_for(mib::sysDescr), 0U);
  host.wait(3600);
  expect_whole_poll();
  EXPECT_EQ(host.asked_for(mib::sysDescr), 1U);
}

TEST_P(Wire, RepliesThatEndInMidRowLoseNothing) {
  for (const std::size_t most : {1, 2, 7, 50}) {
    host.quirks.most_values = most;
    expect_whole_poll();
  }
}

TEST_P(Wire, AfterTooBigItAsksForLessAndRemembers) {
  for (const std::size_t limit : {20, 4, 2}) {
    host.quirks.too_big_above = limit;
    expect_whole_poll();
  }
}

TEST_P(Wire, WhenLargeRepliesAreDroppedItAsksForLessAndRemembersAcrossRuns) {
  host.quirks.silent_above = 10;
  expect_whole_poll();
  host.restart_poller();
  const std::int64_t before = uptime_cs();
  expect_whole_poll();
  EXPECT_EQ(uptime_cs() - before, 6000);  // no time went on timeouts
}

TEST_P(Wire, AShortOutageShrinksNothingAndASmallSizeGrowsBackAlsoFromCron) {
  expect_whole_poll();
  host.before_answer = [&] { host.down = table_requests() == 1 || table_requests() == 2; };
  expect_whole_poll();
  host.before_answer = nullptr;
  expect_whole_poll();
  EXPECT_EQ(host.requests.size(), steady_requests());

  host.quirks.too_big_above = 10;
  expect_whole_poll();
  host.quirks = {};
  for (int hour = 0; hour < 6; ++hour) {
    host.wait(3600);
    host.restart_poller();
    expect_whole_poll();
  }
  expect_whole_poll();
  EXPECT_EQ(host.requests.size(), steady_requests());
}

TEST_P(Wire, AnAgentThatIgnoresGetbulkIsWalkedWithGetnext) {
  host.quirks.ignores_bulk = true;
  host.settings.timeout = 200ms;
  for (int twice = 0; twice < 2; ++twice) expect_whole_poll();
}

TEST_P(Wire, AHostThatDiesInMidWalkIsPartialAndDoesNotShrinkItsRequests) {
  expect_whole_poll();
  host.before_answer = [&] { host.down = table_requests() > 1; };
  host.wait(60);
  const PollRecord poll = host.poll();
  EXPECT_EQ(poll.status, Status::partial);
  EXPECT_EQ(poll.names.size(), by_name ? 31U : 33U);
  EXPECT_CONTAINS(poll.error, "raise --timeout or timeout in [poll]");
  EXPECT_CONTAINS(poll.error, "raise --retries or retries in [poll]");
  host.before_answer = nullptr;
  host.down = false;
  // The first whole poll learns the table's length again.
  for (int twice = 0; twice < 2; ++twice) expect_whole_poll();
  EXPECT_EQ(host.requests.size(), steady_requests());
}

TEST_P(Wire, AfterGenErrForALargeRequestItAsksForLessAndRemembers) {
  for (const bool names_no_culprit : {false, true}) {
    for (const std::size_t limit : {60, 20, 4, 2, 1}) {
      SCOPED_TRACE(limit);
      host.quirks = {.general_error_above = limit, .names_no_culprit = names_no_culprit};
      expect_whole_poll();
    }
  }
}

TEST_P(Wire, TheSizeThatAvoidsGenErrIsKeptForTheNextPoll) {
  host.quirks.general_error_above = 80;
  expect_whole_poll();
  host.restart_poller();
  expect_whole_poll();
  const std::size_t with_fault = table_requests();
  host.quirks = {};
  expect_whole_poll();
  EXPECT_EQ(table_requests(), with_fault);
}

TEST_P(Wire, AnAgentThatFailsEveryGetbulkIsWalkedWithGetnext) {
  using enum snmp::ErrorStatus;
  constexpr auto kResourceUnavailable = static_cast<snmp::ErrorStatus>(13);
  for (const snmp::ErrorStatus error : {general, no_such_name, kResourceUnavailable, too_big}) {
    host.quirks.bulk_error = error;
    expect_whole_poll();
  }
}

TEST_P(Wire, AnOlderAgentWithoutSwapGivesEveryRowAlsoIfItFailsOnTheObjectInItsPlace) {
  std::erase_if(host.mib.cells, [](const auto& cell) { return starts_with(cell.first, kNameSwap); });
  const Oid after = child(mib::hwProcessEntry, {2});
  host.mib.set(after, 1, integer(1));
  EXPECT_EQ(expect_whole_poll().names.at(0).figures[metric_index("swap")], std::nullopt);
  host.quirks = {.broken = after};
  EXPECT_EQ(expect_whole_poll().listed, Listed::all);
}

TEST_P(Wire, AnAgentThatFailsOnTheObjectAfterTheTableGivesEveryRow) {
  const Oid after = by_name ? child(mib::hwProcessEntry, {2}) : child(mib::host, {6, 1});
  host.mib.set(after, 1, integer(1));
  for (const bool names_no_culprit : {false, true}) {
    host.quirks = {.broken = after, .names_no_culprit = names_no_culprit};
    EXPECT_EQ(expect_whole_poll().listed, Listed::all);
    EXPECT_LT(host.requests.size(), 50U);
  }
  host.quirks = {};
  expect_whole_poll();
  EXPECT_EQ(host.requests.size(), steady_requests());
}

TEST_P(Wire, ACellThatCannotBeReadMakesThePollPartialAndKeepsTheNames) {
  host.quirks.broken = cell(memory_column(), 51);
  const PollRecord poll = host.poll();
  EXPECT_EQ(poll.status, Status::partial);
  EXPECT_EQ(poll.names.size(), 100U);
  EXPECT_EQ(sample_of(poll, name_of(50)).mem_kib(), 10);
  EXPECT_EQ(sample_of(poll, name_of(51)).mem_kib(), std::nullopt);
  EXPECT_CONTAINS(poll.error, "genErr after row 50");
  EXPECT_CONTAINS(poll.error, "see the agent's log");
  EXPECT_LACKS(poll.error, "1.3.6");
}

TEST_P(Wire, AV2cAgentThatEndsItsMibWithNoSuchNameGivesEveryRow) {
  if (by_name) host.mib.erase(mib::hwMemory);
  for (const bool names_no_culprit : {false, true}) {
    host.quirks = {.ends_with_no_such_name = true, .names_no_culprit = names_no_culprit};
    host.wait(60);
    const PollRecord poll = host.poll();
    EXPECT_EQ(poll.status, Status::ok) << poll.error;
    EXPECT_EQ(std::ranges::count(poll.names, 10, &Sample::mem_kib), 100);
  }
}

TEST_P(Wire, AWalkThatDoesNotAdvanceStopsAndKeepsItsRows) {
  host.mib.odd_next = [&](OidView name) {
    return std::ranges::equal(name, cell(first_column(), 4))
               ? std::optional(SimCell{{name.begin(), name.end()}, integer(1)})
               : std::nullopt;
  };
  const PollRecord poll = host.poll();
  EXPECT_EQ(names_of(poll), (Words{"p100", "p101", "p102", "p103"}));
  EXPECT_EQ(poll.status, Status::partial);
  EXPECT_EQ(poll.listed, Listed::some);
  EXPECT_CONTAINS(poll.error, "does not advance after row 4");
  EXPECT_LACKS(poll.error, "1.3.6");
}

TEST_P(Wire, AnEndlessTableStopsAtTheLimitOfRowsOrOfTime) {
  host.mib.odd_next = [&](OidView name) -> std::optional<SimCell> {
    if (!starts_with(name, first_column()) || name.size() == first_column().size()) return std::nullopt;
    SimCell next{{name.begin(), name.end()}, by_name ? integer(1) : text("again")};
    ++next.name.back();
    return next;
  };
  host.settings.max_processes = 500;
  PollRecord poll = host.poll();
  EXPECT_EQ(poll.status, Status::partial);
  EXPECT_CONTAINS(poll.error, "limit of 500 rows");
  EXPECT_CONTAINS(poll.error, "raise max_processes in [poll]");
  EXPECT_LACKS(poll.error, "1.3.6");

  host.settings.max_processes = 1'000'000;
  host.before_answer = [&] { host.wait(1); };
  poll = host.poll();
  EXPECT_CONTAINS(poll.error, "limit of 45s for one poll; raise max_poll_time in [poll]");
  EXPECT_LT(host.requests.size(), 50U);
}

TEST_P(Wire, APauseOfThePollerDoesNotCountTowardsTheLimitOfTime) {
  host.before_answer = [&, once = true]() mutable {
    if (table_requests() == 2 && std::exchange(once, false)) host.stop_poller_for(600);
  };
  expect_whole_poll();
}

TEST_F(NameWire, AChangeOfTheAgentsMeasureIsFollowedAtOnce) {
  expect_whole_poll();
  host.mib.add_our_agent(true);
  set_counters(1);
  host.wait(600);
  const PollRecord poll = host.poll();
  EXPECT_EQ(sample_of(poll, "p100").mem_kib(), 7);
  EXPECT_EQ(poll.mem_measure, "pss");
}

TEST_P(Wire, ATimeoutInTheHourlyReadingOfFactsLeavesThemAsTheyWere) {
  if (by_name) host.mib.add_our_agent(true);
  set_counters(1);
  for (const Oid* silent : {&mib::sysDescr, &mib::hwMemoryMeasure, &mib::hrProcessorFrwID, &mib::prNames}) {
    host.before_answer = nullptr;
    host.poll();
    host.wait(3700);
    host.before_answer = [&] { host.down = starts_with(host.requests.back().front(), *silent); };
    const PollRecord poll = host.poll();
    EXPECT_EQ(poll.status, Status::ok) << poll.error;
    EXPECT_EQ(poll.mem_measure, by_name ? "pss" : "rss");
    EXPECT_EQ(sample_of(poll, "p100").mem_kib(), by_name ? 7 : 10);
    EXPECT_EQ(poll.system, "Linux fake 6.1.0");
    EXPECT_EQ(poll.cpus, 4);
    EXPECT_EQ(poll.memory.used_kib, 500);
  }
}

TEST_F(NameWire, ATimeoutInTheFirstReadingOfFactsDoesNotTurnPssIntoRss) {
  host.mib.add_our_agent(true);
  set_counters(1);
  host.before_answer = [&] { host.down = starts_with(host.requests.back().front(), mib::sysDescr); };
  const PollRecord poll = host.poll();
  EXPECT_EQ(poll.mem_measure, "pss");
  EXPECT_EQ(sample_of(poll, "p100").mem_kib(), 7);
}

TEST_F(StandardWire, WithoutAnyFactsNoFigureIsGuessed) {
  host.before_answer = [&] { host.down = starts_with(host.requests.back().front(), mib::sysDescr); };
  const PollRecord poll = host.poll();
  EXPECT_EQ(poll.status, Status::partial);
  EXPECT_TRUE(poll.names.empty());
  host.before_answer = nullptr;
  host.down = false;
  expect_whole_poll();
}

TEST_F(StandardWire, V1GoesOnWithoutAMissingObjectAndStopsAskingForIt) {
  host.v1 = true;
  host.mib.erase(mib::hrSystemUptime);
  expect_whole_poll();
  EXPECT_GT(host.asked_for(mib::memSysAvail), 0U);
  expect_whole_poll();
  EXPECT_EQ(host.asked_for(mib::memSysAvail), 0U);
}

TEST_F(StandardWire, AViewWithoutTheProcessTableNamesTheLineToAdd) {
  host.mib.erase(child(mib::host, {4}));
  host.mib.erase(child(mib::host, {5}));
  const PollRecord poll = host.poll();
  EXPECT_EQ(poll.status, Status::no_processes);
  EXPECT_CONTAINS(poll.error, "view systemonly included .1.3.6.1.2.1.25");
  EXPECT_EQ(poll.memory.used_kib, 500);
}

TEST_P(Wire, AHostThatStaysDeadGetsOneTryAPoll) {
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
  EXPECT_EQ(reply->values.at(0).optional_int(), 2'147'484'000);
  EXPECT_TRUE(std::ranges::equal(reply->values.at(0).name, mib::sysUpTime));
  EXPECT_FALSE(snmp::decode(packet, {.community = "other"}));
  EXPECT_EQ(snmp::flaw_of(packet, {.community = "other"}), "has another community");
  EXPECT_FALSE(snmp::decode(packet, {.version = snmp::Version::v1, .community = "pw"}));
  EXPECT_EQ(snmp::flaw_of(packet, {.version = snmp::Version::v1, .community = "pw"}),
            "has another SNMP version");
  for (std::size_t length = 0; length < packet.size(); ++length)
    EXPECT_FALSE(snmp::decode({packet.data(), length}, {.community = "pw"})) << length;
}

TEST(Codec, EveryValueIsReadAsTheLibraryReadsIt) {
  std::mt19937_64 random(1);
  const auto of_any_size = [&](unsigned most_bits) {
    return static_cast<std::int64_t>(random() >> (63 - random() % most_bits));
  };
  for (int trial = 0; trial < 300; ++trial) {
    SimResponse response;
    for (int i = 0; i < 20; ++i) {
      Oid name{1, 2 + random() % 2};
      for (auto parts = random() % 30; parts > 0; --parts) name.push_back(of_any_size(32));
      const std::array values{integer(of_any_size(32)),
                              counter(of_any_size(32)),
                              ticks(of_any_size(32)),
                              counter64(of_any_size(43)),
                              text(std::string(random() % 140, 'x')),
                              object_id(name)};
      response.cells.push_back({name, values.at(random() % values.size())});
    }
    snmp::Pdu pdu = snmp::request_pdu({}, 1);
    pdu->version = SNMP_VERSION_2c;
    turn_into_response(*pdu, response);
    snmp::Packet packet = snmp::build(*pdu);
    const snmp::Reply sent = snmp::reply_from(std::move(pdu));
    const auto read = snmp::decode(packet, {});
    ASSERT_TRUE(read);
    EXPECT_TRUE(std::ranges::equal(read->values, sent.values,
                                   [](const snmp::VarBind& a, const snmp::VarBind& b) {
                                     return std::ranges::equal(a.name, b.name) &&
                                            std::ranges::equal(a.oid, b.oid) && a.type == b.type &&
                                            a.optional_int() == b.optional_int() && a.text == b.text;
                                   }))
        << trial;
  }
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
