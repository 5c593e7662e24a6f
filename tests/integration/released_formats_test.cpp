// tests/data/README.md says how the files were made. Never change them: each stands for a released format.
#include <filesystem>

#include "storage/read/feed.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

TEST(ReleasedFormats, Version1IsReadWhole) {
  const Hostwalk hostwalk;
  std::filesystem::copy_file(source_file("tests/data/version-1.db"), hostwalk.db());
  {
    const storage::Writer upgrade(hostwalk.db());
  }
  EXPECT_EQ(hostwalk({"db", "check"}).status, 0);

  const std::string recorded = file_text(source_file("tests/data/version-1.txt"));
  const auto answers = split(recorded, "$");
  ASSERT_GE(answers.size(), 8U);
  for (const std::string_view answer : answers) {
    const auto words = split(answer.substr(0, answer.find('\n')), " ");
    const Rows expected = parse_rows(answer.substr(answer.find('\n')));
    const Rows rows = hostwalk.rows({words.begin(), words.end()});
    ASSERT_EQ(rows.size(), expected.size()) << words[0];
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (const auto& [field, value] : expected[i].fields)
        EXPECT_TRUE(rows[i].fields.at(field) == value) << words[0] << " " << i << " " << field;
    }
  }
}

/// Whether `line` is the `released` one, perhaps with more JSON or CSV fields at its end.
bool says_the_same(std::string_view line, std::string_view released) {
  if (line == released) return true;
  if (released.starts_with('{')) released = released.substr(0, released.rfind('}'));
  return line.starts_with(std::string(released) + ",");
}

class Version1 : public testing::Test {
 protected:
  Version1() { std::filesystem::copy_file(source_file("tests/data/version-1-long.db"), hostwalk_.db()); }

  Outcome ask(const std::string& question) {
    if (question.starts_with("SQL "))
      return run({"sqlite3", "-readonly", "-header", hostwalk_.db(), question.substr(4)});
    if (question.starts_with("GET ")) {
      if (!server_) {
        address_ = fmt::format("127.0.0.1:{}", free_port());
        server_.emplace(hostwalk_.command({"serve", "--listen", address_}), clock_of_recording_);
        server_->await_log("serving");
      }
      return run({"curl", "-sS", "--max-time", "20", "http://" + address_ + question.substr(4)});
    }
    const auto words = split(question, " ");
    return run(hostwalk_.command({words.begin(), words.end()}), clock_of_recording_);
  }

  void expect_released_answers() {
    const std::string recorded = file_text(source_file("tests/data/version-1-long.txt"));
    const auto answers = split(recorded, "$");
    ASSERT_EQ(answers.size(), 65U);
    for (const std::string_view answer : answers) {
      const std::string question(trim(answer.substr(0, answer.find('\n'))));
      const auto expected = split(answer.substr(answer.find('\n')), "\n");
      const Outcome outcome = ask(question);
      const std::string output = fmt::format("{}exit status {}", outcome.out, outcome.status);
      auto lines = split(output, "\n");
      // Metrics that are newer than the release may be announced, but its history has no samples of them.
      std::erase_if(lines, [&](std::string_view line) {
        return line.starts_with("# ") && !contains(answer, split(line, " ").at(2));
      });
      const auto [line, released] = std::ranges::mismatch(lines, expected, says_the_same);
      EXPECT_TRUE(line == lines.end() && released == expected.end())
          << question << "\nnow:      " << (line == lines.end() ? "" : *line)
          << "\nreleased: " << (released == expected.end() ? "" : *released) << "\n"
          << outcome.err;
    }
  }

  Hostwalk hostwalk_;
  Words clock_of_recording_ = wall_clock_stopped_at(kMidnight + 8760);  // 02:26
  std::string address_;
  std::optional<Child> server_;
};

TEST_F(Version1, GivesTheReleasesAnswersAsItWasWritten) {
  const std::string before = file_text(hostwalk_.db());
  expect_released_answers();
  EXPECT_EQ(hostwalk_({"db", "check"}).status, 0);
  EXPECT_TRUE(file_text(hostwalk_.db()) == before);
}

TEST_F(Version1, GivesTheReleasesAnswersAfterTheUpgrade) {
  EXPECT_CONTAINS(hostwalk_({"db", "upgrade"}).err, "100% done");
  EXPECT_EQ(hostwalk_.rows({"db", "info"}).at(0).number("schema"), 2);
  expect_released_answers();
  EXPECT_EQ(hostwalk_({"db", "check"}).status, 0);
  EXPECT_CONTAINS(hostwalk_({"db", "upgrade"}).err, "already");
}

TEST_F(Version1, APeakIsUnknownWhereSomeOfTheHoursHadExpiredBeforeTheUpgrade) {
  const Rows days = parse_rows(ask("mem --host web1 --since 2026-12-23 --step 1d --format json").out);
  EXPECT_TRUE(days.at(0).is_null("swap_used_peak_kib"));
  EXPECT_GE(days.at(1).number("swap_used_peak_kib"), days.at(1).number("swap_used_kib"));
}

TEST_F(Version1, AUsersOwnTablesAreCopied) {
  ASSERT_EQ(
      run({"sqlite3", hostwalk_.db(),
           R"(CREATE TABLE sqlitenotes ("a b", twice AS ("a b" * 2)); INSERT INTO sqlitenotes VALUES (4);
                 CREATE VIRTUAL TABLE texts USING fts5(body); INSERT INTO texts VALUES ('slow at night');
                 CREATE VIEW mine AS SELECT host FROM process_history)"})
          .err,
      "");
  EXPECT_LACKS(hostwalk_({"db", "upgrade"}).err, "warning");
  EXPECT_EQ(hostwalk_.sql("SELECT twice FROM sqlitenotes").at(0).number("twice"), 8);
  EXPECT_EQ(hostwalk_.sql("SELECT * FROM texts('night')").size(), 1U);
  EXPECT_FALSE(hostwalk_.sql("SELECT * FROM mine").empty());
  EXPECT_FALSE(std::filesystem::exists(hostwalk_.db() + "-version-1"));
}

TEST_F(Version1, TheOldFileIsKeptIfItWasDamagedOrHasWhatDoesNotFit) {
  ASSERT_EQ(run({"sqlite3", hostwalk_.db(),
                 R"(CREATE VIEW usage_hourly AS SELECT 1; CREATE VIEW mine AS SELECT * FROM polls;
                 UPDATE samples SET cpu_cs = cpu_cs + 1 WHERE poll_id = (SELECT min(poll_id) FROM samples))"})
                .err,
            "");
  const std::string before = file_text(hostwalk_.db());
  const Outcome query = hostwalk_({"top"});
  EXPECT_CONTAINS(query.out, "postgres");
  EXPECT_CONTAINS(query.err, "is not the sum of its polls");
  const Outcome upgrade = hostwalk_({"db", "upgrade"});
  EXPECT_EQ(upgrade.status, 0);
  for (const char* problem : {"your view usage_hourly", "your view mine", "is not the sum of its polls"})
    EXPECT_CONTAINS(upgrade.err, problem);
  EXPECT_TRUE(file_text(hostwalk_.db() + "-version-1") == before);
}

TEST_F(Version1, AnswersAUserWhoMayOnlyRead) {
  std::filesystem::copy_file(hostwalk_program(), hostwalk_.dir / "hostwalk");
  const Words as_other =
      geteuid() == 0 ? Words{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"} : Words{};
  run({"chmod", "-R", "a-w,a+rX", hostwalk_.dir.path()});
  const Outcome outcome = run(as_other + Words{hostwalk_.dir / "hostwalk", "top", "--db", hostwalk_.db()});
  run({"chmod", "-R", "u+w", hostwalk_.dir.path()});
  EXPECT_CONTAINS(outcome.out, "postgres");
}

TEST_F(Version1, AQueryOnALargeFileNamesTheCommandThatUpgradesIt) {
  std::filesystem::resize_file(hostwalk_.db(), 129 << 20);
  const Outcome outcome = hostwalk_({"top"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_CONTAINS(outcome.err, "run `hostwalk db upgrade --db " + hostwalk_.db());
}

TEST_F(Version1, AnExportersCursorStandsForTheSamePollsAfterTheUpgradeAndAfterPacking) {
  std::vector<UnixTime> expected;
  const Rows polls = hostwalk_.sql("SELECT id, time FROM polls ORDER BY id");
  const auto cursor = static_cast<std::int64_t>(polls.at(polls.size() - 25).number("id"));
  for (const Row& poll : std::span(polls).last(24))
    expected.push_back(static_cast<UnixTime>(poll.number("time")));
  ASSERT_EQ(run({"sqlite3", hostwalk_.db(), fmt::format("UPDATE cursors SET position = {}", cursor)}).err,
            "");

  storage::Writer writer(hostwalk_.db());
  for (int i = 0; i < 70; ++i) {
    expected.push_back(expected.back() + 60);
    writer.write(std::array{poll_of("web1", expected.back(), 6000, {{"nginx", 60, 1, 1}})});
  }
  storage::Feed feed(hostwalk_.db());
  std::vector<UnixTime> passed_on;
  std::vector<storage::Feed::HostPoll> earlier;
  for (std::int64_t position = feed.cursor("example").value(); passed_on.size() < expected.size();) {
    const auto batch = feed.polls_after(position, 20, earlier);
    ASSERT_FALSE(batch.empty());
    for (const storage::Feed::HostPoll& poll : batch) passed_on.push_back(poll.slice.poll->time);
    position = batch.back().slice.poll->id;
    writer.tidy({}, expected.back());
  }
  EXPECT_EQ(passed_on, expected);
}

}  // namespace
}  // namespace hostwalk::test
