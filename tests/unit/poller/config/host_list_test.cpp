#include <sys/stat.h>

#include "poller/config/targets.hpp"
#include "tests/support/child.hpp"
#include "tests/support/expect.hpp"

namespace hostwalk::test {
namespace {

using config::Target;

std::vector<Target> targets_of(std::string_view list, const config::Settings& settings = {},
                               const config::Auth& options = {}) {
  return config::make_targets(config::parse_host_list(list, "list"), settings, options);
}

Words described(std::string_view list) {
  Words lines;
  for (const Target& target : targets_of(list)) {
    lines.push_back(fmt::format(
        "{} {} {} {} v{} [{}]", target.label.name, target.host, target.port, target.credentials.community,
        static_cast<int>(target.credentials.version) + 1, join(target.label.tags, "|")));
  }
  return lines;
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    for (const int shift : {big_endian ? 8 : 0, big_endian ? 0 : 8})
      bytes += static_cast<char>(unit >> shift);
  }
  return bytes;
}

TEST(HostList, ReadsAddressesWithKeys) {
  EXPECT_EQ(described("# comment\n\nweb1.example.net\n192.0.2.7:1161 name=db1 community=s3#cret version=1\n"
                      "[2001:db8::7]:162\ttags=eu,db  # note\n2001:db8::8 NAME=\"two words\" port=7 "
                      "community='a b'\nudp:192.0.2.9"),
            (Words{"web1.example.net web1.example.net 161 public v2 []", "db1 192.0.2.7 1161 s3#cret v1 []",
                   "[2001:db8::7]:162 2001:db8::7 162 public v2 [eu|db]", "two words 2001:db8::8 7 a b v2 []",
                   "udp:192.0.2.9 192.0.2.9 161 public v2 []"}));
}

TEST(HostList, EveryWayOfSavingATableGivesTheSameHosts) {
  const Words expected{"büro 192.0.2.1 1161 a;b v1 [eu|db]", "192.0.2.2 192.0.2.2 161 public v2 []"};
  const std::u16string wide =
      u"\uFEFFip\tname\tport\tcommunity\tversion\ttags\r\n192.0.2.1\tbüro\t1161\ta;b\t1\teu,db\r\n192.0.2."
      u"2\r\n";
  const std::string plain =
      "host,name,port,community,version,tags\n192.0.2.1,büro,1161,a;b,1,\"eu,db\"\n192.0.2.2,,,,,\n";
  const std::string with_mark =
      "\xEF\xBB\xBFHOST,Name,PORT,Community,Version,Tags\r\n"
      "192.0.2.1,büro,1161,a;b,1,\"eu, db\"\r\n192.0.2.2\r\n";
  const std::string latin1 =
      "sep=;\rAddress;name;port;community;version;tags\r"
      "192.0.2.1;b\xFCro;1161;\"a;b\";v1;eu,db\r192.0.2.2";
  const std::string untidy =
      "Inventory, December,,\n\n,,\n# note\nowner, IP Address, Host Name, port, community, version, tags,\n"
      "\"O\"\"Neil\nJr\", 192.0.2.1, büro, 1161.0, a;b, 1.0, eu;db\n"
      ",,,,\n# gone,192.0.2.9\n,\xC2\xA0"
      "192.0.2.2\n,192.0.2.2\nowner, IP Address, Host Name, port, community, version, tags\n";
  for (const std::string& list : Words{plain, with_mark, latin1, untidy, utf16(wide, false),
                                       utf16(wide, true), utf16(wide.substr(1), false)}) {
    EXPECT_EQ(described(list), expected) << printable(list);
  }
  EXPECT_EQ(described("Servers\nHostname\nweb1 # note\n"), Words{"web1 web1 161 public v2 []"});
}

TEST(HostList, WhatIsWrongOrAmbiguousIsNamedWithItsLine) {
  const std::map<std::string, std::string> mistakes{
      {"a\nb comunity=x", "list:2: unknown key 'comunity'; did you mean 'community'?"},
      {"a s3cret", "list:1: word 2 is not key=value"},
      {"a,s3cret", "list:1: 'a,...' is not a host name or address; a CSV file needs a header"},
      {"s3cret@a", "no '@'"},
      {"a:161:s3cret", "HOST:PORT"},
      {"host,port\na,s3cret", "list:2: the port is not a number"},
      {"a version=s3cret", "version is not"},
      {"a name=x name=y", "'name' is given twice"},
      {"a name=", "'name' has no value"},
      {"a name=\"x", "a quote is never closed"},
      {"a:0", "the port '0'"},
      {"a:161 port=162", "two ports"},
      {"192.0.2.010", "without leading zeros"},
      {"[2001:db8::g]", "not an IPv6 address"},
      {"tcp:a:161", "only UDP"},
      {"a version=2d", "version '2d'"},
      {"a auth=prod", "no [auth.prod] table"},
      {"a community=s3cret\n\na", "list:3: 'a' is also at list:1"},
      {"host,tags\na,eu,db", "list:2: the row has more cells than the header"},
      {"host,name\n\"x\ny\",\"a\nb\"", "list:2: "},
      {"host,note\na,\"two\nlines\"\n:161,orphan", "list:4: the host's address is missing"},
      {"host,note\na,\"open\nb,", "list:2: a quote is never closed"},
      {"host,port,Port\n", "the column 'port' is there twice"},
      {"192.0.2.1\nhost\n192.0.2.2", "list:1: this looks like a host, but a header follows on line 2"},
      {"PK\x03\x04", "a workbook"},
      {std::string("abc\n\0", 5), "list:2: not a text file"},
  };
  for (const auto& [list, cause] : mistakes) {
    const std::string message = message_of([&, text = list] { targets_of(text); });
    EXPECT_CONTAINS(message, cause);
    EXPECT_LACKS(message, "s3cret");
  }
}

TEST(HostList, ADuplicateIsPolledOnceWithAllOfItsTags) {
  EXPECT_EQ(described("a tags=x\na tags=y,x\nudp:A:161"), Words{"a a 161 public v2 [x|y]"});
}

TEST(HostList, MoreHostsThanTheLimitAreRefused) {
  std::vector<config::HostEntry> entries;
  for (std::size_t host = 0; host <= config::kMostHosts; ++host)
    entries.push_back({"list", "h" + std::to_string(host)});
  EXPECT_CONTAINS(message_of([&] { config::make_targets(entries, {}, {}); }), "at most 100000 hosts");
}

class Configuration : public testing::Test {
 protected:
  config::Settings read(const std::string& toml, mode_t mode = 0600) {
    const std::string path = dir.write("hostwalk.toml", toml);
    chmod(path.c_str(), mode);
    return config::read_settings(config::find_config(path));
  }

  TempDir dir;
};

TEST_F(Configuration, SecretsComeFromTablesFilesAndTheEnvironment) {
  chmod(dir.write("secret", "from a file\r\n").c_str(), 0600);
  setenv("TEST_SECRET", "from a variable", 1);
  const config::Settings settings = read(
      "[auth.default]\ncommunity = 'usual'\n[auth.prod]\nuser = 'ops'\nauth_protocol = 'SHA-256'\n"
      "auth_password_file = 'secret'\npriv_protocol = 'AES'\npriv_password_env = 'TEST_SECRET'\n");
  const auto targets = targets_of("a\nb auth=prod context=vrf\nc community=own", settings);
  EXPECT_EQ(targets[0].credentials.community, "usual");
  EXPECT_EQ(targets[1].credentials,
            (snmp::Credentials{snmp::Version::v3, "public", "ops", snmp::SecurityLevel::auth_priv, "SHA-256",
                               "from a file", "AES", "from a variable", "vrf"}));
  EXPECT_EQ(targets[2].credentials.community, "own");

  setenv("HOSTWALK_COMMUNITY", "variable", 1);
  EXPECT_EQ(targets_of("a", settings)[0].credentials.community, "variable");
  EXPECT_EQ(targets_of("a", settings, {.community = "option"})[0].credentials.community, "option");
  unsetenv("HOSTWALK_COMMUNITY");
}

TEST_F(Configuration, AFileOfSecretsThatEveryoneCanReadGetsAWarning) {
  testing::internal::CaptureStderr();
  read("[poll]\ninterval = 30\n", 0644);
  read("[auth.a]\ncommunity = 'x'\n", 0640);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  testing::internal::CaptureStderr();
  read("[auth.a]\ncommunity = 'x'\n", 0644);
  EXPECT_CONTAINS(testing::internal::GetCapturedStderr(), "everyone can read it");
}

TEST_F(Configuration, RetentionsDefaultsGiveWayToWhatIsWritten) {
  EXPECT_EQ(read("[retention]\npolls = '200d'").retention.hours, std::chrono::days(200));
  EXPECT_EQ(read("[retention]\ndays = '7d'").retention.polls, std::chrono::days(7));
  EXPECT_EQ(read("[retention]\nmax_size = '1.5 GiB'").retention.max_bytes, 3LL << 29);
}

TEST_F(Configuration, WhatWouldExhaustTheParserIsRefused) {
  const auto repeated = [](std::string_view part, int times) {
    std::string text;
    while (times-- > 0) text += part;
    return text;
  };
  const std::string deep_key = repeated("a.", 40'000) + "a";
  for (const std::string& toml :
       {deep_key + "=1", "[" + deep_key + "]", "x = {" + deep_key + " = 1}",
        repeated("'a' . ", 40'000) + "a=1", R"(x = ["""a"""", '\', "\"", {)" + deep_key + "=1}]"}) {
    EXPECT_CONTAINS(message_of([&] { read("\n" + toml); }), ":2: a configuration has at most 16 parts");
  }
  EXPECT_CONTAINS(message_of([&] { read("x = " + repeated("[", 40'000)); }), "nested");
  EXPECT_CONTAINS(message_of([&] { read("x = [" + repeated("{},", 60'000)); }), "at most 50000 tables");
  EXPECT_CONTAINS(message_of([&] { read("x = [" + repeated("1,", 600'000)); }), "at most 500000 values");
  EXPECT_EQ(read("# " + deep_key + "\n[[watch]]\nprocess = 'x'\nhosts = [" + repeated("'a.b.c',", 1000) + "]")
                .watches.at(0)
                .hosts.size(),
            1000U);
}

TEST_F(Configuration, AMistakeNamesFileLineAndCauseButNoSecret) {
  const std::map<std::string, std::string> mistakes{
      {"\n[pol]", ":2: unknown key 'pol'; did you mean 'poll'?"},
      {"[poll]\ninterval = 'often'", ":2: interval: 'often' is not a duration"},
      {"[poll]\nretries = -1", ":2: 'retries' must be a whole number from 0 to 20"},
      {"[auth.a]\ncommunity = s3cret", ":2: not valid TOML"},
      {"[auth.a]\ncommunity = trus3cret", ":2: not valid TOML"},
      {"[auth.a]\nuser = 'u'\nauth_password = 's3cret'", "at least 8 characters"},
      {"[auth.a]\nuser = 'u'\nauth_password = 's3cret-long'\nauth_protocol = 's3cret'",
       "protocol (auth_protocol in [auth.a]) is not"},
      {"[auth.a]\nuser = 'u'\nlevel = 'authPriv'\nauth_password = 's3cret-long'", "needs a privacy password"},
      {"[auth.a]\ncommunity_env = 'NOT_SET'", "NOT_SET is not set"},
      {"[retention]\npolls = 14", "polls: '14' is less than 1h"},
      {"[retention]\npolls = '9d'\nhours = '2d'", "at least as long as"},
      {"[retention]\nmax_size = 'big'", "is not a size"},
      {"[group]\nname = 'x'", "write each 'group' as [[group]]"},
      {"[[group]]\nname = 'x'", "needs process, path"},
      {"[[group]]\nname = 'x'\nuser = 'y'", "hostwalk-agent's configuration"},
  };
  for (const auto& [toml, cause] : mistakes) {
    const std::string message = message_of([&, text = toml] { read(text); });
    EXPECT_CONTAINS(message, "hostwalk.toml:");
    EXPECT_CONTAINS(message, cause);
    EXPECT_LACKS(message, "s3cret");
  }
  EXPECT_EQ(read("\xEF\xBB\xBF[poll]\r\ninterval = '1m30s'\r\n").poll.interval, 90s);
}

}  // namespace
}  // namespace hostwalk::test
