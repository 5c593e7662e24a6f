#include <gtest/gtest.h>

#include <filesystem>
#include <thread>

#include "common/text.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/programs.hpp"

namespace hostwalk::test {
namespace {

class Measure : public testing::Test {
 protected:
  Words command(const std::string& spec, const Words& measured) const {
    return Words{agent_program(), "measure",  "--memory-usage=" + spec, "--format",
                 "json",          "--output", dir / "report",           "--"} +
           measured;
  }
  Rows report() const { return parse_rows(file_text(dir / "report")); }

  /// Without the nodes.
  Rows samples(const std::string& spec, const Words& measured) const {
    EXPECT_EQ(run(command(spec, measured)).status, 0);
    Rows rows = report();
    std::erase_if(rows, [](const Row& row) { return row.text("kind") == "node"; });
    return rows;
  }

  static Words story(const Rows& rows) {
    Words lines;
    for (const Row& row : rows)
      lines.push_back(row.text("kind") + (row.is_null("name") ? "" : " " + row.text("name")));
    return lines;
  }

  static double mib(const Row& row, const std::string& field) { return row.number(field) / 1024; }

  TempDir dir;
  std::string user = test_program("memory_user");
};

TEST_F(Measure, ACommandThatLivesAMillisecondHasABeginningAndAnEnd) {
  const Rows rows = samples("all", {"true"});
  ASSERT_EQ(story(rows), (Words{"begin true", "end true"}));
  EXPECT_GT(rows[1].number("libraries_kib"), rows[0].number("libraries_kib"));
  EXPECT_GT(rows[1].number("code_kib"), 0);
  const Row node = report().front();
  EXPECT_EQ(node.text("kind"), "node");
  EXPECT_EQ(node.number("total_kib"), node.number("free_kib") + node.number("used_kib"));
}

TEST_F(Measure, EachKindOfPageIsWhereItBelongsAndTheyAddUp) {
  const Row end = samples("end", {user, "parts"}).at(0);
  double sum = end.number("code_kib") + end.number("libraries_kib");
  for (const auto& [field, expected] :
       {std::pair("heap_kib", 64), {"data_kib", 8}, {"stack_kib", 2}, {"other_kib", 4}}) {
    EXPECT_NEAR(mib(end, field), expected, 0.5) << field;
    sum += end.number(field);
  }
  EXPECT_EQ(sum, end.number("rss_kib"));
  EXPECT_GT(mib(end, "pss_kib"), 78);
  EXPECT_LT(end.number("pss_kib"), end.number("rss_kib"));
  EXPECT_GT(end.number("virtual_kib"), end.number("rss_kib"));
}

TEST_F(Measure, ThePeakShowsWhatWasGivenBack) {
  const Row end = samples("e", {user, "spike"}).at(0);
  EXPECT_LT(mib(end, "rss_kib"), 10);
  EXPECT_GT(mib(end, "peak_rss_kib"), 60);
}

TEST_F(Measure, AProcessEndsOnceWithItsLastThread) {
  const Rows late = samples("begin:end", {user, "thread"});
  ASSERT_EQ(story(late), (Words{"begin memory_user", "end memory_user"}));
  EXPECT_NEAR(mib(late[1], "heap_kib"), 16, 0.6);
  EXPECT_NEAR(mib(late[1], "stack_kib"), 3.5, 0.6);
  for (int i = 0; i < 10; ++i) {
    const Rows crowd = samples("exit", {user, "crowd"});
    ASSERT_EQ(crowd.size(), 1U);
    EXPECT_NEAR(mib(crowd[0], "heap_kib"), 32, 0.6);
  }
}

TEST_F(Measure, ChildrenAreFollowedUnderTheNameOfWhatTheyRun) {
  EXPECT_EQ(story(samples("b:e", {"sh", "-c", "/bin/true; (:); env /bin/false; :"})),
            (Words{"begin sh", "begin true", "end true", "begin sh", "end sh", "begin env", "begin false",
                   "end false", "end sh"}));
}

TEST_F(Measure, ATimedSampleIsKeptOnlyIfItDiffers) {
  Rows rows = samples("timed", {"sh", "-c", user + " grow; :"});
  EXPECT_EQ(std::erase_if(rows, [](const Row& row) { return row.text("name") == "sh"; }), 1U);
  // Of three periods, two see the same, unless the middle one falls just where the heap is being filled.
  ASSERT_GE(rows.size(), 2U);
  for (std::size_t i = 1; i < rows.size(); ++i)
    EXPECT_GT(rows[i].number("rss_kib"), rows[i - 1].number("rss_kib"));
  EXPECT_EQ(story(rows), Words(rows.size(), "timed memory_user"));
  EXPECT_GE(rows[0].number("seconds"), 1);
  EXPECT_NEAR(mib(rows.back(), "heap_kib") - mib(rows[0], "heap_kib"), 16, 0.5);
}

TEST_F(Measure, TheCommandKeepsItsStreamsArgumentsAndStatus) {
  const Words measured{
      "sh",   "-c",       R"(cat; echo "$@"; ls /proc/$$/fd; grep '^Sig[BI]' /proc/self/status; exit 7)",
      "sh",   "--format", "--",
      "[a,b]"};
  const Outcome outcome = run(Words{agent_program(), "measure", "--"} + measured, {}, "in\n");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.out, run(measured, {}, "in\n").out);
  EXPECT_CONTAINS(outcome.err, "LIBRARIES");
}

TEST_F(Measure, ASignalReachesTheCommandAndItsDeathIsOurs) {
  for (const std::string spec : {"all", "timed"}) {
    Child trapping(
        command(spec, {"sh", "-c", "trap 'exit 9' TERM; echo ready >&2; while sleep 0.05; do :; done"}));
    trapping.await_log("ready");
    EXPECT_EQ(trapping.stop(SIGTERM).status, 9);
  }
  EXPECT_EQ(run(command("end", {"sh", "-c", "kill -USR1 $$"})).status, 128 + SIGUSR1);
  EXPECT_EQ(story(report()).back(), "end sh");
}

TEST_F(Measure, ASignalToTheGroupArrivesOnceAlsoInAGroupOfTheCommandsOwn) {
  for (const std::string job : {"count", "leave-and-count"}) {
    Child measuring(Words{"setsid"} + command("all", {user, job}));
    measuring.await_log("ready");
    // Real-time signals are queued, so none of a pair would be lost.
    ASSERT_EQ(kill(-measuring.pid(), SIGRTMIN), 0);
    measuring.signal(SIGRTMIN);
    EXPECT_EQ(measuring.wait().status, 2) << job;
  }
}

TEST_F(Measure, AStoppedCommandStaysStoppedUntilItIsContinued) {
  Child measuring(command("all", {"sh", "-c", "echo $$ stopping >&2; kill -STOP $$; echo again"}));
  measuring.await_log("stopping");
  const std::string stat = fmt::format("/proc/{}/stat", std::stoi(measuring.err()));
  ASSERT_TRUE(
      eventually([&] { return contains(file_text(stat), ") t ") || contains(file_text(stat), ") T "); }));
  std::this_thread::sleep_for(300ms);
  EXPECT_EQ(measuring.out(), "");
  // Only one: a later one could cancel the SIGSTOP with which LeakSanitizer begins its work at the exit.
  measuring.signal(SIGCONT);
  EXPECT_EQ(measuring.wait().out, "again\n");
}

TEST_F(Measure, WhatOutlivesTheCommandRunsOn) {
  const Outcome outcome = run(
      {agent_program(), "measure", "--", "sh", "-c", "(sleep 1; touch " + dir / "later" + ") & sleep 0.2"});
  EXPECT_CONTAINS(outcome.err, "outlived the command");
  EXPECT_TRUE(eventually([&] { return std::filesystem::exists(dir / "later"); }));
}

TEST_F(Measure, WhereTracingIsForbiddenItSaysSoAndReportsTheRest) {
  // A process has only one tracer. LeakSanitizer would be a third.
  const Outcome outcome = run(Words{agent_program(), "measure", "--output", "/dev/null", "--"} +
                                  command("all", {"sh", "-c", user + " grow; exit 3"}),
                              {"ASAN_OPTIONS=detect_leaks=0"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_CONTAINS(outcome.err, "tracing is forbidden");
  const Rows rows = report();
  const std::string told = join(story(rows), ", ");
  EXPECT_CONTAINS(told, "node, begin sh");
  EXPECT_GE(occurrences(told, "timed memory_user"), 2U);
  EXPECT_NEAR(mib(rows.back(), "heap_kib"), 16, 0.6);
  EXPECT_LACKS(told, "end");
}

TEST_F(Measure, MistakesAreRefusedBeforeTheCommandStarts) {
  dir.write("report", "kept");
  const Words touch{"touch", dir / "ran"};
  EXPECT_EQ(run(command("all:0", touch)).status, 2);
  EXPECT_EQ(run(command("", touch)).status, 2);
  EXPECT_EQ(run(command("all", {})).status, 2);
  EXPECT_CONTAINS(run(Words{agent_program(), "measure"} + touch).err, "put -- before");
  EXPECT_EQ(run(Words{agent_program(), "measure", "--output", dir / "no/folder", "--"} + touch).status, 2);
  EXPECT_FALSE(std::filesystem::exists(dir / "ran"));
  EXPECT_EQ(file_text(dir / "report"), "kept");

  for (const std::string spec : {"all", "timed"}) {
    const Outcome missing = run(command(spec, {"no-such-program"}));
    EXPECT_EQ(missing.status, 127);
    EXPECT_CONTAINS(missing.err, "cannot run no-such-program");
    EXPECT_EQ(run(command(spec, {dir.path()})).status, 126);
  }
}

}  // namespace
}  // namespace hostwalk::test
