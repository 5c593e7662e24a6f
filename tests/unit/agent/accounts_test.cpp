#include "agent/snapshot/accounts.hpp"

#include <random>

#include "tests/support/expect.hpp"

namespace hostwalk::agent {
namespace {

using CpuByName = std::map<std::string, std::int64_t>;

Process sleeper(int pid, const std::string& name) {
  return {.pid = pid, .stat = {.rss_kib = 10}, .identity = std::make_shared<const Identity>(Identity{name})};
}

std::vector<AccountRow> rows_after(Accounts& accounts, const Processes& processes, std::int64_t time_cs) {
  for (const Process& each : processes) accounts.add_running(each.identity->kernel_name, Running(each));
  return accounts.end_interval(time_cs);
}

std::vector<std::string> names_after_scan(Accounts& accounts, const Processes& processes,
                                          std::int64_t seconds) {
  accounts.expire();
  std::vector<std::string> names;
  for (const AccountRow& row : rows_after(accounts, processes, seconds * 100)) names.push_back(row.label);
  return names;
}

TEST(AccountsTest, ADeadNameExpiresButNotBeforeItsLastCpuCouldBeRead) {
  Accounts accounts(kByName, 100, std::chrono::seconds(60));
  accounts.credit("job", kCpu, kNsPerCs);
  EXPECT_EQ(names_after_scan(accounts, {}, 5000).size(), 1U);
  EXPECT_EQ(names_after_scan(accounts, {}, 5060).size(), 1U);
  EXPECT_EQ(names_after_scan(accounts, {}, 5061).size(), 0U);
}

TEST(AccountsTest, TheNamesAreBoundedAndNoCpuIsLost) {
  Accounts accounts(kByName, 10, std::chrono::hours(1));
  for (int i = 0; i < 1000; ++i) accounts.credit("job" + std::to_string(i), kCpu, kNsPerCs);
  const std::vector<AccountRow> rows = rows_after(accounts, {}, 100);
  ASSERT_EQ(rows.size(), 10U);
  EXPECT_EQ(rows.back().label, "(overflow)");
  EXPECT_EQ(rows.back().figures[kCpu].value(), 991);
  EXPECT_EQ(names_after_scan(accounts, {sleeper(1, "db")}, 2).front(), "db");
}

TEST(AccountsTest, OfTenThousandNamesTheBusyAndTheLargeGetRowsWhateverTheirPids) {
  Accounts accounts(kByName, 2000, std::chrono::hours(1));
  Processes running;
  for (int pid = 1; pid <= 10'000; ++pid) running.push_back(sleeper(pid, "p" + std::to_string(pid)));
  running[9000].stat.rss_kib = 8 << 20;
  const auto first = names_after_scan(accounts, running, 60);
  EXPECT_EQ(first.size(), 2000U);
  EXPECT_EQ(std::ranges::count(first, "p9001"), 1);
  EXPECT_EQ(names_after_scan(accounts, running, 120), first);

  // Between two scans, a busy job ends amid more short-lived names than the accounts will keep.
  accounts.credit("job", kCpu, 3000 * kNsPerCs);
  for (int i = 0; i < 50'000; ++i) accounts.credit("short" + std::to_string(i), kCpu, kNsPerCs / 10);
  for (const Process& each : running)
    accounts.credit(each.identity->kernel_name, kCpu, each.pid > 9990 ? 600 * kNsPerCs : 0);
  CpuByName cpu_cs;
  std::int64_t processes = 0;
  for (const AccountRow& row : rows_after(accounts, running, 18'000)) {
    if (row.figures[kCpu].value() > 0) cpu_cs[row.label] = row.figures[kCpu].value();
    processes += row.count();
  }
  CpuByName expected{{"job", 3000}, {"(overflow)", 5000}};
  for (int pid = 9991; pid <= 10'000; ++pid) expected["p" + std::to_string(pid)] = 600;
  EXPECT_EQ(cpu_cs, expected);
  EXPECT_EQ(processes, 10'000);
}

/// A manager takes the growth of each counter, and the whole counter of a row that is new to it.
TEST(AccountsTest, AsNamesComeAndGoAManagerGetsAllCpuOnceAndTheBusiestByName) {
  for (unsigned seed = 1; seed <= 10; ++seed) {
    std::mt19937 random(seed);
    Accounts accounts(kByName, 10, std::chrono::minutes(5));
    CpuByName counters;
    for (std::int64_t minute = 1; minute <= 100; ++minute) {
      accounts.expire();
      CpuByName used;
      Processes running;
      for (int pid = 1; pid <= 30; ++pid) {
        const std::string name = "p" + std::to_string(random() % 60);
        used[name] += static_cast<std::int64_t>(random() % 100);
        if (random() % 2 == 0) running.push_back(sleeper(pid, name));
      }
      const std::string hog = "p" + std::to_string(random() % 60);
      used[hog] = 3000;
      std::int64_t unread_cs = 0;
      for (const auto& [name, cpu_cs] : used) {
        accounts.credit(name, kCpu, cpu_cs * kNsPerCs);
        unread_cs += cpu_cs;
      }
      CpuByName before = std::exchange(counters, {});
      for (const AccountRow& row : rows_after(accounts, running, minute * 6000)) {
        ASSERT_GE(row.figures[kCpu].value(), before[row.label]) << "seed " << seed;
        unread_cs -= row.figures[kCpu].value() - before[row.label];
        counters[row.label] = row.figures[kCpu].value();
      }
      ASSERT_LE(counters.size(), 10U);
      ASSERT_EQ(unread_cs, 0) << "seed " << seed;
      ASSERT_EQ(counters[hog] - before[hog], 3000) << "seed " << seed;
    }
  }
}

TEST(AccountsTest, ThePercentageIsTheAverageSinceTheLastManagerAsked) {
  Accounts accounts(kByName, 10, std::chrono::hours(1));
  const Processes running{sleeper(1, "db")};
  accounts.credit("db", kCpu, 99'999 * kNsPerCs);
  EXPECT_EQ(rows_after(accounts, running, 100).at(0).cpu_percent_hundredths, std::nullopt);
  accounts.credit("db", kCpu, 45'000 * kNsPerCs);
  EXPECT_EQ(rows_after(accounts, running, 30'100).at(0).cpu_percent_hundredths, 15'000);
  accounts.credit("db", kCpu, 3000 * kNsPerCs);
  const AccountRow row = rows_after(accounts, running, 60'100).at(0);
  EXPECT_EQ(row.cpu_percent_hundredths, 1000);
  EXPECT_EQ(row.count(), 1);
}

TEST(AccountsTest, AStormOfBusyCommandsLeavesTheLargestItsRowAndAReturningOneGetsANewIndex) {
  Accounts accounts(kByCommand, 20, std::chrono::hours(1));
  Processes running{sleeper(1, "db")};
  running[0].stat.rss_kib = 1000;
  const auto number_of = [&](const std::string& label, std::int64_t minute) {
    const std::vector<AccountRow> rows = rows_after(accounts, running, minute * 6000);
    const auto found = std::ranges::find(rows, label, &AccountRow::label);
    return found == rows.end() ? 0 : found->number;
  };
  accounts.credit("job", kWrite, 100 << 20);
  const auto first = number_of("job", 1);
  for (int i = 0; i < 100; ++i) accounts.credit("cc" + std::to_string(i), kCpu, 100 * kNsPerCs);
  EXPECT_NE(number_of("db", 2), 0U);
  EXPECT_EQ(number_of("job", 3), 0U);
  accounts.credit("job", kWrite, 100 << 20);
  EXPECT_GT(number_of("job", 4), first);
}

}  // namespace
}  // namespace hostwalk::agent
