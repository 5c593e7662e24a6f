#include <gtest/gtest.h>

#include <filesystem>

#include "common/text.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

TEST(Install, AnyPrefixGetsProgramsThatRunAndUnitsThatVerify) {
  const TempDir prefix;
  ASSERT_EQ(run({"cmake", "--install", test_program(".."), "--prefix", prefix.path()}).status, 0);
  EXPECT_CONTAINS(run({prefix / "bin/hostwalk", "--version"}).out, HOSTWALK_VERSION " (schema ");
  EXPECT_CONTAINS(run({prefix / "bin/hostwalk-agent", "--version"}).out, HOSTWALK_VERSION);
  for (const std::string name : {"hostwalk", "hostwalk-web", "hostwalk-agent"}) {
    const std::string unit = prefix / ("lib/systemd/system/" + name + ".service");
    EXPECT_CONTAINS(file_text(unit), "ExecStart=" + prefix / "bin/hostwalk");
    const Outcome verified = run({"systemd-analyze", "verify", "--man=no", unit});
    EXPECT_EQ(verified.status, 0);
    EXPECT_LACKS(verified.err, "hostwalk");
  }
}

/// The words that `program COMMAND --help` lists, and those of its commands in turn.
void collect_words(const Words& command, Words& words) {
  const std::string help =
      run(Words{"bash", "-c", R"(source "$0"; _hostwalk_help "$@")", source_file("etc/completion.bash")} +
          command)
          .out;
  for (const std::string_view line : split(help, "\n")) {
    if (!line.starts_with("  ") || line[2] == ' ' || std::isupper(line[2]) != 0) continue;
    for (const std::string_view word : split(split(line, " ").front(), ",")) {
      words.emplace_back(word);
      if (!word.starts_with('-')) collect_words(command + Words{words.back()}, words);
    }
  }
}

TEST(Install, TheManPagesNameEveryCommandAndOption) {
  for (const std::filesystem::path program : {hostwalk_program(), agent_program()}) {
    std::string page = file_text(source_file("docs/man/" + program.filename().string() + ".1"));
    std::erase(page, '\\');
    Words words;
    collect_words({program}, words);
    EXPECT_GT(words.size(), 20U);
    for (const std::string& word : words) EXPECT_TRUE(contains(page, word)) << word;
  }
}

TEST(Install, BashCompletesCommandsOptionsValuesAndNamesAsText) {
  Store store;
  store.write(
      {poll_of("web1", kMidnight, 6000, {{"$(touch ran)", 1, 1, 1}}), poll_of("db1", kMidnight, 6000, {})});
  const auto complete = [&](const Words& typed) {
    const std::string script = R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                                  _hostwalk "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo -n "${COMPREPLY[*]}")";
    return run(Words{"bash", "-c", script, source_file("etc/completion.bash")} + typed).out;
  };
  EXPECT_EQ(complete({hostwalk_program(), "h"}), "history hosts");
  EXPECT_EQ(complete({hostwalk_program(), "db", "b"}), "backup");
  EXPECT_EQ(complete({hostwalk_program(), "top", "--fleet", "--b"}), "--by --busy");
  EXPECT_EQ(complete({hostwalk_program(), "top", "--by", ""}),
            "cpu mem count swap io read write wait files throttled mem-limit growth");
  EXPECT_EQ(complete({hostwalk_program(), "top", "--db", store.db(), "--host", "w"}), "web1");
  EXPECT_EQ(complete({hostwalk_program(), "top", "--db", store.db(), "--name", ""}), R"(\$\(touch\ ran\))");
  EXPECT_EQ(complete({agent_program(), "measure", "--m"}), "--memory-usage");
}

}  // namespace
}  // namespace hostwalk::test
