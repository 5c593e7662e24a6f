#include "mibs/standard_oids.hpp"
#include "poller/alerts/watcher.hpp"
#include "poller/config/shard.hpp"
#include "poller/query/check.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_host.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

TEST(Ranges, AreThoseOfTheMonitoringPluginsGuidelines) {
  const std::map<std::string, std::string> alerts_at{// -1, 0, 10, 15, 20, 21
                                                     {"10", "x..xxx"},     {"10:", "xx...."},
                                                     {"~:10", "...xxx"},   {"10:20", "xx...x"},
                                                     {"@10:20", "..xxx."}, {"@-1.5:0", "xx...."}};
  for (const auto& [text, expected] : alerts_at) {
    std::string found;
    for (const double value : {-1, 0, 10, 15, 20, 21})
      found += alerts::Range(text, "-w").raises_alert(value) ? 'x' : '.';
    EXPECT_EQ(found, expected) << text;
  }
  for (const char* text : {"", ":", "@", "x", "5:1", "1:2:3", "80%", "nan", "-5"})
    EXPECT_THROW(alerts::Range(text, "-w"), UsageError) << text;
}

/// The poller is restarted before every poll.
class Watches : public testing::Test {
 protected:
  void watch(const std::string& toml) {
    watches = alerts::read_watches(ConfigTable::load(store.dir.write("config", toml)));
  }

  PollRecord running(std::vector<Sample> names) const {
    PollRecord poll = poll_of("web1", 0, 6000, std::move(names));
    poll.host.tags = {"eu"};
    poll.limits = limits;
    return poll;
  }
  PollRecord down() const {
    PollRecord poll = failed_poll("web1", 0);
    poll.host.tags = {"eu"};
    return poll;
  }

  /// The alerts that the poll fires (+) or clears (-).
  std::string next(PollRecord poll) {
    poll.time = store.now += 60;
    store.close();
    store.writer().write(std::array{poll}, alerts::Watcher(watches));
    Words changes;
    for (const Row& event : store.ask("events", {{"since", at(store.now)}})) {
      if (event.is_null("alert")) continue;
      changes.push_back((event.text("kind") == "alert" ? "+" : "-") + event.text("alert"));
      text = event.text("text");
    }
    return join(changes, ", ");
  }

  const Sample nginx{"nginx", 0, 100, 2};
  const Sample init{"init", 0, 1, 1};
  std::vector<alerts::Watch> watches;
  std::vector<ProcessLimit> limits;
  Store store;
  std::string text;
};

TEST_F(Watches, AnAlertOnAFileSystemClearsWhenItIsUnmountedButNotWhenNoneIsRead) {
  watch("[[watch]]\nname = 'full'\nmetric = 'disk-used'\nmount = '/data'\nrange = '90'");
  const auto with = [&](std::vector<FileSystemUse> file_systems) {
    PollRecord poll = running({init});
    poll.file_systems = std::move(file_systems);
    return poll;
  };
  const FileSystemUse root{"/", 100, 10, 1000};
  EXPECT_EQ(next(with({root, {"/data", 100, 95, 9500}})), "+full");
  EXPECT_EQ(next(with({})), "");
  EXPECT_EQ(next(with({root, {"/data"}})), "");
  std::vector<FileSystemUse> cut_at_the_limit(200, root);
  for (std::size_t i = 0; i < cut_at_the_limit.size(); ++i) cut_at_the_limit[i].mount += std::to_string(i);
  EXPECT_EQ(next(with(cut_at_the_limit)), "");
  EXPECT_EQ(next(with({root})), "-full");
  EXPECT_EQ(text, "/data is no longer there");
}

TEST_F(Watches, AnAlertOnAServicesThrottlingClearsWhenTheServiceStops) {
  watch(
      "[[watch]]\nname = 'held'\nmetric = 'throttled'\nper = 'service'\nprocess = 'app.service'\nrange = "
      "'10'");
  const auto with = [&](std::vector<Sample> services) {
    PollRecord poll = running({init});
    if (!services.empty()) poll.users = {{"root", 0, 1, 1}};
    poll.services = std::move(services);
    return poll;
  };
  Sample app{"app.service", 600, 1, 1};
  app.figures[kThrottled] = 3000;
  EXPECT_EQ(next(with({app})), "+held");
  EXPECT_EQ(next(with({})), "");
  EXPECT_EQ(next(with({{"(overflow)", 0, 1, 9}})), "");
  EXPECT_EQ(next(with({{"init.scope", 0, 1, 1}})), "-held");
}

TEST_F(Watches, ANameThatMayBeInTheOverflowNeitherFiresNorClears) {
  watch("[[watch]]\nprocess = 'cron'");
  EXPECT_EQ(next(running({{"(overflow)", 0, 10, 50}})), "");
  EXPECT_EQ(next(running({{"sshd", 0, 10, 1}})), "+cron count");
  EXPECT_EQ(next(running({{"(overflow)", 0, 10, 50}})), "");
  EXPECT_EQ(next(running({{"cron", 0, 10, 1}, {"(overflow)", 0, 10, 50}})), "-cron count");
}

TEST_F(Watches, AnAlertFiresOnceAndClearsOnce) {
  watch("[[watch]]\nprocess = 'nginx'\ntags = ['eu']\n[[watch]]\nprocess = 'other'\nhosts = 'db*'");
  EXPECT_EQ(next(running({nginx})), "");
  EXPECT_EQ(next(running({init})), "+nginx count");
  EXPECT_EQ(text, "nginx has 0 processes (range 1:)");
  EXPECT_EQ(next(running({init})), "");
  EXPECT_EQ(next(running({nginx})), "-nginx count");
  EXPECT_EQ(next(running({nginx})), "");
}

TEST_F(Watches, ItFiresOnlyAfterItsTimeAndNamesTheTopProcesses) {
  watch("[[watch]]\nmetric = 'cpu'\nrange = '150'\nfor = '2m'");
  const PollRecord hot = running({{"gzip", 6000, 1, 1}, {"tar", 4500, 1, 1}, init});
  for (const PollRecord& poll : {hot, hot, running({init}), hot, hot}) EXPECT_EQ(next(poll), "");
  EXPECT_EQ(next(hot), "+cpu");
  EXPECT_EQ(text, "all processes use 175.0% CPU (range 150); top: gzip 100.0%, tar 75.0%");
}

TEST_F(Watches, AMemoryAlertNamesTheLargestProcesses) {
  watch("[[watch]]\nname = 'full'\nmetric = 'memory-used'\nrange = 10");
  EXPECT_EQ(next(running({init, {"java", 0, 2048, 1}})), "+full");
  EXPECT_EQ(text, "15.6% of the memory is in use (range 10); top: java 2.0 MiB, init 1 KiB");
}

TEST_F(Watches, MissingDataNeitherFiresNorClearsAndADownHostIsOneAlert) {
  watch("watch = [{process = 'nginx'}, {process = 'init'}, {process = 'hot', metric = 'cpu', range = '50'}]");
  EXPECT_EQ(next(running({init, {"hot", 6000, 1, 1}})), "+nginx count, +hot cpu");
  PollRecord partial = running({nginx});
  partial.listed = Listed::some;
  EXPECT_EQ(next(partial), "");
  EXPECT_EQ(next(down()), "+reachable");
  EXPECT_EQ(next(down()), "");
  PollRecord rebooted = running({init, nginx});
  rebooted.elapsed_cs.reset();
  EXPECT_EQ(next(rebooted), "-nginx count, -reachable");
  watch("");
  EXPECT_EQ(next(running({init})), "-hot cpu");
  EXPECT_EQ(next(down()), "");
}

TEST_F(Watches, AHostsProcLinesAreWatchesByThemselves) {
  FakeHost host;
  const std::map<SubId, std::tuple<std::string, int, int, int, int>> rows{
      // min, max, count, error flag
      {1, {"nginx", 3, 10, 2, 1}},
      {2, {"old-style", 0, 0, 0, 1}},
      {3, {"forbidden", 0, 0, 0, 0}},
      {4, {"billing-worker-", 1, 0, 1, 0}}};
  for (const auto& [index, row] : rows) {
    host.mib.set(mib::prNames, index, test::text(std::get<0>(row)));
    for (const auto& [column, value] : {std::pair(mib::prMin, std::get<1>(row)),
                                        {mib::prMax, std::get<2>(row)},
                                        {mib::prCount, std::get<3>(row)},
                                        {mib::prErrorFlag, std::get<4>(row)}}) {
      host.mib.set(child(mib::prEntry, {column}), index, integer(value));
    }
  }
  limits = host.poll().limits.value();
  EXPECT_EQ(next(running({nginx, {"billing-worker-eu", 0, 1, 1}})), "+proc nginx, +proc old-style");
  EXPECT_EQ(next(running({nginx, {"forbidden", 0, 1, 1}})), "+proc forbidden, +proc billing-worker-");
}

TEST_F(Watches, AHostWithOnlyProcLinesIsMissedAfterARestartOfThePoller) {
  limits = {{"nginx", 1}};
  EXPECT_EQ(next(running({nginx})), "");
  EXPECT_EQ(next(down()), "+reachable");
  limits.clear();
  EXPECT_EQ(next(running({nginx})), "-reachable");
  EXPECT_EQ(next(down()), "");
}

TEST_F(Watches, AViewThatHidesTheProcessesIsOneAlertAndClearsNone) {
  limits = {{"nginx", 1}};
  EXPECT_EQ(next(running({init})), "+proc nginx");
  PollRecord blind = down();
  blind.status = Status::no_processes;
  blind.limits.emplace();
  EXPECT_EQ(next(blind), "+reachable");
  EXPECT_EQ(next(running({init})), "-reachable");
}

TEST_F(Watches, AProcessTableThatStaysPartialIsAnAlertThatHidesNoOutage) {
  PollRecord partial = running({init});
  partial.status = Status::partial;
  partial.listed = Listed::some;
  partial.error = "the reading broke off";
  const auto stay_quiet = [&](int minutes) {
    for (int minute = 0; minute < minutes; ++minute) EXPECT_EQ(next(partial), "");
  };

  watch("[[watch]]\nmetric = 'memory-used'\nrange = 90");
  stay_quiet(7);
  watch("[[watch]]\nprocess = 'nginx'");
  stay_quiet(5);
  EXPECT_EQ(next(running({nginx})), "");
  stay_quiet(5);
  EXPECT_EQ(next(partial), "+partial");
  EXPECT_EQ(text, "its process watches cannot be judged: the reading broke off");
  EXPECT_EQ(next(down()), "+reachable");
  EXPECT_EQ(next(partial), "-reachable");
  EXPECT_EQ(next(running({nginx})), "-partial");
}

TEST_F(Watches, AnAnswerFromTheAgentsCacheShowsThatTheHostIsReachable) {
  watch("[[watch]]\nprocess = 'nginx'");
  EXPECT_EQ(next(running({nginx})), "");
  EXPECT_EQ(next(down()), "+reachable");
  PollRecord cached = running({});
  cached.listed = Listed::as_before;
  EXPECT_EQ(next(cached), "-reachable");
}

TEST_F(Watches, AnExclamationMarkLeavesHostsOut) {
  for (const char* selection : {"hosts = ['web*', '!web1']", "hosts = ['!web1', 'web*']", "tags = '!eu'"}) {
    watch(std::string("[[watch]]\nprocess = 'nginx'\n") + selection);
    EXPECT_EQ(next(running({init})), "") << selection;
  }
  watch("[[watch]]\nprocess = 'nginx'\nhosts = ['web*', '!web9']\ntags = '!us'");
  EXPECT_EQ(next(running({init})), "+nginx count");
}

TEST_F(Watches, ASelectionThatMatchesNoHostGetsAWarning) {
  const auto warnings = [&](const std::string& selection) {
    watch("[[watch]]\nprocess = 'nginx'\n" + selection);
    const std::vector<HostLabel> hosts{{"web1", "", {"web"}}, {"web9"}};
    return join(alerts::selection_warnings(watches.at(0), hosts), "\n");
  };
  EXPECT_EQ(warnings("hosts = ['web*', '!web9']\ntags = 'web'"), "");
  EXPECT_CONTAINS(warnings("tags = ['wbe']"), ":1: the watch 'nginx count' matches no host");
  EXPECT_CONTAINS(warnings("hosts = 'web9'\ntags = 'web'"), "matches no host");
  EXPECT_CONTAINS(warnings("tags = ['web', 'bd']"), "'bd' in the tags");
  EXPECT_CONTAINS(warnings("hosts = '!wbe9'"), "'!wbe9' in the hosts");
}

TEST_F(Watches, AMistakeIsNamed) {
  const std::map<std::string, std::string> mistakes{
      {"for = '1m'", "needs a process or a metric"},
      {"metric = 'cpuu'", "did you mean 'cpu'?"},
      {"metric = 'cpu'", "needs a range"},
      {"process = 'x'\nname = 'partial'", "cannot be empty or 'partial'"},
      {"process = 'x'\nname = 'reachable'", "alert for a host that is down"},
      {"metric = 'swap-used'\nprocess = 'x'", "about a host"},
      {"process = 'x'\n[[watch]]\nprocess = 'x'", "another watch 'x count'"}};
  for (const auto& [toml, cause] : mistakes)
    EXPECT_CONTAINS(message_of([&, lines = toml] { watch("[[watch]]\n" + lines); }), cause);
}

class Check : public testing::Test {
 protected:
  Check() {
    store.write({poll_of("web1", store.now - 120, 6000, {{"a|b", 0, 1, 1}, {"worker", 600, 900, 4}}),
                 poll_of("web1", store.now - 60, 6000, {{"a|b", 0, 1, 1}, {"worker", 2400, 1000, 3}})});
  }
  std::string line(query::CheckOptions options) {
    options.host = options.host.value_or("web1");
    try {
      const query::CheckResult result = query::check(Words{store.db()}, options, store.now);
      return std::to_string(result.status) + " " + result.line;
    } catch (const Error& error) {
      return fmt::format("3 {}", error.what());
    }
  }

  Store store;
};

TEST_F(Check, GivesAStatusALineAndPerformanceData) {
  EXPECT_EQ(line({.name = "worker", .warning = "20", .critical = "90"}),
            "1 HOSTWALK WARNING - web1: worker uses 25.0% CPU | cpu=25%;20;90;0");
  EXPECT_CONTAINS(line({.name = "work*", .critical = "30", .since = "90"}),
                  "2 HOSTWALK CRITICAL - web1: work* uses 40.0% CPU");
  EXPECT_CONTAINS(line({.name = "worker", .metric = "mem", .warning = "1000"}),
                  "0 HOSTWALK OK - web1: worker uses 1000 KiB | mem=1000KB;1000;;0");
  EXPECT_CONTAINS(line({.metric = "memory-used", .warning = "@10:20"}),
                  "1 HOSTWALK WARNING - web1: 15.6% of the memory is in use | memory-used=15.63%");
  EXPECT_EQ(line({.name = "a|b", .metric = "count"}),
            "0 HOSTWALK OK - web1: a/b has 1 process | count=1;;;0");
  EXPECT_CONTAINS(line({.name = "absent", .metric = "count", .critical = "1:"}),
                  "2 HOSTWALK CRITICAL - web1: absent has 0 processes | count=0;");
}

TEST_F(Check, APollThatIsDatedInTheFutureIsNotFresh) {
  store.write({poll_of("web1", store.now + 365 * kDay, 6000, {{"worker", 60, 1, 1}})});
  EXPECT_CONTAINS(line({.metric = "memory-used"}), "3 web1: its latest poll is dated in the future");
}

TEST_F(Check, TheDefaultWindowHoldsTheLatestPoll) {
  store.now += 400;
  EXPECT_CONTAINS(line({.max_age = "30m"}), "0 HOSTWALK OK - web1: all processes use 40.0% CPU");
}

TEST_F(Check, MissingOrOldDataIsUnknown) {
  EXPECT_CONTAINS(line({.host = "web2"}), "3 No host matches");
  EXPECT_CONTAINS(line({.metric = "swap-used"}), "3 web1: the host does not report that");
  EXPECT_CONTAINS(line({.since = "10"}), "3 web1: no CPU was measured");
  EXPECT_CONTAINS(line({.max_age = "30s"}), "3 web1: the latest poll is 1m old");
  store.now += 150;
  EXPECT_CONTAINS(line({}), "3 web1: the latest poll is 3m30s old");
  store.write({failed_poll("web1", store.now)});
  for (const char* metric : {"cpu", "count", "memory-used"})
    EXPECT_EQ(line({.metric = metric}), "3 web1: down: no answer");
}

TEST(Shards, EachHostHasOnePollerAndOneMoreMovesOnlyItsShare) {
  const auto owner = [](const std::string& host, int pollers) {
    std::vector<int> owners;
    for (int poller = 1; poller <= pollers; ++poller) {
      if (config::Shard(fmt::format("{}/{}", poller, pollers)).has(host)) owners.push_back(poller);
    }
    EXPECT_EQ(owners.size(), 1U);
    return owners.at(0);
  };
  std::map<int, int> load;
  for (int number = 0; number < 5000; ++number) {
    const std::string host = "web" + std::to_string(number);
    const int now = owner(host, 5);
    ASSERT_TRUE(now == 5 || now == owner(host, 4));
    ++load[now];
  }
  for (const auto& [poller, hosts] : load) EXPECT_NEAR(hosts, 1000, 100) << poller;
  for (const char* wrong : {"0/3", "4/3", "1", "a/b", "1/0"})
    EXPECT_THROW(config::Shard{wrong}, UsageError) << wrong;
}

}  // namespace
}  // namespace hostwalk::test
