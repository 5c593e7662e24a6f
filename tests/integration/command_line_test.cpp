#include <filesystem>

#include "tests/support/expect.hpp"
#include "tests/support/store.hpp"

namespace hostwalk::test {
namespace {

TEST(CommandLine, AWrongOptionIsOneLineAndStatusTwoAndChangesNothing) {
  const Hostwalk hostwalk;
  const std::string list = hostwalk.dir.write("list", "127.0.0.1:1\n127.0.0.1:2 prot=161\n");
  const std::string config = hostwalk.dir.write("config", "[poll]\nintervall = \"5s\"\n");
  const std::map<Words, std::string> mistakes{
      {{}, "no command given"},
      {{"tpo"}, "unknown command 'tpo'; did you mean 'top'?"},
      {{"top", "--sinse", "1h"}, "did you mean '--since'?"},
      {{"top", "extra"}, "unexpected argument 'extra'"},
      {{"top", "--by", "disk"}, "--by: 'disk'"},
      {{"top", "--limit", "-1"}, "--limit"},
      {{"top", "--format", "xml"}, "--format: 'xml'"},
      {{"top", "--sort", "cpu"}, "unknown option '--sort'; expected one of"},
      {{"top", "--at", "soon"}, "--at: 'soon' is not a time"},
      {{"top", "--at", "0300"}, "--at: '0300' is ambiguous"},
      {{"top", "--since", "-1h", "--until", "-2h"}, "is after --until"},
      {{"top", "--at", "1h", "--since", "2h"}, "--at cannot go with"},
      {{"top", "--since", "1h", "--until", "2h"}, "is after --until"},
      {{"history"}, "needs --host"},
      {{"poll"}, "no hosts"},
      {{"poll", "127.0.0.1:99999"}, "the port '99999'"},
      {{"poll", "127.0.0.1:1", "--interval", "0"}, "--interval"},
      {{"poll", "127.0.0.1:1", "--count", "0"}, "--count"},
      {{"poll", "127.0.0.1:1", "--once", "--count", "2"}, "--once cannot go with --count"},
      {{"poll", "127.0.0.1:1", "-v", "4"}, "version '4'"},
      {{"poll", "127.0.0.1:1", "-v", "3"}, "SNMPv3 needs a user"},
      {{"poll", "--hosts", hostwalk.dir / "none"}, "No such file"},
      {{"poll", "--hosts", list}, list + ":2: unknown key 'prot'; did you mean 'port'?"},
      {{"poll", "127.0.0.1:1", "--config", config},
       config + ":2: unknown key 'intervall'; did you mean 'interval'?"},
  };
  for (const auto& [arguments, cause] : mistakes) {
    const Outcome outcome = hostwalk(arguments);
    EXPECT_EQ(outcome.status, 2) << cause;
    EXPECT_CONTAINS(outcome.err, cause);
    EXPECT_EQ(occurrences(outcome.err, "\n"), 1U) << outcome.err;
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_FALSE(std::filesystem::exists(hostwalk.db()));
}

TEST(CommandLine, PollWarnsOfAWatchThatMatchesNoHost) {
  const Hostwalk hostwalk;
  const std::string config = hostwalk.dir.write("config", "[[watch]]\nprocess = 'nginx'\ntags = ['wbe']\n");
  const Outcome outcome =
      hostwalk({"poll", "127.0.0.1:1", "--config", config, "--once", "--timeout", "10ms", "--retries", "0"});
  EXPECT_CONTAINS(outcome.err, config + ":1: the watch 'nginx count' matches no host");
}

TEST(CommandLine, AQueryWithoutHistorySaysWhatToRunAndCreatesNoFile) {
  const Hostwalk hostwalk;
  const Outcome outcome = hostwalk({"top"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_CONTAINS(outcome.err, "run `hostwalk poll HOST` first");
  EXPECT_TRUE(std::filesystem::is_empty(hostwalk.dir.path()));
}

TEST(CommandLine, TheDatabaseIsTheOptionsThenTheEnvironmentsThenTheConfigurationsThenTheUsers) {
  const TempDir dir;
  const auto tried = [&](const Words& options, const Words& environment) {
    return run(Words{hostwalk_program(), "hosts"} + options,
               environment + Words{"HOME=" + dir.path(), "HOSTWALK_CONFIG="})
        .err;
  };
  EXPECT_CONTAINS(tried({"--config", "/dev/null"}, {}), dir / ".local/state/hostwalk/history.db");
  dir.write(".config/hostwalk/hostwalk.toml", "db = \"near.db\"\n");
  EXPECT_CONTAINS(tried({}, {}), dir / ".config/hostwalk/near.db");
  EXPECT_CONTAINS(tried({}, {"HOSTWALK_CONFIG=" + dir.write("other.toml", "db = \"other.db\"\n")}),
                  dir / "other.db");
  EXPECT_CONTAINS(tried({}, {"HOSTWALK_DB=" + dir / "variable.db"}), "variable.db");
  EXPECT_CONTAINS(tried({"--db", dir / "option.db"}, {"HOSTWALK_DB=" + dir / "variable.db"}), "option.db");
}

/// Programs rely on these names; more may follow them.
TEST(CommandLine, EachQueryHasItsFields) {
  Store store;
  store.write({poll_of("web1", kMidnight, 6000, {{"nginx", 600, 1000, 4}})});
  const std::map<Words, std::string> headers{
      {{"top"}, "host,name,cpu_percent,cpu_peak_percent,cpu_host_percent,mem_kib,count"},
      {{"history", "--host", "web1"}, "time,host,name,cpu_percent,mem_kib,count"},
      {{"hosts"}, "host,address,status,error,last_poll,uptime_seconds,cpus,processes,system,source"},
      {{"events"}, "time,host,kind,text"},
      {{"mem", "--pools"}, "host,pool,kib,percent"},
      {{"mem", "--numa"}, "host,node,total_kib,free_kib,used_kib"},
  };
  for (const auto& [arguments, header] : headers)
    EXPECT_CONTAINS(store(arguments + Words{"--format", "csv"}).out, header);
  const Row memory = store.rows({"mem"}).at(0);
  for (const std::string_view field : split(
           "time host total_kib free_kib buffers_kib cached_kib shared_kib available_kib swap_total_kib "
           "swap_used_kib "
           "classic_used_kib classic_used_percent combined_total_kib combined_used_kib combined_used_percent "
           "used_kib used_percent rule",
           " ")) {
    EXPECT_TRUE(memory.fields.contains(std::string(field))) << field;
  }
  EXPECT_EQ(store({"top"}).out,
            "HOST  NAME   CPU%  HOST%       RSS  COUNT\nweb1  nginx  10.0    2.5  1000 KiB      4\n");
}

}  // namespace
}  // namespace hostwalk::test
