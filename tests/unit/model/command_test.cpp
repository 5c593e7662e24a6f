#include "model/command.hpp"

#include <random>

#include "model/attribution.hpp"
#include "model/process_name.hpp"
#include "tests/support/expect.hpp"

namespace hostwalk::test {
namespace {

using Argv = std::vector<std::string_view>;

CommandLine line_of(const Argv& words) {
  return {words[0].substr(words[0].rfind('/') + 1), words[0], {words.begin() + 1, words.end()}};
}

TEST(Command, IsTheProgramAndTheWordThatSaysWhatItRuns) {
  const std::vector<std::pair<Argv, std::string>> cases{
      {{"/usr/bin/python3", "/opt/jobs/report.py", "--all"}, "python3 /opt/jobs/report.py"},
      {{"python3.11", "-u", "-W", "ignore", "job.py"}, "python3.11 job.py"},
      {{"python3", "-m", "http.server", "80"}, "python3 -m http.server"},
      {{"perl", "-w", "-I", "lib", "-Mstrict", "/usr/bin/munin"}, "perl /usr/bin/munin"},
      {{"ruby", "-r", "json", "bin/rails", "server"}, "ruby bin/rails"},
      {{"php", "-d", "memory_limit=1G", "-f", "cron.php"}, "php cron.php"},
      {{"node", "--require", "dotenv", "--max-old-space-size=4096", "server.js"}, "node server.js"},
      {{"/bin/bash", "-o", "pipefail", "-e", "/etc/cron.daily/backup"}, "bash /etc/cron.daily/backup"},
      {{"java", "-Xmx2g", "-cp", "a.jar:b.jar", "org.example.Main", "x"}, "java org.example.Main"},
      {{"java", "-Dport=1", "-jar", "billing.jar"}, "java billing.jar"},
      {{"java", "@/opt/app/jvm.args", "hunter2"}, "java"},
      {{"java", "@jvm.args", "-jar", "a.jar"}, "java a.jar"},
      {{"java", "--module=app/app.Main", "hunter2"}, "java app/app.Main"},
      {{"php", "--file=cron.php", "hunter2"}, "php cron.php"},
      {{"node", "--stack-size", "900", "app.js"}, "node app.js"},
      {{"ruby", "--yjit", "bin/rails", "server"}, "ruby bin/rails"},
      {{"perl", "-d:NYTProf", "job.pl"}, "perl job.pl"},
      {{"node", "node_modules/@angular/cli/bin/ng"}, "node node_modules/@angular/cli/bin/ng"},
      {{"sh", "ws/job@tmp/x.sh"}, "sh ws/job@tmp/x.sh"},
      {{"/usr/sbin/nginx", "-g", "daemon off;"}, "nginx"},
      {{"python3"}, "python3"}};
  for (const auto& [words, command] : cases) EXPECT_EQ(command_of(line_of(words)), command);
}

TEST(Command, FromAStockAgentTakesNoPieceOfAValueForTheScript) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"-Ddb.password=my hunter.two M.java", "java M.java"},
      {"-Ddb=user sa hunter2 -jar a.jar", "java a.jar"},
      {"-XX:OnOutOfMemoryError=kill -9 %p org.example.Main", "java org.example.Main"},
      {"-cp " + std::string(124, 'a'), "java ..."}};
  for (const auto& [parameters, command] : cases)
    EXPECT_EQ(command_of(command_line_from_text("java", "/usr/bin/java", parameters)), command);
}

TEST(Command, WithArgumentsThatAreTooLongStillSaysWhatRuns) {
  const std::string class_path(500, 'a');
  EXPECT_EQ(command_with_arguments(line_of({"java", "-cp", class_path, "org.Main"})), "java org.Main ...");
}

TEST(Command, OnWindowsNamesTheServiceOrThePool) {
  EXPECT_EQ(command_of(command_line_from_text("svchost.exe", R"(C:\Windows\system32\)",
                                              "-k NetworkService -p -s Dnscache")),
            "svchost.exe Dnscache");
  EXPECT_EQ(command_of(command_line_from_text("w3wp.exe", R"(c:\windows\system32\inetsrv\)",
                                              R"(-ap "Intranet Pool" -v "v4.0" -a \\.\pipe\x)")),
            "w3wp.exe Intranet Pool");
}

TEST(Command, NeverHasInlineCodeEvenWithItsArguments) {
  for (const Argv& words : std::vector<Argv>{{"sh", "-c", "CODE"},
                                             {"bash", "-ec", "CODE"},
                                             {"python3", "-uc", "CODE"},
                                             {"python3", "-cCODE"},
                                             {"perl", "-lne", "CODE"},
                                             {"ruby", "-e", "CODE"},
                                             {"perl", "-de", "CODE"},
                                             {"fish", "-C", "CODE"},
                                             {"node", "-Z", "run(CODE)"},
                                             {"mysql", "-e", "CODE"},
                                             {"php", "-r", "CODE"},
                                             {"node", "--eval=CODE"},
                                             {"pwsh", "-EncodedCommand", "CODE"},
                                             {"sudo", "sh", "-c", "CODE"}}) {
    EXPECT_EQ(command_of(line_of(words)), words[0]);
    EXPECT_LACKS(command_with_arguments(line_of(words)), "CODE");
  }
}

TEST(Command, WithItsArgumentsMasksWhatLooksSecretAndKeepsTheRest) {
  const std::vector<std::pair<Argv, std::string>> cases{
      {{"backup", "--password", "hunter2", "--full"}, "backup --password *** --full"},
      {{"backup", "--api-token=hunter2"}, "backup --api-token=***"},
      {{"app", "--redis.password", "hunter2"}, "app --redis.password ***"},
      {{"app.exe", "/password", "hunter2"}, "app.exe /password ***"},
      {{"curl", "-sSu", "ann:hunter2"}, "curl -sSu ***"},
      {{"curl", "--proxy-user", "ann:hunter2"}, "curl --proxy-user ***"},
      {{"sqlplus", "ann/hunter2@db1"}, "sqlplus ann/***@db1"},
      {{"java", "-cp", "a.jar", "org.Main"}, "java -cp a.jar org.Main"},
      {{"mysql", "-phunter2", "shop"}, "mysql -p*** shop"},
      {{"curl", "https://ann:hunter2@example.net/x"}, "curl https://***@example.net/x"},
      {{"java", "-Ddb.password=hunter2", "-jar", "a.jar"}, "java -Ddb.password=*** -jar a.jar"},
      {{"deploy", "ghp1aB2cD3eF4gH5iJ6kL7mN8"}, "deploy ***"},
      {{"rsync", "--delete", "/srv/", "/backup/"}, "rsync --delete /srv/ /backup/"}};
  for (const auto& [words, command] : cases) EXPECT_EQ(command_with_arguments(line_of(words)), command);
}

TEST(Command, ARewrittenTitleIsNotCompletedByItsArguments) {
  EXPECT_EQ(whole_name("worker --passwo", "worker --password=Hunter2", ""), "worker --passwo");
  EXPECT_EQ(whole_name("sync ann Hunter", "sync ann Hunter2000", ""), "sync ann Hunter");
  EXPECT_EQ(whole_name("nginx: worker p", "nginx: worker process", ""), "nginx: worker process");
}

TEST(Command, NoMixOfOptionsLetsAnAnnouncedPasswordThrough) {
  const Argv programs{"python3", "java", "node", "perl", "bash", "php", "ruby", "backup"};
  const Argv others{"-u", "-v", "--quiet", "job.py", "-jar", "-W", "--", "-x", "-m"};
  const std::vector<Argv> secrets{
      {"--password", "hunter2"}, {"--password=hunter2"}, {"-Dpass=hunter2"}, {"db://ann:hunter2@db1"}};
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::mt19937 random(seed);
    Argv words{programs[random() % programs.size()]};
    for (auto count = random() % 4; count > 0; --count) words.push_back(others[random() % others.size()]);
    std::ranges::copy(secrets[random() % secrets.size()], std::back_inserter(words));
    words.push_back(others[random() % others.size()]);
    const CommandLine line = line_of(words);
    ASSERT_FALSE(contains(command_of(line) + command_with_arguments(line), "hunter2"))
        << testing::PrintToString(words) << ", seed " << seed;
  }
}

TEST(Attribution, AnyTextSurvivesInALabel) {
  const Attribution who{"a\"b", "sh [x], \\", "", "d\n.service", "cron > é"};
  EXPECT_EQ(attribution_from(to_label(who)), who);
}

TEST(Attribution, ALongChainOfParentsKeepsItsStartAndItsEnd) {
  Attribution parent{.command = "cron", .parents = "init"};
  parent = {.command = "sh", .parents = parents_of_child(parent, true)};
  EXPECT_EQ(parents_of_child(parent, false), "cron > sh");
  for (int i = 0; i < 100; ++i)
    parent = {.command = "make" + std::to_string(i), .parents = parents_of_child(parent, false)};
  EXPECT_TRUE(parent.parents.starts_with("cron > ... > make")) << parent.parents;
  EXPECT_TRUE(parent.parents.ends_with("make97 > make98"));
  EXPECT_LE(parent.parents.size(), 250U);
}

}  // namespace
}  // namespace hostwalk::test
