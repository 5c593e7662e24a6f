#include "agent/snapshot/ledger.hpp"

#include <random>

#include "agent/snapshot/names.hpp"
#include "tests/support/expect.hpp"

namespace hostwalk::agent {
namespace {

constexpr std::int64_t kSecondNs = 100 * kNsPerCs;

using Credits = std::map<std::string, std::int64_t>;

Process process(int pid, int parent, const std::string& name, std::int64_t cpu_cs,
                std::int64_t children_cs = 0) {
  return {.pid = pid,
          .stat = {.parent = parent,
                   .start_cs = pid,
                   .cpu_ns = cpu_cs * kNsPerCs,
                   .children_ns = children_cs * kNsPerCs,
                   .rss_kib = 10},
          .identity = std::make_shared<const Identity>(Identity{name, name})};
}

Process zombie(Process living) {
  living.stat.state = 'Z';
  living.stat.is_exiting = true;
  return living;
}

class Books {
 public:
  explicit Books(bool with_records)
      : ledger_([this](const std::string& name, std::int64_t ns) { credits_[name] += ns / kNsPerCs; },
                with_records ? Ledger::NameOfExit(
                                   [](const ExitRecord& record, const Process* as_scanned, const Process*) {
                                     return as_scanned != nullptr ? as_scanned->identity->name : record.name;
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

std::vector<std::string> names_after_scan(NameAccounts& accounts, const Processes& processes,
                                          std::int64_t seconds) {
  accounts.expire();
  std::vector<std::string> names;
  for (const NameTotals& row : accounts.totals(processes, seconds * 100)) names.push_back(row.name);
  return names;
}

TEST(NameAccountsTest, ADeadNameExpiresButNotBeforeItsLastCpuCouldBeRead) {
  NameAccounts accounts(100, std::chrono::seconds(60));
  accounts.credit("job", kNsPerCs);
  EXPECT_EQ(names_after_scan(accounts, {}, 5000).size(), 1U);
  EXPECT_EQ(names_after_scan(accounts, {}, 5060).size(), 1U);
  EXPECT_EQ(names_after_scan(accounts, {}, 5061).size(), 0U);
}

TEST(NameAccountsTest, TheNamesAreBoundedAndNoCpuIsLost) {
  NameAccounts accounts(10, std::chrono::hours(1));
  for (int i = 0; i < 1000; ++i) accounts.credit("job" + std::to_string(i), kNsPerCs);
  const std::vector<NameTotals> rows = accounts.totals({}, 100);
  ASSERT_EQ(rows.size(), 10U);
  EXPECT_EQ(rows.back().name, "(overflow)");
  EXPECT_EQ(rows.back().figures[kCpu].value(), 991);
  EXPECT_EQ(names_after_scan(accounts, {process(1, 0, "db", 0)}, 2).front(), "db");
}

TEST(NameAccountsTest, OfTenThousandNamesTheBusyAndTheLargeGetRowsWhateverTheirPids) {
  NameAccounts accounts(2000, std::chrono::hours(1));
  Processes running;
  for (int pid = 1; pid <= 10'000; ++pid) running.push_back(process(pid, 1, "p" + std::to_string(pid), 0));
  running[9000].stat.rss_kib = 8 << 20;
  const auto first = names_after_scan(accounts, running, 60);
  EXPECT_EQ(first.size(), 2000U);
  EXPECT_EQ(std::ranges::count(first, "p9001"), 1);
  EXPECT_EQ(names_after_scan(accounts, running, 120), first);

  // Between two scans, a busy job ends amid more short-lived names than the accounts will keep.
  accounts.credit("job", 3000 * kNsPerCs);
  for (int i = 0; i < 50'000; ++i) accounts.credit("short" + std::to_string(i), kNsPerCs / 10);
  for (const Process& each : running)
    accounts.credit(each.identity->name, each.pid > 9990 ? 600 * kNsPerCs : 0);
  Credits cpu_cs;
  std::int64_t processes = 0;
  for (const NameTotals& row : accounts.totals(running, 18'000)) {
    if (row.figures[kCpu].value() > 0) cpu_cs[row.name] = row.figures[kCpu].value();
    processes += row.count();
  }
  Credits expected{{"job", 3000}, {"(overflow)", 5000}};
  for (int pid = 9991; pid <= 10'000; ++pid) expected["p" + std::to_string(pid)] = 600;
  EXPECT_EQ(cpu_cs, expected);
  EXPECT_EQ(processes, 10'000);
}

/// A manager takes the growth of each counter, and the whole counter of a row that is new to it.
TEST(NameAccountsTest, AsNamesComeAndGoAManagerGetsAllCpuOnceAndTheBusiestByName) {
  for (unsigned seed = 1; seed <= 10; ++seed) {
    std::mt19937 random(seed);
    NameAccounts accounts(10, std::chrono::minutes(5));
    Credits counters;
    for (std::int64_t minute = 1; minute <= 100; ++minute) {
      accounts.expire();
      Credits used;
      Processes running;
      for (int pid = 1; pid <= 30; ++pid) {
        const std::string name = "p" + std::to_string(random() % 60);
        used[name] += static_cast<std::int64_t>(random() % 100);
        if (random() % 2 == 0) running.push_back(process(pid, 1, name, 0));
      }
      const std::string hog = "p" + std::to_string(random() % 60);
      used[hog] = 3000;
      std::int64_t unread_cs = 0;
      for (const auto& [name, cpu_cs] : used) {
        accounts.credit(name, cpu_cs * kNsPerCs);
        unread_cs += cpu_cs;
      }
      Credits before = std::exchange(counters, {});
      for (const NameTotals& row : accounts.totals(running, minute * 6000)) {
        ASSERT_GE(row.figures[kCpu].value(), before[row.name]) << "seed " << seed;
        unread_cs -= row.figures[kCpu].value() - before[row.name];
        counters[row.name] = row.figures[kCpu].value();
      }
      ASSERT_LE(counters.size(), 10U);
      ASSERT_EQ(unread_cs, 0) << "seed " << seed;
      ASSERT_EQ(counters[hog] - before[hog], 3000) << "seed " << seed;
    }
  }
}

TEST(NameAccountsTest, ThePercentageIsTheAverageSinceTheLastManagerAsked) {
  NameAccounts accounts(10, std::chrono::hours(1));
  const Processes running{process(1, 0, "db", 0), zombie(process(2, 1, "db", 0))};
  accounts.credit("db", 99'999 * kNsPerCs);
  EXPECT_EQ(accounts.totals(running, 100).at(0).cpu_percent_hundredths, std::nullopt);
  accounts.credit("db", 45'000 * kNsPerCs);
  EXPECT_EQ(accounts.totals(running, 30'100).at(0).cpu_percent_hundredths, 15'000);
  accounts.credit("db", 3000 * kNsPerCs);
  const NameTotals row = accounts.totals(running, 60'100).at(0);
  EXPECT_EQ(row.cpu_percent_hundredths, 1000);
  EXPECT_EQ(row.count(), 1);
}

}  // namespace
}  // namespace hostwalk::agent
