#include <set>

#include "agent/snmp/catalog.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/fake_proc.hpp"
#include "tests/support/snmpd.hpp"

namespace hostwalk::test {
namespace {

bool is_under(const std::string& name, const std::string& root) { return name.starts_with(root + "."); }

std::string last_part(const std::string& name) { return name.substr(name.rfind('.') + 1); }

/// Walks the standard objects of one snmpd, first its own and then ours. docs/agent.md lists the differences.
class BesideStock : public testing::Test {
 protected:
  BesideStock() {
    parent.await_log("ready");
    stopped.await_log("ready");
    stopped.signal(SIGSTOP);
    eventually([&] { return contains(file_text(fmt::format("/proc/{}/stat", stopped.pid())), ") T "); });
    stock = walk_all();
    const Subagent agent(snmpd);
    ours = walk_all();
  }

  Walked walk_all() const {
    Walked all;
    for (const std::string& root :
         {kHr + ".1", kHr + ".2", kHr + ".3.3", kHr + ".3.8", kHr + ".4", kHr + ".5", kUcdMemory})
      all.merge(snmpd.walk(root));
    return all;
  }

  static bool is_process_cell(const std::string& name) {
    return is_under(name, kHr + ".4") || is_under(name, kHr + ".5");
  }

  /// How far two readings of an object may differ, a moment apart on a busy machine.
  std::int64_t leeway(const std::string& name) const {
    if (name == kHr + ".1.1.0") return 3000;
    if (name == kHr + ".1.6.0") return 100;
    const std::int64_t some_memory = stock.at(kHr + ".2.2.0").number() / 20;
    const std::set<std::string> moving_rows{"7", "8", "11"};
    const std::set<std::string> moving_figures{"4",  "6",  "11", "13", "14", "15", "19",
                                               "21", "22", "24", "25", "26", "27"};
    if (is_under(name, kHr + ".2.3.1.6") ||
        (is_under(name, kHr + ".2.3.1.5") && moving_rows.contains(last_part(name))))
      return some_memory;
    return is_under(name, kUcdMemory) && moving_figures.contains(last_part(name.substr(0, name.size() - 2)))
               ? some_memory
               : 0;
  }

  Child parent{{test_program("workload"), "zombie", "a-rather-long-name", std::string(200, 'x')}};
  Child stopped{{test_program("workload"), "zombie", "stopped"}};
  Snmpd snmpd;
  Walked stock, ours;
};

TEST_F(BesideStock, TheHostsObjectsAreTheSameExceptThatProcessorsHaveALoadAtOnce) {
  EXPECT_GT(stock.size(), 100U);
  for (const auto& [name, theirs] : stock) {
    if (is_process_cell(name)) continue;
    ASSERT_TRUE(ours.contains(name)) << name;
    const Printed& mine = ours.at(name);
    EXPECT_EQ(mine.type, theirs.type) << name;
    if (name == kHr + ".1.2.0" || is_under(name, kHr + ".3.3.1.2")) continue;  // the time of day, and loads
    if (const std::int64_t most = leeway(name); most > 0) {
      EXPECT_LE(std::abs(mine.number() - theirs.number()), most) << name;
    } else {
      EXPECT_EQ(mine.text, theirs.text) << name;
    }
  }
  for (const auto& [name, mine] : ours)
    EXPECT_TRUE(stock.contains(name) || is_process_cell(name) || is_under(name, kHr + ".3.3.1.2")) << name;
  EXPECT_TRUE(ours.contains(kHr + ".3.3.1.2.196608"));
  // snmpd's own hrFSTable points at our rows.
  for (const auto& [name, index] : ours) {
    if (!is_under(name, kHr + ".3.8.1.7")) continue;
    EXPECT_EQ(ours[kHr + ".2.3.1.3." + index.text], ours.at(kHr + ".3.8.1.2." + last_part(name)));
  }
}

TEST_F(BesideStock, ProcessesAreTheSameExceptForZombiesTypeAndIdleKernelThreadsStatus) {
  std::size_t compared = 0;
  for (const auto& [name, index] : stock) {
    if (!is_under(name, kHr + ".4.2.1.1")) continue;
    const std::string pid = index.text;
    const std::string stat = file_text("/proc/" + pid + "/stat");
    const std::string family =
        stat.empty() ? "" : std::string(split(stat.substr(stat.rfind(')') + 2), " ")[1]);
    const bool is_zombie = family == std::to_string(parent.pid());
    const bool is_idle_kernel_thread =
        family == "2" && contains(stat, ") I ") && contains(stat, "(kworker/R-");
    if (!is_zombie && !is_idle_kernel_thread && pid != std::to_string(parent.pid()) &&
        pid != std::to_string(stopped.pid()))
      continue;
    ++compared;
    for (const char* column : {".4.2.1.1.", ".4.2.1.2.", ".4.2.1.3.", ".4.2.1.4.", ".4.2.1.5.", ".4.2.1.6.",
                               ".4.2.1.7.", ".5.1.1.1.", ".5.1.1.2."}) {
      const std::string cell = fmt::format("{}{}{}", kHr, column, pid);
      Printed expected = stock.at(cell);
      if (is_zombie && contains(cell, ".25.4.2.1.6.")) expected.text = "4";
      if (is_idle_kernel_thread && contains(cell, ".25.4.2.1.7.")) expected.text = "2";
      // snmpd has stat's estimate of the RSS.
      if (contains(cell, ".25.5.1.1.2.")) {
        const std::string statm = file_text("/proc/" + pid + "/statm");
        expected.text = std::to_string(std::stol(statm.substr(statm.find(' '))) * agent::page_kib());
      }
      // snmpd rounds user and system time down each by itself.
      if (contains(cell, ".25.5.1.1.1.") && ours.at(cell).number() == expected.number() + 1) continue;
      EXPECT_EQ(ours.at(cell), expected) << cell;
    }
  }
  EXPECT_GE(compared, 3U);
}

/// Existing managers, unchanged, on a host whose right answers are known.
class ExistingManagers : public testing::Test {
 protected:
  ExistingManagers() {
    proc.set_meminfo({"MemTotal 5368709120", "MemFree 1342177280", "MemAvailable 4000000000", "Buffers 0",
                      "Cached 2684354560", "Shmem 0", "SwapTotal 1000000", "SwapFree 900000"});
    for (const int pid : {20, 21, 22})
      proc.set({.pid = pid,
                .name = "imapd",
                .command = {"/usr/sbin/imapd"},
                .cpu_cs = pid,
                .rss_pages = (10 << 20) / sysconf(_SC_PAGESIZE)});
    proc.set({.pid = 23, .name = "imapd", .rss_pages = 0, .state = 'Z'});
    agent.emplace(snmpd, proc.options());
  }

  Outcome plugin(const std::string& name, const Words& options) {
    return run(Words{"perl", "/usr/lib/nagios/plugins/" + name + ".pl", "-H", "127.0.0.1", "-p",
                     std::to_string(snmpd.port), "-C", "public", "-2"} +
               options);
  }

  FakeProc proc;
  Snmpd snmpd;
  std::optional<Subagent> agent;
};

TEST_F(ExistingManagers, CheckSnmpProcessCountsAndWeighs) {
  const Outcome outcome = plugin("check_snmp_process", {"-n", "imapd", "-w", "2", "-c", "1", "-m", "20,30"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_CONTAINS(outcome.out, "3 processes matching imapd");
  EXPECT_CONTAINS(outcome.out, "Mem : 10.0MB OK");
  EXPECT_EQ(plugin("check_snmp_process", {"-n", "pop3d"}).status, 2);
}

TEST_F(ExistingManagers, CheckSnmpStorageSeesFiveTebibytes) {
  const Outcome outcome = plugin("check_snmp_storage", {"-m", "Physical memory", "-w", "70", "-c", "90"});
  EXPECT_EQ(outcome.status, 1) << outcome.out << outcome.err;
  EXPECT_CONTAINS(outcome.out, "75% used (3932160MB/5242880MB)");
}

TEST_F(ExistingManagers, CheckSnmpMemSubtractsTheCacheItself) {
  proc.set_meminfo({"MemTotal 16000000", "MemFree 4000000", "Buffers 0", "Cached 7000000",
                    "SReclaimable 1000000", "Shmem 0", "SwapTotal 1000000", "SwapFree 900000"});
  EXPECT_TRUE(eventually([&] { return snmpd.get(kUcdMemory + ".5.0").number() == 16'000'000; }));
  const Outcome outcome = plugin("check_snmp_mem", {"-N", "-w", "80,50", "-c", "90,70"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_CONTAINS(outcome.out, "Ram : 25%, Swap : 10%");
}

TEST_F(ExistingManagers, SnmpExporterReadsTheStandardTablesAndTheTableByName) {
  const std::string config = snmpd.dir.write("snmp.yml", fmt::format(R"(test:
  walk: [{0}.4.2.1.2, {0}.5.1.1.1, {1}.3.1.5]
  metrics:
  - name: hrSWRunPerfCPU
    oid: {0}.5.1.1.1
    type: gauge
    indexes: [{{labelname: pid, type: gauge}}]
    lookups: [{{labels: [pid], labelname: name, oid: {0}.4.2.1.2, type: DisplayString}}]
  - name: hwNameCpuTime
    oid: {1}.3.1.5
    type: counter
    indexes: [{{labelname: name, type: DisplayString}}]
)",
                                                                     kHr, kHw));
  const std::string listen = "127.0.0.1:" + std::to_string(free_port());
  Child exporter({"prometheus-snmp-exporter", "--config.file=" + config, "--web.listen-address=" + listen});
  exporter.await_log("Listening on");
  const std::string metrics =
      run({"curl", "-sS", fmt::format("http://{}/snmp?module=test&target={}", listen, snmpd.address())}).out;
  EXPECT_CONTAINS(metrics, "hrSWRunPerfCPU{name=\"imapd\",pid=\"21\"} 21\n");
  EXPECT_CONTAINS(metrics, "hwNameCpuTime{name=\"imapd\"} 63\n");
}

/// Each accessible object of the MIB's text, by OID, with the type that it has on the wire.
std::map<std::string, std::string> declared_objects() {
  const std::string folder = std::string(trim(run({"sh", "-c", "echo /usr/lib/erlang/lib/snmp-*/mibs"}).out));
  const Outcome dump =
      run({"smidump", "-f", "python", source_file("mibs/HOSTWALK-MIB.txt")}, {"SMIPATH=" + folder});
  const std::map<std::string, std::string> wire_types{
      {"Counter64", "Counter64"}, {"HwGauge64", "Counter64"}, {"Gauge32", "Gauge32"},
      {"Unsigned32", "Gauge32"},  {"HwPercent", "Gauge32"},   {"TimeTicks", "Timeticks"},
      {"Integer32", "INTEGER"},   {"Enumeration", "INTEGER"}, {"OctetString", "STRING"},
      {"HwText", "STRING"},       {"DisplayString", "STRING"}};
  std::map<std::string, std::string> objects;
  std::string name;
  std::string type;
  for (const std::string_view line : split(dump.out, "\n")) {
    const auto words = split(line, " \t\":,{}");
    if (words.size() == 2 && words[0] == "oid") name = words[1];
    if (words.size() == 2 && words[0] == "basetype") type = words[1];
    if (words.size() >= 2 && words[0] == "type") type = words.back();
    if (words.size() == 2 && words[0] == "access" && words[1] == "readonly")
      objects[name] = wire_types.at(type);
  }
  return objects;
}

TEST(HostwalkMib, ItsTextAndTheServedObjectsAgreeInOidAndType) {
  const FakeProc proc;
  proc.write("1/smaps_rollup", "Pss: 4 kB\n");
  proc.write("vmstat", "pgpgin 1\npgpgout 1\npswpin 1\npswpout 1\npgmajfault 1\noom_kill 1\n");
  proc.write("pressure/memory", "some avg10=0 avg60=0 avg300=0\nfull avg10=0 avg60=0 avg300=0\n");
  for (const char* file : {"pressure/cpu", "pressure/io"})
    proc.write(file, "some avg10=0 avg60=0 avg300=0\n");
  proc.write("loadavg", "0.50 0.40 0.30 1/100 7\n");
  proc.write("mounts", "/dev/vda /dev/shm ext4 rw 0 0\n");
  proc.write("slabinfo", "dentry 300 400 192 21 1 : tunables 0 0 0 : slabdata 18 20 0\n");
  proc.write("spl/kstat/zfs/arcstats", "size 4 2048\nc_min 4 1024\n");
  proc.write("meminfo", file_text(proc.proc() + "/meminfo") + "Slab: 100 kB\n");
  proc.set({.pid = 10, .name = "victim"});
  proc.set({.pid = 11, .name = "server", .cgroup = "0::/a.service\n"});
  proc.write("11/smaps_rollup", "Pss: 4 kB\n");
  proc.write_sys("fs/cgroup/a.service/cpu.stat", "throttled_usec 0\n");
  proc.write_sys("fs/cgroup/a.service/memory.max", "4096\n");
  const Snmpd snmpd;
  const Subagent subagent(snmpd, proc.options() + Words{"--pss"});
  EXPECT_TRUE(eventually([&] { return !snmpd.get(name_cell(3, "victim")).type.empty(); }));
  proc.write("vmstat", "pgpgin 1\npgpgout 1\npswpin 1\npswpout 1\npgmajfault 1\noom_kill 2\n");
  proc.remove("10");
  EXPECT_TRUE(eventually([&] { return !snmpd.get(kHw + ".14.1.2.2").type.empty(); }));
  EXPECT_TRUE(eventually([&] { return !snmpd.get(name_cell(6, "init")).type.empty(); }));

  const agent::Catalog catalog(agent::hostwalk_module().objects);
  std::map<std::string, std::string> served;
  for (const auto& [name, value] : snmpd.walk(kHw)) {
    Oid parts;
    for (const std::string_view part : split(name, ".")) parts.push_back(*parse_number<SubId>(part));
    served[dotted(catalog.object_of(parts)->oid)] = value.type;
  }
  EXPECT_EQ(served.size(), catalog.objects().size());
  EXPECT_EQ(served, declared_objects());
}

}  // namespace
}  // namespace hostwalk::test
