#include "agent/snapshot/ledger.hpp"

#include <random>

#include "tests/support/expect.hpp"

namespace hostwalk::agent {
namespace {

constexpr std::int64_t kSecondNs = 100 * kNsPerCs;

using Credits = std::map<std::string, std::int64_t>;

Owner owner_named(const std::string& name) {
  static std::map<std::string, Owner> owners;
  return owners.try_emplace(name, std::make_shared<const Attribution>(Attribution{name})).first->second;
}

Process process(int pid, int parent, const std::string& name, std::int64_t cpu_cs,
                std::int64_t children_cs = 0) {
  return {.pid = pid,
          .stat = {.parent = parent,
                   .start_cs = pid,
                   .cpu_ns = cpu_cs * kNsPerCs,
                   .children_ns = children_cs * kNsPerCs,
                   .rss_kib = 10},
          .identity = std::make_shared<const Identity>(Identity{name, owner_named(name)})};
}

Process zombie(Process living) {
  living.stat.state = 'Z';
  living.stat.is_exiting = true;
  return living;
}

class Books {
 public:
  explicit Books(bool with_records)
      : ledger_(
            [this](const Owner& owner, std::size_t metric, std::int64_t amount) {
              (metric == kCpu ? credits_ : written)[owner->name] +=
                  metric == kCpu ? amount / kNsPerCs : amount;
            },
            with_records ? Ledger::OwnerOfExit([](const ExitRecord& record, const Process* as_scanned) {
              return as_scanned != nullptr ? as_scanned->identity->owner : owner_named(record.name);
            })
                         : nullptr) {}

  /// Returns what was credited since the scan before.
  Credits scan(Processes now, std::int64_t seconds_later = 1) {
    ledger_.take_scan(latest_, now, time_cs_ += seconds_later * 100, some_are_hidden);
    ledger_.credit_last_moments(latest_, now);
    ledger_.end_interval(host_busy_cs);
    latest_ = std::move(now);
    std::erase_if(credits_, [](const auto& credit) { return credit.second == 0; });
    return std::exchange(credits_, {});
  }

  void exit(int pid, const std::string& name, std::int64_t cpu_cs, bool first_thread = true,
            bool last_thread = true) {
    ledger_.take_exit({.pid = pid,
                       .parent = 1,
                       .name = name,
                       .is_first_thread = first_thread,
                       .is_last_thread = last_thread,
                       .cpu_ns = cpu_cs * kNsPerCs},
                      latest_, kSecondNs);
  }

  /// The exit, a second after the last scan, of a process that is an hour old.
  void exit_of_old_process(int pid, const std::string& name, std::int64_t cpu_cs) {
    ledger_.take_exit(
        {.pid = pid, .name = name, .cpu_ns = cpu_cs * kNsPerCs, .process_age_ns = 3600 * kSecondNs}, latest_,
        kSecondNs);
  }

  bool some_are_hidden = false;
  OptionalInt host_busy_cs;
  Credits written;

 private:
  Credits credits_;
  Ledger ledger_;
  Processes latest_;
  std::int64_t time_cs_ = 0;
};

TEST(WithExitRecords, AProcessThatNoScanSawIsCreditedToItsOwnName) {
  Books books(true);
  EXPECT_EQ(books.scan({process(1, 0, "init", 5, 900)}), (Credits{{"init", 5}}));
  books.exit(7, "cc1", 2);
  EXPECT_EQ(books.scan({process(1, 0, "init", 5, 902)}), (Credits{{"cc1", 2}}));
}

TEST(WithExitRecords, WhatTheRecordsLackGoesToTheChildrensNamesUpToATickEach) {
  Books books(true);
  books.scan({process(1, 0, "init", 0)});
  for (int pid = 10; pid < 20; ++pid) books.exit(pid, pid < 14 ? "as" : "cc1", 1);
  EXPECT_EQ(books.scan({process(1, 0, "init", 0, 15)}), (Credits{{"as", 6}, {"cc1", 9}}));
  books.exit(20, "ld", 1);
  EXPECT_EQ(books.scan({process(1, 0, "init", 0, 9000)}), (Credits{{"ld", 2}}));
}

TEST(WithExitRecords, AProcessThatWasSeenIsCreditedOnlyWithTheRest) {
  Books books(true);
  books.scan({process(7, 1, "job", 100), process(8, 1, "sh", 1)});
  books.exit(7, "job", 130);
  books.exit(8, "make", 11);
  books.exit(7, "reuser", 4);
  EXPECT_EQ(books.scan({zombie(process(8, 1, "make", 11))}),
            (Credits{{"job", 30}, {"make", 10}, {"reuser", 4}}));
  EXPECT_EQ(books.scan({}), Credits{});
}

TEST(WithExitRecords, ARecordThatIsReadAfterTheScanMissedItsProcessIsNotCreditedInFull) {
  Books books(true);
  books.scan({process(7, 1, "job", 100)});
  books.scan({});
  books.exit(7, "job", 130);
  EXPECT_EQ(books.scan({}), (Credits{{"job", 30}}));
}

TEST(WithExitRecords, AZombieThatIsFirstSeenAfterItsRecordIsNotCreditedAgain) {
  Books books(true);
  books.scan({});
  books.exit(7, "job", 50);
  EXPECT_EQ(books.scan({zombie(process(7, 1, "job", 50))}), (Credits{{"job", 50}}));
  EXPECT_EQ(books.scan({zombie(process(7, 1, "job", 50))}, 100), Credits{});
}

TEST(WithExitRecords, ThreadsCountOnceAndUnderTheirProcesssName) {
  Books books(true);
  books.scan({process(7, 1, "java", 10)});
  books.exit(7, "GC thread", 40, false, false);
  EXPECT_EQ(books.scan({process(7, 1, "java", 55)}), (Credits{{"java", 45}}));
  books.exit(7, "java", 20, true, false);
  books.exit(7, "VM thread", 5, false, true);
  EXPECT_EQ(books.scan({}), (Credits{{"java", 10}}));
}

TEST(WithExitRecords, AProcessWhoseFirstThreadHasEndedStillCounts) {
  Books books(true);
  const auto headless = [](std::int64_t cpu_cs) {
    Process made = zombie(process(7, 1, "daemon", cpu_cs));
    made.stat.threads = 3;
    return made;
  };
  books.scan({});
  books.scan({headless(10)});
  EXPECT_EQ(books.scan({headless(70)}, 60), (Credits{{"daemon", 70}}));
  EXPECT_EQ(books.scan({headless(75)}), (Credits{{"daemon", 5}}));
  EXPECT_EQ(Books(true).scan({headless(10)}),
            (Credits{{"daemon", 10}}));  // at the agent's start, and not as a spike later
}

TEST(HiddenProcesses, GetNoMoreThanTheIntervalAndTheHostsUnexplainedBusyTimeAllow) {
  for (const auto& [busy_cs, expected] :
       std::map<OptionalInt, Credits>{{std::nullopt, {{"db", 20}, {"job", 100}}},
                                      {200, {{"db", 20}, {"job", 100}}},
                                      {50, {{"db", 20}, {"job", 30}}},
                                      {19, {{"db", 20}}}}) {
    Books books(true);
    books.scan({process(5, 1, "db", 900)});
    books.exit_of_old_process(7, "job", 400);
    books.exit_of_old_process(5, "db", 920);
    books.host_busy_cs = busy_cs;
    EXPECT_EQ(books.scan({}), expected);
  }
}

TEST(HiddenProcesses, BringNoOldCpuThroughTheirParentOrByComingIntoView) {
  Books books(false);
  books.some_are_hidden = true;
  books.scan({process(5, 1, "sh", 1)});
  books.host_busy_cs = 10;
  EXPECT_EQ(books.scan({process(5, 1, "sh", 1, 400)}), (Credits{{"sh", 10}}));
  books.host_busy_cs = 200;
  EXPECT_EQ(books.scan({process(5, 1, "sh", 1, 400), process(7, 1, "job", 9000)}), (Credits{{"job", 100}}));
}

TEST(WithParents, ChildrensTimeGoesToTheParentLessWhatTheyHadAlready) {
  Books books(false);
  books.scan({process(5, 1, "make", 1, 9000), process(7, 5, "cc1", 100)});
  EXPECT_EQ(books.scan({process(5, 1, "make", 2, 9000 + 130 + 50)}), (Credits{{"make", 1 + 30 + 50}}));
}

TEST(WithParents, AChildThatInitReapsWhileItsParentIsAZombieIsNotCreditedTwice) {
  Books books(false);
  books.scan({process(1, 0, "init", 1), process(5, 1, "sh", 1), process(7, 5, "job", 700)});
  EXPECT_EQ(books.scan({process(1, 0, "init", 1, 700), zombie(process(5, 1, "sh", 1))}), Credits{});
}

TEST(WithParents, TimeThatShowsOneScanLateIsNotCreditedTwice) {
  Books books(false);
  books.scan({process(5, 1, "make", 1), process(7, 5, "cc1", 100)});
  books.scan({process(5, 1, "make", 1)});
  EXPECT_EQ(books.scan({process(5, 1, "make", 1, 110)}), (Credits{{"make", 10}}));
}

TEST(WithParents, AParentThatNeverGetsTheTimeOwesNothingLater) {
  Books books(false);
  books.scan({process(5, 1, "server", 1), process(7, 5, "worker", 100)});
  for (int scan = 0; scan < 2; ++scan) books.scan({process(5, 1, "server", 1)});
  EXPECT_EQ(books.scan({process(5, 1, "server", 1, 20)}), (Credits{{"server", 20}}));
}

TEST(WithParents, AChildsWritesAreNotCreditedAgainWhenItsParentInheritsThem) {
  const auto writer = [](Process made, std::int64_t bytes) {
    made.written_bytes = bytes;
    return made;
  };
  Books books(false);
  books.scan({writer(process(5, 1, "sh", 1), 9000)});
  books.scan({writer(process(5, 1, "sh", 1), 9000), writer(process(7, 5, "dd", 1), 500)});
  books.scan({writer(process(5, 1, "sh", 1), 9000 + 600)});
  EXPECT_EQ(books.written, (Credits{{"dd", 500}, {"sh", 100}}));
}

/// Random trees in which processes fork, work, exit and are orphaned, with a scan now and then.
TEST(WithParents, NothingIsEverCreditedTwiceAndLittleIsLost) {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    std::mt19937 random(seed);
    Books books(false);
    Processes running{process(1, 0, "init", 0)};
    books.scan(running);
    std::int64_t used = 0;
    std::int64_t credited = 0;
    for (int step = 0, next_pid = 2; step < 3000; ++step) {
      const std::size_t place = random() % running.size();
      const Process chosen = running[place];
      const auto action = random() % 20;
      if (action < 4) {
        running.push_back(process(next_pid++, chosen.pid, "p" + std::to_string(random() % 5), 0));
      } else if (action < 8 && place > 0) {
        running.erase(running.begin() + static_cast<std::ptrdiff_t>(place));
        for (Process& other : running) {
          if (other.pid == chosen.stat.parent)
            other.stat.children_ns += chosen.stat.cpu_ns + chosen.stat.children_ns;
          if (other.stat.parent == chosen.pid) other.stat.parent = 1;
        }
      } else if (action < 19) {
        running[place].stat.cpu_ns += kNsPerCs;
        ++used;
      } else {
        for (const auto& [name, cpu_cs] : books.scan(running)) credited += cpu_cs;
        ASSERT_LE(credited, used) << "seed " << seed;
      }
    }
    for (const auto& [name, cpu_cs] : books.scan(running)) credited += cpu_cs;
    EXPECT_GE(credited, used * 95 / 100) << "seed " << seed;
  }
}

}  // namespace
}  // namespace hostwalk::agent
