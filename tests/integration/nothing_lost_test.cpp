#include <sys/resource.h>

#include <filesystem>
#include <random>
#include <thread>

#include "common/time_text.hpp"
#include "poller/query/fleet.hpp"
#include "storage/write/write_queue.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/sim_fleet.hpp"
#include "tests/support/sim_server.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

/// The real poller on one simulated host, in which service-6 uses 7% of a core.
class NothingLost : public testing::Test {
 protected:
  Words daemon(const std::string& interval = "200ms") const {
    return hostwalk.command({"poll", "--interval", interval, server.address()});
  }
  double number(const std::string& expression) const {
    return hostwalk.sql("SELECT " + expression + " AS n").at(0).number("n");
  }
  double polls() const { return number("(SELECT count(*) FROM memory_history)"); }
  void await_more_polls() const {
    const double before = polls();
    ASSERT_TRUE(eventually([&] { return polls() >= before + 3; }));
  }

  /// The polls cover the host's time from the first to the last, once, and so does their CPU.
  void expect_seamless() {
    EXPECT_EQ(hostwalk({"db", "check"}).status, 0);
    query::Fleet fleet(Words{hostwalk.db()});
    Report unused;
    Slice sum;
    int unmeasured = 0;
    fleet.visit(*fleet.select(query::Query({}, 0), unused).at(0),
                {.may_join = [](UnixTime, UnixTime) { return false; },
                 .take =
                     [&](const Slice& poll) {
                       sum.add(poll);
                       unmeasured += poll.poll->listed == Listed::all && !poll.poll->elapsed_cs ? 1 : 0;
                     }});
    EXPECT_EQ(unmeasured, 1);
    const double measured = static_cast<double>(sum.measured_cs) / 100;
    EXPECT_NEAR(measured, static_cast<double>(sum.last_poll - sum.first_poll), 1.1);
    const auto name = std::ranges::find_if(sum.names(), [&](const Usage& usage) {
      return usage.label != kHostTotal && fleet.label(usage.label) == "service-6";
    });
    ASSERT_NE(name, sum.names().end());
    EXPECT_NEAR(static_cast<double>(name->tallies[kCpu].total), 7 * measured, 5);
  }

  FleetMib mib;
  SimServer server{{[this](std::string_view) {
    mib.become(0);
    return &mib;
  }}};
  Hostwalk hostwalk;
};

TEST_F(NothingLost, AfterKillNineAtAnyMomentCpuIsNeitherLostNorDoubled) {
  std::mt19937 random(1);
  // From the creation of the file on.
  for (const int milliseconds : {2, 5, 10, 15, 20, 30, 50, 80}) {
    Child poller(daemon());
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
    EXPECT_EQ(poller.stop(SIGKILL).status, 128 + SIGKILL);
  }
  for (int run = 0; run < 10; ++run) {
    Child poller(daemon("100ms"));
    poller.await_log("round 1:");
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % 500));
    const double committed = polls();
    poller.stop(SIGKILL);
    EXPECT_EQ(hostwalk({"db", "check"}).status, 0);
    EXPECT_GE(polls(), committed);
  }
  EXPECT_EQ(hostwalk({"poll", "--once", server.address()}).status, 0);
  EXPECT_GT(polls(), 5);
  expect_seamless();
}

TEST_F(NothingLost, WhileAnotherProgramHoldsTheLockPollsWaitAndWritingResumes) {
  Child poller(daemon());
  poller.await_log("round 2:");
  {
    storage::Connection other(hostwalk.db(), storage::Connection::Mode::write);
    other.run("BEGIN IMMEDIATE");
    poller.await_log("database is locked; polling goes on");
    const std::size_t rounds = occurrences(poller.err(), "round ");
    poller.await_log("round ", rounds + 5);
  }
  poller.await_log("writing resumes");
  const Outcome outcome = poller.stop();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_GE(polls(), occurrences(outcome.err, "1 poll: 1 ok"));
  expect_seamless();
}

TEST_F(NothingLost, WhileTheFileCannotGrowPollsWaitAndWritingResumes) {
  Child poller(daemon());
  poller.await_log("round 2:");
  rlimit limit{10'000, RLIM_INFINITY};
  ASSERT_EQ(prlimit(poller.pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  poller.await_log("polling goes on");
  std::this_thread::sleep_for(1s);
  limit.rlim_cur = RLIM_INFINITY;
  ASSERT_EQ(prlimit(poller.pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  poller.await_log("writing resumes");
  EXPECT_EQ(poller.stop().status, 0);
  expect_seamless();
}

TEST_F(NothingLost, OnAFullDiskPollsWaitAndWritingResumes) {
  if (run({"unshare", "--mount", "true"}).status != 0) GTEST_SKIP() << "needs root, and mount namespaces";
  const std::string mount =
      fmt::format("mount -t tmpfs -o size=8m none {} && exec \"$@\"", hostwalk.dir.path());
  Child poller(Words{"unshare", "--mount", "sh", "-c", mount, "sh"} + daemon());
  poller.await_log("round 2:");
  const std::string filler = fmt::format("/proc/{}/root{}/filler", poller.pid(), hostwalk.dir.path());
  EXPECT_NE(run({"dd", "if=/dev/zero", "of=" + filler, "bs=4k", "count=4000"}).status, 0);
  poller.await_log("disk is full; polling goes on");
  std::filesystem::remove(filler);
  poller.await_log("and 0 lost");
  EXPECT_EQ(run(Words{"nsenter", "--mount", "--target", std::to_string(poller.pid())} +
                hostwalk.command({"db", "check"}))
                .status,
            0);
  EXPECT_EQ(poller.stop().status, 0);
}

TEST_F(NothingLost, ASecondPollerIsRefusedNamingTheFirst) {
  Child first(daemon());
  first.await_log("round 1:");
  std::filesystem::create_symlink(hostwalk.db(), hostwalk.dir / "link");
  for (const std::string& path : {hostwalk.db(), hostwalk.dir / "link"}) {
    const Outcome second = run({hostwalk_program(), "poll", "--once", "--db", path, server.address()});
    EXPECT_EQ(second.status, 1);
    EXPECT_CONTAINS(second.err, fmt::format("(pid {}, since", first.pid()));
  }
  await_more_polls();
}

TEST_F(NothingLost, APollerWhoseFileIsRemovedSaysSoAndStops) {
  Child poller(daemon());
  poller.await_log("round 2:");
  std::filesystem::remove(hostwalk.db());
  const Outcome outcome = poller.wait(20s);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_CONTAINS(outcome.err, "was removed or replaced");
}

TEST_F(NothingLost, ReadersAndBackupsNeverBlockTheWriter) {
  Child poller(daemon());
  poller.await_log("round 3:");
  storage::Connection reader(hostwalk.db(), storage::Connection::Mode::read);
  reader.run("BEGIN");
  const OptionalInt seen = reader.optional_int("SELECT count(*) FROM poll_times");
  await_more_polls();
  EXPECT_EQ(reader.optional_int("SELECT count(*) FROM poll_times"), seen);

  const Hostwalk copy;
  const double before = polls();
  EXPECT_EQ(hostwalk({"db", "backup", copy.db()}).status, 0);
  EXPECT_CONTAINS(hostwalk({"db", "backup", copy.db()}).err, "it exists");
  EXPECT_EQ(copy({"db", "check"}).status, 0);
  EXPECT_GE(copy.rows({"db", "info"}).at(0).number("polls"), before);
  EXPECT_LACKS(poller.stop().err, "error");
  // A poller can go on from the copy.
  EXPECT_EQ(copy({"poll", "--once", server.address()}).status, 0);
  EXPECT_NEAR(copy.top("service-6", {"--since", "1h"}).number("cpu_percent"), 7, 2);
}

TEST_F(NothingLost, StepsOfTheSystemClockChangeNoPercentageAndExpireNothing) {
  for (const std::int64_t offset : std::array<std::int64_t, 5>{0, 0, 3650 * kDay, -2 * kHour, 0}) {
    std::this_thread::sleep_for(1s);
    const Outcome outcome =
        run(hostwalk.command({"poll", "--once", server.address()}), wall_clock_moved_by(offset));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    if (polls() > 1) {
      EXPECT_NEAR(hostwalk.top("service-6").number("cpu_percent"), 7, 2) << offset;
    }
  }
  EXPECT_GT(number("(SELECT max(time) - min(time) FROM memory_history)"), 3650 * 86'400);
  EXPECT_EQ(polls(), 5);
  EXPECT_TRUE(hostwalk.rows({"events", "--since", "@0", "--until", "2100-01-01"}).empty());
  EXPECT_EQ(hostwalk({"db", "check"}).status, 0);
}

TEST_F(NothingLost, APollFromCronAlsoExpires) {
  const UnixTime now = unix_now();
  {
    storage::Writer writer(hostwalk.db());
    for (UnixTime time = now - 20 * kDay; time < now; time += 6 * kHour)
      writer.write(std::array{poll_of("old", time, 6000, {{"db", 5, 5, 1}})});
  }
  const std::string config = hostwalk.dir.write(
      "config", "[retention]\npolls = '3d'\nhours = '5d'\ndays = '10d'\nmax_size = '1 GiB'\n");
  EXPECT_EQ(hostwalk({"poll", "--once", "--config", config, server.address()}).status, 0);
  EXPECT_NEAR(polls(), 15, 3);
  EXPECT_NEAR(number("(SELECT count(*) FROM days)"), 11, 1);
}

TEST(WriteQueue, WhatOverflowsIsCountedAndShowsAsAGap) {
  Store store;
  const auto poll_at = [](std::int64_t minute) {
    return poll_of("web1", kMidnight + 60 * minute, 6000, {{"db", 600, 10, 1}});
  };
  storage::WriteQueue queue(store.writer(), {}, [] {}, 3 * poll_at(0).bytes());
  {
    storage::Connection other(store.db(), storage::Connection::Mode::write);
    other.run("BEGIN IMMEDIATE");
    for (std::int64_t minute = 0; minute < 10; ++minute) queue.push(poll_at(minute));
    EXPECT_EQ(queue.counts().lost, 7);
  }
  ASSERT_TRUE(eventually([&] { return queue.counts().waiting == 0; }));
  queue.push(poll_at(10));
  EXPECT_CONTAINS(message_of<Error>([&] { queue.finish(5s, 0s); }), "7 polls not stored");

  const Rows rows = store.ask("history", {{"host", "web1"}});
  ASSERT_EQ(rows.size(), 5U);
  EXPECT_TRUE(rows[3].is_null("cpu_percent"));
  EXPECT_EQ(rows[4].number("cpu_percent"), 10);
  EXPECT_TRUE(store.ask("top", {{"at", at(kMidnight + 300)}}).empty());
  EXPECT_EQ(row_with(store.ask("events"), "kind", "gap").text("text"),
            "7 polls from 2026-12-24T00:03:00Z on could not be stored");
}

}  // namespace
}  // namespace hostwalk::test
