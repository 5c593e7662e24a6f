// Exports of other tools as host lists. The samples are modelled on those tools' source.
#include "common/encoding.hpp"
#include "common/report.hpp"
#include "poller/config/targets.hpp"
#include "tests/support/child.hpp"
#include "tests/support/expect.hpp"

namespace hostwalk::test {
namespace {

class Exports : public testing::Test {
 protected:
  /// A line for each host. What was logged is left in `log`.
  Words hosts_in(std::string_view list) {
    Words lines;
    std::vector<config::Target> targets;
    testing::internal::CaptureStderr();
    const std::string refusal =
        message_of([&] { targets = config::make_targets(config::parse_host_list(list, "list"), {}, {}); });
    log = testing::internal::GetCapturedStderr();
    if (refusal.starts_with("list")) return {refusal};
    for (const config::Target& target : targets) {
      const snmp::Credentials& auth = target.credentials;
      const std::string secret = auth.version != snmp::Version::v3
                                     ? auth.community
                                     : join(Words{auth.user, auth.auth_protocol, auth.auth_password,
                                                  auth.priv_protocol, auth.priv_password},
                                            "/");
      lines.push_back(fmt::format("{} {} {} v{} {} [{}]", target.label.name, target.host, target.port,
                                  static_cast<int>(auth.version) + 1, secret, join(target.label.tags, "|")));
    }
    return lines;
  }

  std::string refusal_of(std::string_view list) { return join(hosts_in(list), "\n"); }

  std::string log;
};

TEST_F(Exports, NoHostsLineIsTakenForAHeader) {
  EXPECT_EQ(hosts_in("kvm1 tags=linux,host\nweb1 tags=linux,web\n"),
            (Words{"kvm1 kvm1 161 v2 public [linux|host]", "web1 web1 161 v2 public [linux|web]"}));
  for (const char* list :
       {"kvm1 tags=a;ip\nweb1", "kvm1\tcommunity=a|address\nweb1", "kvm1 # rack 4, host\nweb1 # rack 5, web",
        "web1\nkvm1 tags=a,hostname", "host\nweb1 port=1161", "web1 port=1161\nhost",
        "kvm1 name=\"a,host,b\"\nweb1", "kvm1 \"name=KVM 1\" tags=linux,host\nweb1 tags=a,b",
        "'kvm1' tags=linux,host\nweb1 tags=a,b"}) {
    EXPECT_EQ(hosts_in(list).size(), 2U) << list;
  }
  EXPECT_CONTAINS(refusal_of("kvm1 tgas=linux,host\nweb1"), "list:1: unknown key 'tgas'");
  EXPECT_CONTAINS(refusal_of("192.0.2.1,host\n192.0.2.2,web"), "needs a header");
  EXPECT_CONTAINS(refusal_of("web1\nhost\nweb2"), "list:1: this looks like a host");
  EXPECT_EQ(hosts_in("Serial # (old),Host\n17,web1"), Words{"web1 web1 161 v2 public []"});
  EXPECT_EQ(hosts_in("alpha\nhost\nbeta"), Words{"beta beta 161 v2 public []"});
  EXPECT_CONTAINS(log, "list:1: 'alpha' is skipped as a title");
}

TEST_F(Exports, AStrayByteChangesNoOtherText) {
  for (const char* list : {"# caf\xE9\na name=münchen", "# café\ra name=m\xFCnchen"})
    EXPECT_EQ(hosts_in(list), Words{"münchen a 161 v2 public []"}) << printable(list);
  for (const char* list : {"b\na name=münchen # caf\xE9", "host,name,notes\na,münchen,caf\xE9"})
    EXPECT_CONTAINS(refusal_of(list), "list:2: this line mixes UTF-8 with another encoding");
  EXPECT_CONTAINS(refusal_of("a\r\nb name=\x81"), "list:2: not UTF-8, UTF-16 or Windows-1252");
}

TEST_F(Exports, AHostMayHaveAnEncoding) {
  for (const char* list : {"a encoding=CP1251\nb", "host,Encoding\na,cp1251\nb,"}) {
    const auto targets = config::make_targets(config::parse_host_list(list, "list"), {}, {});
    EXPECT_EQ(targets.at(0).label.encoding, "cp1251");
    EXPECT_EQ(targets.at(1).label.encoding, "");
  }
  for (const char* list : {"a\nb encoding=klingon", "a\nb encoding=gbk//IGNORE"})
    EXPECT_CONTAINS(refusal_of(list), "list:2: the encoding is unknown");
  EXPECT_CONTAINS(refusal_of("a encoding=utf-16"), "agents do not send names in that encoding");
  EXPECT_EQ(convert_to_utf8("\xC1\xFE\xF0\xEE.exe", "cp1251"), "Бюро.exe");
  EXPECT_EQ(convert_to_utf8("\xE0", "cp1255"), "א");
  EXPECT_EQ(convert_to_utf8("\xD6\xD0\xCE", "gbk"), std::nullopt);
  std::string gbk = "x";
  std::string utf8 = "x";
  for (int count = 0; count < 5000; ++count) {
    gbk += "\xD6\xD0";
    utf8 += "中";
  }
  EXPECT_EQ(convert_to_utf8(gbk, "gbk"), utf8);
}

TEST_F(Exports, LibreNmsDeviceList) {
  for (const char* version : {"5.15.0-91", "22.04"}) {
    EXPECT_EQ(hosts_in(fmt::format("Hostname,IP Address,OS,Version,Status\nweb1,192.0.2.1,Linux,{},Up\n"
                                   "sw1,,IOS,1,Down\nold,192.0.2.3,Linux,,Disabled\n",
                                   version)),
              (Words{"web1 192.0.2.1 161 v2 public []", "sw1 sw1 161 v2 public []"}));
  }
  EXPECT_CONTAINS(log, "warning: list: 'version' is taken for the operating system's");
  EXPECT_EQ(hosts_in("Hostname,IP Address,OS,Version\nsec1,192.0.2.1,linux,1"),
            Words{"sec1 192.0.2.1 161 v1 public []"});
  EXPECT_EQ(hosts_in("Host ID,Host,Status\n7,active,1\n8,other,0").size(), 2U);
  EXPECT_EQ(hosts_in("host,os,version\na,Linux,1\nb,Linux,2c"),
            (Words{"a a 161 v1 public []", "b b 161 v2 public []"}));
  EXPECT_CONTAINS(refusal_of("host,os,version\na,Linux,2d\nb,Linux,2c"), "version '2d'");
}

TEST_F(Exports, LibreNmsDevicesTableAndApi) {
  const Words expected{"web1 192.0.2.1 1161 v1 s3cret []",
                       "db1.example.net 192.0.2.9 161 v3 ops/SHA/password1/AES/password2 []",
                       "192.0.2.4 192.0.2.4 161 v2 public []", "192.0.2.5 192.0.2.5 161 v2 public []"};
  EXPECT_EQ(
      hosts_in(
          "hostname,sysName,overwrite_ip,community,snmpver,port,version,status,disabled,snmp_disable,"
          "transport,authlevel,authname,authpass,authalgo,cryptopass,cryptoalgo\n"
          "192.0.2.1,web1,NULL,s3cret,v1,1161,5.15,1,0,0,udp,authPriv,stale\n"
          "db1.example.net,db1,192.0.2.9,NULL,v3,161,3,0,0,0,udp,authPriv,ops,password1,SHA,password2,AES\n"
          "192.0.2.2,off,,,v2c,161,,1,1,0\n192.0.2.3,ping,,,v2c,161,,1,0,1\n192.0.2.6,far,,,v2c,161,,1,0,0,"
          "tcp\n"
          "192.0.2.4,localhost,,,v2c\n192.0.2.5,localhost,,,v2c\n"),
      expected);
  EXPECT_CONTAINS(log, "'192.0.2.6' is skipped: it uses SNMP over TCP");
  EXPECT_EQ(hosts_in(R"({"status": "ok", "count": 2, "devices": [
    {"hostname": "192.0.2.1", "ip": "192.0.2.1", "sysName": "web1", "overwrite_ip": null, "community": "s3cret",
     "snmpver": "v1", "port": 1161, "version": "5.15", "status": 1, "disabled": 0},
    {"hostname": "192.0.2.2", "disabled": true}]})"),
            Words{expected[0]});
}

TEST_F(Exports, NetBoxDevices) {
  const Words expected{"web1 192.0.2.7 161 v2 public [eu|web]", "db1 2001:db8::7 161 v2 public []"};
  for (const char* column : {"IP Address", "Primary IPv4", "primary_ip"}) {
    EXPECT_EQ(
        hosts_in(fmt::format("Name,Status,{},Tags\nweb1,Active,192.0.2.7/24,\"eu,web\"\npanel,Active,,\n"
                             "pdu,Active,NULL,\ndb1,Active,2001:db8::7/64,NULL\n",
                             column)),
        expected);
    EXPECT_CONTAINS(log, "list:3: 'panel' is skipped: it has no address");
    EXPECT_CONTAINS(log, "list:4: 'pdu' is skipped");
  }
  EXPECT_EQ(
      hosts_in(R"({"count": 90, "next": "https://netbox.example.net/api/dcim/devices/?offset=3", "results": [
    {"name": "web1", "status": {"value": "active"}, "primary_ip": {"address": "192.0.2.7/24"}, "tags": [{"name": "eu"}, {"name": "web"}]},
    {"name": "panel", "primary_ip": null}, {"name": "db1", "primary_ip6": {"address": "2001:db8::7/64"}, "tags": []}]})"),
      expected);
  EXPECT_CONTAINS(log, "only one page");
  EXPECT_CONTAINS(refusal_of("192.0.2.0/24"), "is not a host name or address");
}

TEST_F(Exports, ZabbixHostsInEveryForm) {
  const std::string yaml = R"(zabbix_export:
  version: '7.0'
  hosts:
    - host: web1
      name: 'Web server'
      groups: [{name: 'Linux servers'}]
      interfaces:
        - {ip: 192.0.2.1, interface_ref: if1}
        - type: SNMP
          useip: 'NO'
          dns: web1.example.net
          port: '1161'
          details: {version: SNMPV1, community: '{$SNMP_COMMUNITY}'}
      macros: [{macro: '{$SNMP_COMMUNITY}', value: s3cret}]
    - {host: old, status: DISABLED, interfaces: [{ip: 192.0.2.2}]}
    - {host: server, interfaces: [{interface_ref: if1}]}
)";
  const std::string xml = R"(<?xml version="1.0" encoding="UTF-8"?>
<zabbix_export><version>5.0</version><hosts>
  <host><host>web1</host><groups><group><name>Linux servers</name></group></groups><interfaces>
    <interface><ip>192.0.2.1</ip></interface>
    <interface><type>SNMP</type><useip>NO</useip><dns>web1.example.net</dns><port>1161</port>
      <details><version>SNMPV1</version><community>s3cret</community></details></interface></interfaces></host>
  <host><host>old</host><status>DISABLED</status></host>
  <host><host>server</host><groups/><interfaces><interface><interface_ref>if1</interface_ref></interface></interfaces></host>
</hosts></zabbix_export>)";
  const std::string json =
      R"({"zabbix_export": {"hosts": [{"host": "web1", "groups": [{"name": "Linux servers"}], "interfaces": [
    {"type": "SNMP", "useip": "NO", "dns": "web1.example.net", "port": "1161", "details": {"version": "SNMPV1", "community": "s3cret"}}]},
    {"host": "server", "interfaces": [{"type": "SNMP", "port": "161", "details": {"community": "{$GLOBAL}"}}]}]}})";
  const std::string host_get = R"({"jsonrpc": "2.0", "id": 1, "result": [
    {"hostid": "1", "host": "web1", "status": "0", "hostgroups": [{"name": "Linux servers"}], "interfaces": [
      {"type": "2", "main": "0", "useip": "1", "ip": "192.0.2.8", "port": "161"},
      {"type": "2", "main": "1", "useip": "0", "ip": "", "dns": "web1.example.net", "port": "1161", "details": {"version": "1", "community": "s3cret"}}]},
    {"hostid": "2", "host": "old", "status": "1", "interfaces": [{"ip": "192.0.2.2"}]},
    {"hostid": "3", "host": "server", "interfaces": [{"type": "1", "ip": "127.0.0.1", "port": "10050", "details": []}]}]})";
  const std::string table =
      "hostid,host,status,type,useip,ip,dns,port,version,community,tags\n"
      "1,web1,0,2,0,,web1.example.net,1161,1,s3cret,Linux "
      "servers\n2,old,1,1,1,192.0.2.2\n3,server,0,1,1,127.0.0.1,,10050\n";
  const std::string wrapped = R"({"jsonrpc": "2.0", "result": )" + json_text(yaml) + "}";
  for (const std::string& list : {yaml, xml, json, host_get, table, wrapped}) {
    EXPECT_EQ(hosts_in(list), (Words{"web1 web1.example.net 1161 v1 s3cret [Linux servers]",
                                     "server 127.0.0.1 161 v2 public []"}))
        << list;
  }
  EXPECT_EQ(hosts_in("Name\tInterface\tAvailability\tStatus\na\t192.0.2.1:10050\tZBX\tEnabled\nb\t192.0.2.2:"
                     "1161\tSNMP\tEnabled\nc\t192.0.2.3:161\tSNMP\tDisabled"),
            (Words{"a 192.0.2.1 161 v2 public []", "b 192.0.2.2 1161 v2 public []"}));
  for (
      const char* choices :
      {R"("version": "3", "securitylevel": "2", "authprotocol": "3", "privprotocol": "1")",
       R"("version": "SNMPV3", "securitylevel": "AUTHPRIV", "authprotocol": "SHA256", "privprotocol": "AES128")"}) {
    EXPECT_EQ(
        hosts_in(
            std::string(
                R"([{"host": "a", "interfaces": [{"type": "2", "ip": "192.0.2.1", "details": {"securityname": "ops",
      "authpassphrase": "password1", "privpassphrase": "password2", )") +
            choices + "}}]}]"),
        Words{"a 192.0.2.1 161 v3 ops/SHA-256/password1/AES/password2 []"});
  }
}

TEST_F(Exports, AnsibleGroupsAreTags) {
  EXPECT_EQ(hosts_in(R"({"_meta": {"hostvars": {
      "db1": {"ansible_host": {"__ansible_unsafe": "192.0.2.7"}, "ansible_port": 22, "snmp_community": "s3cret", "hostwalk_port": 1161},
      "web2": {"ansible_host": "{{ lookup('env', 'WEB') }}"}}},
    "all": {"children": ["ungrouped", "prod", "empty"]}, "prod": {"children": ["web", "db"]}, "db": {"hosts": ["db1"]},
    "ungrouped": {"hosts": ["solo"]}, "web": {"hosts": ["web1", "web2", "db1"], "children": ["prod"]}})"),
            (Words{"db1 192.0.2.7 1161 v2 s3cret [db|prod|web]", "solo solo 161 v2 public []",
                   "web1 web1 161 v2 public [prod|web]"}));
  EXPECT_CONTAINS(log, "'web2' is skipped");
  for (const char* source :
       {"[web]\nweb1", "; servers\nsolo\n[prod:children]\nweb", "db1 ansible_host=192.0.2.7", "web[01:20]",
        "---\nall:\n  hosts:\n    web1:", "web:\n  hosts:\n    web1:", "plugin: amazon.aws.aws_ec2"}) {
    EXPECT_CONTAINS(refusal_of(source), "ansible-inventory -i list --list");
  }
  EXPECT_CONTAINS(refusal_of(R"({"all": {"hosts": ["a"], "vars": {"snmp_community": "x"}}})"),
                  "without --export");
}

TEST_F(Exports, WhatIsBrokenOrPastALimitIsRefused) {
  std::string many_hosts;
  for (std::size_t host = 0; host <= config::kMostHosts; ++host) many_hosts += fmt::format("h{}\n", host);
  std::string many_values = R"([{})";
  for (int value = 0; value < 6'000'000; ++value) many_values += ",0";
  std::string repeats;
  for (std::size_t row = 0; row <= 2 * config::kMostHosts; ++row) repeats += "a\n";
  const std::vector<std::pair<std::string, std::string>> lists{
      {"{\n\"all\": oops}", "list:2: not valid JSON"},
      {R"({"jsonrpc": "2.0", "error": {}})", "this is not the output"},
      {"zabbix_export:\n  hosts: [", "not valid YAML"},
      {"zabbix_export: {[a]: b}", "a key must be text"},
      {"<zabbix_export>\n</hosts>", "list:2: not valid XML"},
      {"<?xml version='1.0'?><!DOCTYPE a [<!ENTITY b 'c'>]><a/>", "no DOCTYPE"},
      {std::string(1000, '['), "nested at most 64 deep"},
      {"zabbix_export: " + std::string(1000, '['), "nested at most 64 deep"},
      {"zabbix_export:" + std::string(8 << 20, '\n'), "limit of 8 MiB"},
      {many_values, "limit of 128 MiB"},
      {"host,name\na" + std::string(20'000, ','), "list:2: a row has at most 16384 cells"},
      {"host,name\na" + std::string(2 << 20, ','), "list:2: a line has at most 1 MiB"},
      {"host,name\na,\"" + std::string(2 << 20, '\n'), "list:2: a quote is not closed"},
      {many_hosts + "not a host", "list:100001: one poller takes at most 100000 hosts"},
      {repeats, "at most 200000 entries"}};
  for (const auto& [list, cause] : lists) EXPECT_CONTAINS(refusal_of(list), cause);
}

}  // namespace
}  // namespace hostwalk::test
