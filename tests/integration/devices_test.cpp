#include <filesystem>
#include <set>

#include "common/file.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::test {
namespace {

namespace fs = std::filesystem;

/// HOSTWALK_WALKS names a folder of walks in snmpsim's format, with an expected.tsv.
TEST(RecordedDevices, GiveTheirExpectedValues) {
  const std::string folder = environment("HOSTWALK_WALKS");
  if (folder.empty()) GTEST_SKIP() << "HOSTWALK_WALKS is not set";
  const LoopbackAgent replay;
  for (const char* name : {"data", "cache"}) {
    fs::create_directory(replay.dir / name);
    fs::permissions(replay.dir / name, fs::perms::all);
  }
  for (const auto& file : fs::directory_iterator(folder)) {
    if (file.path().extension() == ".snmprec") fs::copy(file, replay.dir / "data");
  }
  // It will not run as root. At its default of 64 values, version 0.4.5 loops on a GETBULK of three columns.
  const Words as_nobody = geteuid() == 0 ? Words{"setpriv", "--reuid=65534", "--regid=65534",
                                                 "--clear-groups", "--pdeathsig=KILL"}
                                         : Words{};
  Child snmpsim(as_nobody + Words{"snmpsimd", "--data-dir=" + replay.dir / "data",
                                  "--cache-dir=" + replay.dir / "cache", "--v2c-arch",
                                  "--max-varbinds=1000000", "--agent-udpv4-endpoint=" + replay.address()});
  snmpsim.await_log("Listening at");

  const std::string table = file_text(folder + "/expected.tsv");
  const auto lines = split(table, "\n");
  ASSERT_GT(lines.size(), 1U);
  std::string list;
  for (const std::string_view line : std::span(lines).subspan(1))
    list += fmt::format("{0} name={1} community={1}\n", replay.address(), split(line, "\t")[0]);
  const Hostwalk hostwalk;
  hostwalk({"poll", "--once", "--hosts", "-", "--timeout", "20s"}, list);

  const Rows hosts = hostwalk.rows({"hosts"});
  const Rows memory = hostwalk.rows({"mem"});
  // AIX's agent calls eight programs after the package that they came in.
  const Rows inetd = hostwalk.rows({"top", "--host", "aix-*", "--name", "inetd", "--name", "bos.net*"});
  ASSERT_EQ(inetd.size(), 1U);
  EXPECT_EQ(inetd[0].number("mem_kib"), 796);
  const Rows disks = hostwalk.rows({"df"});
  std::set<std::string> mounts;
  for (const Row& disk : disks) {
    const std::string mount = disk.text("mount");
    EXPECT_TRUE(mounts.insert(disk.text("host") + " " + mount).second) << mount;
    for (const char* part :
         {"Label:", "mounted on", "/run", "/sys/", "/dev/shm", "/packages/mnt", "/opt/ruckus"})
      EXPECT_LACKS(mount, part);
    EXPECT_LE(disk.fields.at("used_kib").number, disk.fields.at("total_kib").number) << mount;
  }
  EXPECT_TRUE(row_with(disks, "mount", "/ifs").is_null("used_percent")) << "its size has wrapped";
  EXPECT_EQ(row_with(disks, "mount", "Z:\\").number("used_percent"), 94.78);
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const auto pieces = split(line, "\t");
    const Words cells(pieces.begin(), pieces.end());
    SCOPED_TRACE(cells[0]);
    const Row host = row_with(hosts, "host", cells[0]);
    EXPECT_TRUE(host.text("status") == "ok" || host.text("status") == "no-processes") << host.text("error");
    EXPECT_EQ(host.fields.at("cpus").number, parse_number<double>(cells[1]));
    const auto used = row_with(memory, "host", cells[0]).fields.at("used_percent").number;
    EXPECT_GE(used, parse_number<double>(cells[2]));
    EXPECT_LE(used, parse_number<double>(cells[3]));
    if (cells[4] == "-") continue;
    const Row largest = hostwalk.rows({"top", "--by", "mem", "--host", cells[0]}).at(0);
    EXPECT_EQ(largest.text("name"), cells[4]);
    EXPECT_EQ(largest.number("mem_kib"), std::stod(cells[5]));
  }
}

TEST(Probe, NamesTheLinesThatMendDebiansDefaultViewAndTheyDo) {
  const std::string debian =
      "view systemonly included .1.3.6.1.2.1.1\nview systemonly included .1.3.6.1.2.1.25.1\nrocommunity "
      "public 127.0.0.1 -V systemonly\n";
  const Snmpd narrow(debian);
  const Hostwalk hostwalk;
  EXPECT_EQ(hostwalk({"poll", "--once", narrow.address()}).status, 1);
  EXPECT_EQ(hostwalk.rows({"hosts"}).at(0).text("status"), "no-processes");

  const Outcome outcome = hostwalk({"probe", narrow.address(), "--format", "json"});
  EXPECT_EQ(outcome.status, 1);
  std::string mends;
  for (const Row& row : parse_rows(outcome.out)) {
    if (!row.is_null("mend")) mends += row.text("mend").substr(row.text("mend").find("view ")) + "\n";
  }
  const Snmpd mended(debian + mends);
  const Subagent agent(mended);
  std::map<std::string, std::string> statuses;
  for (const Row& row : hostwalk.rows({"probe", mended.address()}))
    statuses[row.text("item")] = row.text("status");
  // The other items depend on the agent's privileges and on the kernel, and not on the view.
  for (const char* item : {"snmp", "uptime", "cpus", "processes", "memory", "hostwalk-agent", "details"})
    EXPECT_EQ(statuses[item], "ok") << item;
}

TEST(Probe, TakesAListedHostsCredentialsAndStoresNothing) {
  const Snmpd snmpd("rocommunity s3cret 127.0.0.1\n");
  const Hostwalk hostwalk;
  const Outcome listed =
      hostwalk({"probe", "db1", "--hosts", "-"}, snmpd.address() + " name=db1 community=s3cret\n");
  EXPECT_EQ(listed.status, 0) << listed.err;
  EXPECT_LACKS(listed.out, "s3cret");
  const Outcome unlisted = hostwalk({"probe", snmpd.address(), "--timeout", "200ms"});
  EXPECT_EQ(unlisted.status, 1);
  EXPECT_CONTAINS(unlisted.out, "the community");
  EXPECT_TRUE(fs::is_empty(hostwalk.dir.path()));
}

TEST(Probe, GoesOnWithoutAConfiguredListThatItCannotRead) {
  const Snmpd snmpd;
  const Hostwalk hostwalk;
  const std::string config = hostwalk.dir.write("config", "hosts = 'absent'\n");
  const Outcome outcome = hostwalk({"probe", snmpd.address(), "--config", config});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_CONTAINS(outcome.err, "going on without its credentials");
  // One that is asked for must be there.
  EXPECT_EQ(hostwalk({"probe", snmpd.address(), "--hosts", hostwalk.dir / "absent"}).status, 2);
}

}  // namespace
}  // namespace hostwalk::test
