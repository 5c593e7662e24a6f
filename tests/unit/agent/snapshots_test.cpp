#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "tests/unit/agent/agent_objects.hpp"

namespace hostwalk::test {
namespace {

TEST(ReadGuard, ASlowReadIsLeftBehindAndAvoidedSoThatTheWorkGetsPastIt) {
  const auto guard = std::make_shared<agent::ReadGuard>();
  agent::Worker worker(guard, {[guard] {
                         int skipped = 0;
                         for (const std::string what : {"a", "b", "c"})
                           skipped += guard->run(what, [] { return usleep(300'000); }) ? 0 : 1;
                         return std::make_shared<const int>(skipped);
                       }});
  agent::Worker::Snapshot made;
  ASSERT_TRUE(eventually([&] { return (made = worker.fresh(agent::Worker::Clock::now() + 1s)) != nullptr; }));
  EXPECT_GT(*static_cast<const int*>(made.get()), 0);
}

TEST_F(AgentObjects, AWalkKeepsItsSnapshotWhileAnotherGetsAFreshOne) {
  proc.set({.pid = 10, .name = "before"});
  agent::Walks walks(snapshots(), catalog);
  const auto next = [&](const Oid& from) {
    agent::Walks::Walk& walk = walks.find(std::array{OidView(from)}, {});
    const auto instance = catalog.first_from(walk.view, from, false, mib::hrSWRunTable);
    walk.returned.push_back(instance->name);
    return std::get<std::string>(instance->value.content);
  };
  EXPECT_EQ(next(mib::hrSWRunName), "init");
  proc.set({.pid = 10, .name = "after"});
  std::this_thread::sleep_for(1100ms);
  EXPECT_EQ(text(mib::hrSWRunName, 10), "after");
  EXPECT_EQ(next(child(mib::hrSWRunName, {1})), "before");
  EXPECT_EQ(next(mib::hrSWRunName), "init");
  EXPECT_EQ(next(child(mib::hrSWRunName, {1})), "after");

  // A manager that always starts at one row gets fresh answers too.
  EXPECT_EQ(next(child(mib::hrSWRunName, {9})), "after");
  proc.set({.pid = 10, .name = "later"});
  std::this_thread::sleep_for(1100ms);
  EXPECT_EQ(next(child(mib::hrSWRunName, {9})), "later");
}

/// Two walks of hrSWRunName. Every process is called "old" in the first's snapshot, and "new" in the
/// second's.
class TwoWalks : public AgentObjects {
 protected:
  void name_all(const std::string& name) {
    for (int pid = 1; pid <= 5; ++pid) proc.set({.pid = pid, .name = name});
    ASSERT_TRUE(eventually([&] { return count_of(name) == 5; }));
  }
  /// Asks for the row after `pid`, and returns its name.
  std::string next(SubId pid, agent::Walks::Origin origin) {
    const Oid from = pid == 0 ? mib::hrSWRunName : child(mib::hrSWRunName, {pid});
    last = &walks.find(std::array{OidView(from)}, origin);
    const auto instance = catalog.first_from(last->view, from, false, mib::hrSWRunTable);
    last->returned.push_back(instance->name);
    return std::get<std::string>(instance->value.content);
  }

  agent::Walks walks{snapshots(), catalog};
  agent::Walks::Walk* last = nullptr;
};

TEST_F(TwoWalks, AtOneRowAreToldApartByTransactionOrByAddress) {
  for (const auto& [first, second] : std::vector<std::pair<agent::Walks::Origin, agent::Walks::Origin>>{
           {{.transaction = 1}, {.transaction = 2}}, {{.manager = 1}, {.manager = 2}}}) {
    name_all("old");
    EXPECT_EQ(next(0, first), "old");
    name_all("new");
    EXPECT_EQ(next(0, second), "new");
    for (SubId pid = 1; pid < 5; ++pid) {
      EXPECT_EQ(next(pid, first), "old");
      EXPECT_EQ(next(pid, second), "new");
    }
  }
}

TEST_F(TwoWalks, OfAManagerThatTakesItsPortsInTurnEachHaveTheirOwnSnapshot) {
  std::int64_t request = 0;
  for (const std::string name : {"first", "second", "third"}) {
    name_all(name);
    for (SubId pid = 0; pid < 5; ++pid) {
      const int tries = pid == 2 ? 2 : 1;  // as after a lost reply
      for (int i = 0; i < tries; ++i) {
        ++request;
        EXPECT_EQ(next(pid, {request, 1 + static_cast<std::uint64_t>(request) % 4}), name);
      }
    }
  }
}

TEST_F(TwoWalks, TheOneThatCatchesUpIsHeldUntilTheOtherHasMovedOn) {
  name_all("old");
  next(0, {1});
  agent::Walks::Walk& first = *last;
  name_all("new");
  next(0, {2});
  agent::Walks::Walk& second = *last;
  // However slow this machine is, the first walk has just been heard from, and the second's request is new.
  first.used_at = second.transaction_started = agent::Walks::Clock::now() + 1h;
  ASSERT_TRUE(walks.must_wait(second));
  bool is_sent = false;
  second.send_held_answer = [&] { is_sent = true; };
  EXPECT_FALSE(walks.release_answers());
  EXPECT_EQ(next(1, {3}), "old");
  EXPECT_TRUE(walks.release_answers() && is_sent);
  EXPECT_EQ(next(1, {4}), "new");

  // A walk that has ended, or is very slow, holds up no other.
  first.used_at -= 1s;
  EXPECT_FALSE(walks.must_wait(second));
}

TEST_F(TwoWalks, ARetryGetsItsOwnWalksSnapshot) {
  name_all("old");
  for (SubId pid = 0; pid < 4; ++pid) next(pid, {static_cast<std::int64_t>(pid) + 1});
  name_all("new");
  next(0, {10});
  EXPECT_EQ(next(3, {11}), "old");
}

TEST_F(AgentObjects, AfterALongScanTheTimeAndAllCountersAreOfItsEnd) {
  proc.set({.pid = 10, .name = "job", .cpu_cs = 0});
  const auto guard = std::make_shared<agent::ReadGuard>();
  agent::ProcessSampler sampler({proc.proc(), guard}, {proc.sys(), guard}, {dir.path(), guard}, settings);
  sampler.make();
  proc.set_uptime(1060);
  proc.set({.pid = 10, .name = "job", .cpu_cs = 6000});
  // The scan has read the job when it comes to this pipe, and the host runs for five more seconds.
  proc.set({.pid = 20, .name = "slow"});
  proc.remove("20/cmdline");
  const std::string pipe = proc.proc() + "/20/cmdline";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0644), 0);
  const std::jthread host([&] {
    const std::ofstream held_open(pipe);
    proc.set_uptime(1065);
    proc.set({.pid = 10, .name = "job", .cpu_cs = 6500});
    std::this_thread::sleep_for(200ms);
  });
  const auto snapshot = sampler.make();
  EXPECT_EQ(snapshot->time_cs, 106'500);
  EXPECT_EQ(snapshot->rows[kByName].at(0).figures[kCpu], 6500);
}

TEST(SlowWorker, HasASnapshotReadyForEachPollOnceItKnowsTheirInterval) {
  using Clock = agent::Worker::Clock;
  agent::Worker worker(std::make_shared<agent::ReadGuard>(), {[] {
                         std::this_thread::sleep_for(800ms);
                         return std::make_shared<const Clock::time_point>(Clock::now());
                       }});
  // Without a head start, each poll gets the snapshot that the one before asked for, which is 1.7 s old.
  auto poll_at = Clock::now();
  EXPECT_TRUE(eventually([&] {
    std::this_thread::sleep_until(poll_at);
    const auto made = worker.fresh(Clock::now() + 700ms);
    const auto asked_at = std::exchange(poll_at, poll_at + 2500ms);
    return made != nullptr && asked_at - *static_cast<const Clock::time_point*>(made.get()) < 500ms;
  }));
}

}  // namespace
}  // namespace hostwalk::test
