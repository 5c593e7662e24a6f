#include "model/attribution.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

const Attribution kReport{"python3", "python3 /opt/report.py", "backup", "cron.service", "cron > sh"};
const Attribution kDatabase{"postgres", "postgres", "postgres", "postgresql.service", "systemd"};

/// Adds a command to all four tables of a poll of one minute.
void add_command(PollRecord& poll, const Attribution& who, std::int64_t percent, std::int64_t written_kib) {
  for (const auto& [dimension, label] : {std::pair(kByName, who.name),
                                         {kByUser, who.user},
                                         {kByService, who.service},
                                         {kByCommand, to_label(who)}}) {
    Sample& sample = poll.samples(dimension).emplace_back(label, 60 * percent, 1000, 1);
    sample.figures[kRead] = 0;
    sample.figures[kWrite] = written_kib;
    if (dimension == kByCommand) sample.figures[kPid] = 4242;
  }
}

/// A night on db1, whose agent is installed at 01:00. From 03:00 to 03:05, a report runs.
class WhoAndWhat : public testing::Test {
 protected:
  static constexpr UnixTime kSpike = kMidnight + 3 * kHour + 120;

  WhoAndWhat() {
    std::vector<PollRecord> polls;
    for (std::int64_t minute = 1; minute <= 300; ++minute) {
      PollRecord& poll = polls.emplace_back(poll_of("db1", kMidnight + 60 * minute, 6000, {}));
      if (minute <= 60) poll.names.emplace_back("postgres", 3600, 1000, 1);
      if (minute > 60) add_command(poll, kDatabase, 60, 600);
      if (minute > 180 && minute <= 185) add_command(poll, kReport, 200, 600'000);
    }
    store.write(polls);
    store.now = polls.back().time;
  }

  Store store;
};

TEST_F(WhoAndWhat, PsNamesTheCommandOfAPastMoment) {
  const Row row = store.ask("ps", {{"at", at(kSpike)}}).at(0);
  EXPECT_EQ((Attribution{row.text("name"), row.text("command"), row.text("user"), row.text("service"),
                         row.text("parents")}),
            kReport);
  EXPECT_EQ(row.number("pid"), 4242);
  EXPECT_EQ(row.number("cpu_percent"), 200);
  EXPECT_EQ(row.number("write_kib_per_second"), 10'000);
}

TEST_F(WhoAndWhat, OverAWindowTheOrderFollowsTheChosenFigure) {
  const auto first_by = [&](const std::string& figure) {
    return store.ask("ps", {{"since", "3h"}, {"by", figure}}).at(0).text("command");
  };
  EXPECT_EQ(first_by("cpu"), "postgres");
  EXPECT_EQ(first_by("io"), kReport.command);
}

TEST_F(WhoAndWhat, ASpikeKeepsItsCommandWhenItsPollsAndThenItsHourHaveExpired) {
  for (std::int64_t day = 1; day <= 8; ++day) {
    store.write({poll_of("db1", store.now += kDay, 6000, {{"init", 0, 1, 1}})});
    store.expire({.polls = std::chrono::days(2), .hours = std::chrono::days(4)});
    EXPECT_EQ(store.ask("ps", {{"at", at(kSpike)}}).at(0).text("command"), kReport.command) << day;
  }
  EXPECT_CONTAINS(store.report("ps", {{"at", at(kSpike)}}).notes.at(0), "whole days");
}

TEST_F(WhoAndWhat, TheTimeBeforeTheAgentCameIsUnknownAndLowersNoAverage) {
  EXPECT_EQ(row_with(store.ask("top", {{"since", "6h"}}), "name", "postgres").number("write_kib_per_second"),
            10);
  EXPECT_EQ(store.ask("top", {{"since", "6h"}, {"per", "user"}}).at(0).number("cpu_percent"), 60);
  const Rows steps = store.ask(
      "history", {{"host", "db1"}, {"per", "user"}, {"name", "backup"}, {"since", "6h"}, {"step", "1h"}});
  EXPECT_TRUE(steps.at(0).is_null("cpu_percent"));
  EXPECT_EQ(steps.at(2).number("cpu_percent"), 0);
  const Report early = store.report("top", {{"at", at(kMidnight + 600)}, {"per", "service"}});
  EXPECT_TRUE(early.rows.empty());
  EXPECT_CONTAINS(early.notes.at(0), "hostwalk-agent");
}

TEST_F(WhoAndWhat, TheViewsGiveTheCommandsNumbers) {
  const Row command =
      store.sql(fmt::format("SELECT * FROM command_history WHERE time = {} AND user = 'backup'", kSpike))
          .at(0);
  EXPECT_EQ(command.text("command"), kReport.command);
  EXPECT_EQ(command.number("write_kib_per_second"), 10'000);
  const UnixTime hour = kMidnight + 3 * kHour;
  const Row of_view =
      store
          .sql(fmt::format(
              "SELECT * FROM usage_hourly WHERE per = 'service' AND name = 'cron.service' AND time = {}",
              hour))
          .at(0);
  const Row of_top = store
                         .ask("top", {{"since", at(hour)},
                                      {"until", at(hour + kHour - 1)},
                                      {"per", "service"},
                                      {"name", "cron.service"}})
                         .at(0);
  for (const std::string field : {"cpu_percent", "cpu_peak_percent", "write_kib_per_second"})
    EXPECT_EQ(of_view.number(field), of_top.number(field)) << field;
  EXPECT_EQ(store.sql("SELECT DISTINCT name FROM process_history").size(), 2U);
  EXPECT_EQ(store.sql("SELECT DISTINCT command FROM command_hourly WHERE user IS NOT NULL").size(), 2U);
}

}  // namespace
}  // namespace hostwalk::test
