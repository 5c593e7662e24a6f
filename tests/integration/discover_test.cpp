#include "mibs/standard_oids.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/sim_server.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::test {
namespace {

class Discover : public testing::Test {
 protected:
  /// A host that answers at `address` to `community`.
  TableMib& add(const std::string& community, const std::string& address, const std::string& name,
                const std::vector<SubId>& own = {}) {
    const auto lock = server.pause();
    TableMib& mib = hosts[community + "@" + address];
    mib.set(mib::sysName, 0, text(name));
    mib.set(mib::sysUpTime, 0, ticks(1000));
    mib.set_process(1, "init", 5, 100);
    for (const SubId last : own) mib.cells[child(mib::ipAdEntIfIndex, {127, 9, 0, last})] = integer(1);
    return mib;
  }
  Outcome discover(const Words& arguments) const {
    return hostwalk(Words{"discover", "--port", port, "--config", config, "--timeout", "500ms"} + arguments);
  }

  std::map<std::string, TableMib, std::less<>> hosts;
  SimServer server{{.find = [this](std::string_view key) -> const SimMib* {
                      return hosts.contains(key) ? &hosts.find(key)->second : nullptr;
                    },
                    .whole_loopback = true}};
  std::string port = std::to_string(server.port());
  Hostwalk hostwalk;
  std::string config = hostwalk.dir.write(
      "config", "[auth.old]\ncommunity = 'first-secret'\n[auth.new]\ncommunity = 'second-secret'\n");
};

TEST_F(Discover, AListOfAThousandHostsWithTwoCommunitiesPollsWithoutAnEdit) {
  for (int i = 1; i <= 1000; ++i)
    add(i % 3 == 0 ? "first-secret" : "second-secret", fmt::format("127.9.{}.{}", i / 256, i % 256),
        i % 10 == 0 ? "localhost" : fmt::format("web {}", i));
  const Outcome found = discover({"127.9.0.0/22", "--auth", "old,new", "--rate", "1000"});
  ASSERT_EQ(found.status, 0) << found.err;
  EXPECT_LACKS(found.out + found.err, "-secret");
  EXPECT_CONTAINS(found.out, fmt::format("127.9.0.3:{} name=web-3 auth=old\n", port));
  EXPECT_CONTAINS(found.err, "asked 1022 of 1022 addresses; 1000 answered");
  const Outcome polled = hostwalk({"poll", "--once", "--config", config, "--hosts", "-"}, found.out);
  EXPECT_EQ(polled.status, 0) << polled.err;
  EXPECT_EQ(hostwalk.rows({"hosts", "--status", "ok"}).size(), 1000U);
}

TEST_F(Discover, MergesAHostsOwnAddressesKeepsClonesAndMarksHiddenProcesses) {
  for (const char* address : {"127.9.0.1", "127.9.0.2"}) add("public", address, "router", {1, 2});
  // Both clones have the first one's address too, as hosts do that share a bridge's or a floating one.
  add("public", "127.9.0.3", "clone", {3});
  add("public", "127.9.0.4", "Clone", {3, 4});
  add("public", "127.9.0.5", "!a\"b\n# c=*\x1b").erase(mib::hrSWRunTable);
  add("public", "127.9.0.6", "");
  const Outcome found = discover({"127.9.0.0/29", "127.9.0.3"});
  EXPECT_EQ(
      found.out,
      fmt::format("127.9.0.1:{0} name=router  # also at 127.9.0.2\n127.9.0.3:{0} name=clone-127.9.0.3\n"
                  "127.9.0.4:{0} name=Clone-127.9.0.4\n127.9.0.5:{0} name=a-b-c  # hides its processes\n"
                  "127.9.0.6:{0} name=127.9.0.6\n",
                  port));

  const std::string list =
      hostwalk.dir.write("hosts", fmt::format("127.9.0.2:{0}\n127.9.0.3:{0} name=clone\n", port));
  const std::string fresh = discover({"127.9.0.0/29", "--new", "--hosts", list}).out;
  EXPECT_EQ(occurrences(fresh, "\n"), 3U);
  EXPECT_CONTAINS(fresh, "name=Clone-127.9.0.4");
}

TEST_F(Discover, PrefersTheCredentialThatShowsTheProcesses) {
  add("first-secret", "127.9.0.1", "a").erase(mib::hrSWRunTable);
  add("second-secret", "127.9.0.1", "a");
  EXPECT_EQ(discover({"127.9.0.1", "--auth", "old,new"}).out,
            fmt::format("127.9.0.1:{} name=a auth=new\n", port));
}

TEST_F(Discover, KeepsToItsRateAndItsRange) {
  const Outcome found = discover({"127.9.1.0/27", "--rate", "40"});
  EXPECT_EQ(found.status, 1);
  EXPECT_CONTAINS(found.err, "no host answered");
  EXPECT_EQ(server.requests(), 60U);
  EXPECT_GE(found.wall_seconds, 59.0 / 40);
}

TEST_F(Discover, RefusesBadRangesBeforeItAsksAnything) {
  for (const auto& [arguments, message] : std::vector<std::pair<Words, std::string>>{
           {{"127.0.0.0/15"}, "more than 65536 addresses"},
           {{"127.1.0.0/16", "127.2.0.0/24"}, "more than 65536 addresses"},
           {{"127.0.0.1/33"}, "not an address or a CIDR block"},
           {{"127.0.0.1-9"}, "not an address or a CIDR block"},
           {{"127.0.0.1", "--auth", "nwe"}, "did you mean 'new'"},
           {{"127.0.0.1", "--new"}, "--new needs a host list"}}) {
    const Outcome outcome = discover(arguments);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_CONTAINS(outcome.err, message);
  }
  EXPECT_EQ(server.requests(), 0U);
}

TEST(DiscoverSnmpd, FindsThatDebiansDefaultViewHidesTheProcesses) {
  const Snmpd narrow(
      "sysName db1\nview systemonly included .1.3.6.1.2.1.1\nrocommunity public 127.0.0.1 -V systemonly\n");
  EXPECT_EQ(Hostwalk()({"discover", "127.0.0.1", "--port", std::to_string(narrow.port)}).out,
            narrow.address() + " name=db1  # hides its processes\n");
}

}  // namespace
}  // namespace hostwalk::test
