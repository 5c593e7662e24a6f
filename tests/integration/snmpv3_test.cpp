#include <algorithm>
#include <list>

#include "tests/support/expect.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::test {
namespace {

const Words kGood{"-v3", "-u",          "ops", "-l",  "authPriv", "-a",         "SHA-256",
                  "-A",  "auth-secret", "-x",  "AES", "-X",       "priv-secret"};
const std::string kUser = "createUser ops SHA-256 auth-secret AES priv-secret\nrouser ops priv\n";

std::string private_file(const Hostwalk& hostwalk, const std::string& name, const std::string& content) {
  std::string path = hostwalk.dir.write(name, content);
  run({"chmod", "600", path});
  return path;
}

TEST(SnmpV3, EveryPairOfAlgorithmsWorksAgainstSnmpd) {
  std::string users = "createUser open\nrouser open noauth\n";
  std::string config = "[auth.open]\nuser = 'open'\n";
  Words names{"open"};
  for (const std::string auth : {"MD5", "SHA", "SHA-224", "SHA-256", "SHA-384", "SHA-512"}) {
    for (const std::string priv : {"", "DES", "AES", "AES-192", "AES-256", "AES-192-C", "AES-256-C"}) {
      const std::string& name = names.emplace_back(fmt::format("{}_{}", auth, priv));
      users += fmt::format("createUser {0} {1} auth-secret {2} {3}\nrouser {0} {4}\n", name, auth, priv,
                           priv.empty() ? "" : "priv-secret", priv.empty() ? "auth" : "priv");
      config += fmt::format(
          "[auth.{0}]\nuser = '{0}'\nauth_protocol = '{1}'\nauth_password = 'auth-secret'\n", name, auth);
      if (!priv.empty()) config += fmt::format("priv_protocol = '{}'\npriv_password = 'priv-secret'\n", priv);
    }
  }
  const Snmpd snmpd(users);
  std::string list;
  for (const std::string& name : names) list += fmt::format("{0} name={1} auth={1}\n", snmpd.address(), name);
  const Hostwalk hostwalk;
  const Outcome outcome = hostwalk(
      {"poll", "--once", "--debug", "--hosts", "-", "--config", private_file(hostwalk, "config", config)},
      list);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_CONTAINS(outcome.err, "43 polls: 43 ok");
  EXPECT_LACKS(outcome.err + file_text(hostwalk.db()), "-secret");
}

TEST(SnmpV3, ClonesWithOneEngineIdAndOtherBootsAndPasswordsAreBothPolled) {
  const auto clone = [](int boots, const std::string& password) {
    return fmt::format(
               "engineID clone\noldEngineID 0x80001f8804636c6f6e65\nengineBoots {0}\ncreateUser ops SHA {1} "
               "AES {1}\nrouser ops priv\n",
               boots - 1, password) +
           Snmpd::kOpenAccess;
  };
  const Snmpd old(clone(51, "first-secret"));
  const Snmpd young(clone(2, "second-secret"));
  EXPECT_EQ(old.get("1.3.6.1.6.3.10.2.1.1.0"), young.get("1.3.6.1.6.3.10.2.1.1.0"));
  EXPECT_EQ(old.get("1.3.6.1.6.3.10.2.1.2.0").number(), 51);
  EXPECT_EQ(young.get("1.3.6.1.6.3.10.2.1.2.0").number(), 2);

  std::string config;
  for (const char* name : {"first", "second"}) {
    config += fmt::format(
        "[auth.{0}]\nuser = 'ops'\nauth_protocol = 'SHA'\npriv_protocol = 'AES'\nauth_password = "
        "'{0}-secret'\npriv_password = '{0}-secret'\n",
        name);
  }
  const Hostwalk hostwalk;
  const Outcome outcome = hostwalk({"poll", "--count", "4", "--interval", "300ms", "--hosts", "-", "--config",
                                    private_file(hostwalk, "config", config)},
                                   old.address() + " auth=first\n" + young.address() + " auth=second\n");
  EXPECT_EQ(occurrences(outcome.err, "2 polls: 2 ok"), 4U) << outcome.err;
}

TEST(SnmpV3, ARestartOfSnmpdBetweenPollsCostsNoPoll) {
  const auto with_engine = [](const std::string& id, const std::string& hex, int boots) {
    return fmt::format("engineID {}\noldEngineID 0x80001f8804{}\nengineBoots {}\n{}", id, hex, boots, kUser);
  };
  Snmpd snmpd(with_engine("a", "61", 10));
  const Hostwalk hostwalk;
  Child poller(hostwalk.command(
      Words{"poll", "--count", "4", "--interval", "3s", "--retries", "4", snmpd.address()} + kGood));
  // The boots rise; then they fall, as after a restore; then it is another engine.
  int round = 0;
  for (const std::string& config :
       {with_engine("a", "61", 11), with_engine("a", "61", 1), with_engine("b", "62", 1)}) {
    poller.await_log(fmt::format("round {}:", ++round));
    snmpd.process().stop(SIGKILL);
    snmpd.dir.write("state/snmpd.conf", "");
    snmpd.dir.write("snmpd.conf", config);
    snmpd.start();
  }
  const Outcome outcome = poller.wait();
  EXPECT_EQ(occurrences(outcome.err, "1 poll: 1 ok"), 4U) << outcome.err;
  EXPECT_TRUE(hostwalk.rows({"events"}).empty());
}

TEST(SnmpV3, ARefusalIsDeniedAndNamesWhatIsWrong) {
  const Snmpd snmpd(kUser);
  const std::vector<std::tuple<std::string, std::string, std::string>> mistakes{
      {"-u", "nobody", "unknown user name"},
      {"-A", "wrong-secret", "wrong authentication password or algorithm"},
      {"-a", "SHA", "wrong authentication password or algorithm"},
      {"-X", "wrong-secret", "privacy password or algorithm"},
      {"-x", "DES", "privacy password or algorithm"},
      {"-l", "authNoPriv", "security level"}};
  for (const auto& [option, value, cause] : mistakes) {
    Words options = kGood;
    *(std::ranges::find(options, option) + 1) = value;
    const Hostwalk hostwalk;
    EXPECT_EQ(
        hostwalk(Words{"poll", "--once", "--timeout", "1s", "--retries", "0", snmpd.address()} + options)
            .status,
        1);
    const Row host = hostwalk.rows({"hosts"}).at(0);
    EXPECT_EQ(host.text("status"), "denied") << option;
    EXPECT_CONTAINS(host.text("error"), cause);
    EXPECT_CONTAINS(host.text("error"), " " + option);
  }
}

TEST(SnmpV3, ARefusalNamesTheKeyOrTheVariableThatGaveTheSetting) {
  const Snmpd snmpd(kUser);
  const Hostwalk hostwalk;
  private_file(hostwalk, "password", "wrong-secret\n");
  const std::string good = "user = 'ops'\nauth_protocol = 'SHA-256'\nauth_password = 'auth-secret'\n";
  // Each host has the table of its own name.
  const std::vector<std::tuple<std::string, std::string, std::string>> mistakes{
      {"a", "user = 'nobody'", "check user in [auth.a]"},
      {"b", "user = 'ops'\nauth_password_file = 'password'",
       "check auth_password_file in [auth.b] and auth_protocol in [auth.b] (not set)"},
      {"c", good + "priv_protocol = 'AES'\npriv_password_env = 'PRIVACY'",
       "check $PRIVACY (priv_password_env in [auth.c]) and priv_protocol in [auth.c]"},
      {"d", good + "level = 'authNoPriv'", "level in [auth.d]"}};
  std::string config = "[auth.default]\nuser = 'ops'\nauth_protocol = 'SHA-256'\n";
  std::string list = snmpd.address() + " name=default\n";
  for (const auto& [name, table, mend] : mistakes) {
    config += fmt::format("[auth.{}]\n{}\n", name, table);
    list += fmt::format("{0} name={1} auth={1}\n", snmpd.address(), name);
  }
  const Outcome outcome =
      run(hostwalk.command({"poll", "--once", "--timeout", "1s", "--retries", "0", "--hosts", "-", "--config",
                            private_file(hostwalk, "config", config)}),
          {"PRIVACY=wrong-secret", "HOSTWALK_AUTH_PASSWORD=wrong-secret"}, list);
  EXPECT_CONTAINS(outcome.err, "5 polls: 5 denied");
  EXPECT_LACKS(outcome.err + file_text(hostwalk.db()), "-secret");
  const Rows hosts = hostwalk.rows({"hosts"});
  for (const auto& [name, table, mend] : mistakes)
    EXPECT_CONTAINS(row_with(hosts, "host", name).text("error"), mend);
  EXPECT_CONTAINS(row_with(hosts, "host", "default").text("error"),
                  "check $HOSTWALK_AUTH_PASSWORD and auth_protocol in [auth.default]");
}

TEST(SnmpV3, AnSnmpdThatAnswersLargeRequestsWithGenErrGivesEveryProcess) {
  const Snmpd snmpd("[snmp] sendMessageMaxSize 1400\n" + kUser);
  std::list<Child> sleepers;
  for (int i = 0; i < 60; ++i) sleepers.emplace_back(Words{"sleep", "100"});
  for (const Child& sleeper : sleepers)
    ASSERT_TRUE(
        eventually([&] { return file_text(fmt::format("/proc/{}/comm", sleeper.pid())) == "sleep\n"; }));
  const Outcome large = run(Words{"snmpbulkget", "-Cr33"} + kGood +
                            Words{snmpd.address(), kHr + ".4.2.1.2", kHr + ".5.1.1.1", kHr + ".5.1.1.2"});
  EXPECT_CONTAINS(large.err, "genError");

  const Hostwalk hostwalk;
  const Outcome outcome = hostwalk(Words{"poll", "--once", snmpd.address()} + kGood);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_GE(hostwalk.top("sleep").number("count"), 60);
  EXPECT_GT(hostwalk.rows({"mem"}).at(0).number("used_kib"), 0);
}

TEST(SnmpV3, AContextIsSent) {
  const Snmpd inner;
  const Snmpd outer(
      fmt::format("createUser ops SHA-256 auth-secret AES priv-secret\nrouser ops priv .1 guest\nproxy -Cn "
                  "guest -v2c -c public {} .1.3\n",
                  inner.address()));
  const Hostwalk hostwalk;
  const Words poll = Words{"poll", "--once", "--timeout", "1s", outer.address()} + kGood;
  EXPECT_EQ(hostwalk(poll + Words{"-n", "guest"}).status, 0);
  EXPECT_EQ(hostwalk(poll + Words{"-n", "other"}).status, 1);
  EXPECT_CONTAINS(hostwalk.rows({"hosts"}).at(0).text("error"), "context");
}

}  // namespace
}  // namespace hostwalk::test
