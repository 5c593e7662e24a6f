#include "poller/config/host_record.hpp"

#include <algorithm>
#include <unordered_map>

#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "poller/config/address.hpp"

namespace hostwalk::config {
namespace {

using Columns = std::initializer_list<std::string_view>;

/// Where a row has several, the first is contacted. These come before kExportAddressColumns.
const Columns kAddressColumns{"address", "ip", "ipaddress", "host", "hostname"};
/// NetBox's and Zabbix's other names for an address.
const Columns kExportAddressColumns{"primaryip",  "primaryip4",  "primaryipv4", "ipv4address",
                                    "primaryip6", "primaryipv6", "ipv6address"};
/// LibreNMS's columns, and then Zabbix's.
const Columns kExportColumns{"overwriteip", "sysname",     "snmpver",  "snmpversion", "snmpcommunity",
                             "snmpport",    "transport",   "disabled", "snmpdisable", "status",
                             "authname",    "authlevel",   "authalgo", "authpass",    "cryptoalgo",
                             "cryptopass",  "hostid",      "useip",    "dns",         "type",
                             "interface",   "availability"};

bool is_among(std::string_view word, Columns words) { return std::ranges::find(words, word) != words.end(); }

bool has_any(std::span<const std::string> columns, Columns wanted) {
  return std::ranges::any_of(columns, [&](const std::string& column) { return is_among(column, wanted); });
}

std::string_view cell(const HostRecord& record, std::string_view column) {
  const auto found = record.find(column);
  return found == record.end() ? std::string_view() : found->second;
}

std::string_view first_cell(const HostRecord& record, Columns columns) {
  for (const std::string_view column : columns) {
    if (const std::string_view text = cell(record, column); !text.empty()) return text;
  }
  return {};
}

/// Empties the cells in which a database, a script or a person has written that there is no value.
void clear_placeholders(HostRecord& record) {
  for (auto& [column, text] : record) {
    // A community, a tag or a name could really be "none".
    const bool is_free_text =
        is_among(column, {"community", "snmpcommunity", "tags", "name", "auth", "context"});
    // Zabbix looks a macro up in its own settings, which an export does not hold.
    const bool is_macro = text.starts_with("{$") && text.ends_with('}');
    if (is_macro && column.ends_with("community"))
      log::warn_once("macro",
                     "some communities in the host list are Zabbix macros, so those hosts get the default "
                     "one; give it with -c or in [auth.default]");
    if (is_macro || is_among(text, {"NULL", "\\N", "—"}) ||
        (!is_free_text && text.size() <= 4 && is_among(lower(text), {"null", "none", "n/a", "#n/a", "-"})))
      text.clear();
  }
}

/// Rewrites what Zabbix means in its own way. There, status 1 is a disabled host; in LibreNMS it is one that
/// is up.
void translate_zabbix(HostRecord& record) {
  const bool is_host_page = record.contains("interface") && record.contains("availability");
  // A home-made table may well have a "Host ID" and a "Status", in which 1 means active.
  if (!is_host_page && !record.contains("useip")) return;
  if (cell(record, "status") == "1") record["disabled"] = "1";
  if (is_among(lower(cell(record, "useip")), {"0", "no"})) record["ip"] = cell(record, "dns");
  // The port of any interface but SNMP's (type 2) is that of another service, such as Zabbix's own agent.
  if (cell(record, "port") == "10050" || is_among(cell(record, "type"), {"1", "3", "4"}))
    record.erase("port");
  if (is_host_page && first_cell(record, kAddressColumns).empty()) {
    const std::string_view interface = cell(record, "interface");
    const bool is_snmp =
        contains(cell(record, "availability"), "SNMP") && !contains(cell(record, "availability"), "ZBX");
    record["address"] = interface.substr(0, is_snmp ? std::string_view::npos : interface.rfind(':'));
  }
}

bool is_disabled(const HostRecord& record) {
  const auto is_set = [&](std::string_view column) {
    return is_among(lower(cell(record, column)),
                    {"1", "1.0", "1,0", "true", "t", "yes", "y", "x", "disabled"});
  };
  return is_set("disabled") || is_set("snmpdisable") || lower(cell(record, "status")) == "disabled";
}

/// NetBox gives an address with the length of its network's prefix, as in 192.0.2.7/24.
std::string_view without_prefix_length(std::string_view address) {
  const std::size_t slash = address.find('/');
  const bool has_length = slash != std::string_view::npos && is_ip_address(address.substr(0, slash)) &&
                          parse_number<unsigned>(address.substr(slash + 1)).value_or(999) <= 128;
  return has_length ? address.substr(0, slash) : address;
}

void add_address_and_name(HostEntry& entry, const HostRecord& record) {
  // LibreNMS polls overwrite_ip, where it is set, in place of all else.
  entry.address = cell(record, "overwriteip");
  for (const std::string_view column : kAddressColumns) {
    const std::string_view text = cell(record, column);
    if (entry.address.empty()) {
      entry.address = text;
    } else if (column.starts_with("host") && !text.empty()) {
      entry.keys.emplace("name", text);
    }
  }
  if (entry.address.empty()) entry.address = first_cell(record, kExportAddressColumns);
  entry.address = std::string(without_prefix_length(entry.address));

  // A device that LibreNMS knows only by its address has its name in sysName. settle_records() takes it from
  // here.
  const std::string_view host = entry.keys.contains("name") ? entry.keys["name"] : entry.address;
  const bool is_number =
      is_ip_address(host) || is_ip_address(host.substr(0, host.find(':'))) || host.starts_with('[');
  if (const std::string_view name = cell(record, "sysname");
      is_number && !name.empty() && cell(record, "name").empty())
    entry.keys.emplace("sysname", name);
}

void add_snmp_keys(HostEntry& entry, const HostRecord& record) {
  const auto copy = [&](const char* key, std::string_view column) {
    if (const std::string_view text = cell(record, column); !text.empty()) entry.keys.emplace(key, text);
  };
  copy("community", "snmpcommunity");
  if (!cell(record, "snmpport").empty()) entry.keys.erase("port");
  copy("port", "snmpport");
  // Beside a column for the SNMP version, `version` is that of the operating system.
  if (record.contains("snmpver") || record.contains("snmpversion")) entry.keys.erase("version");
  copy("version", "snmpver");
  copy("version", "snmpversion");

  // LibreNMS keeps a device's SNMPv3 fields after it has changed to another version.
  if (!cell(entry.keys, "version").ends_with('3') || cell(record, "authname").empty() ||
      entry.keys.contains("auth"))
    return;
  copy("user", "authname");
  copy("level", "authlevel");
  copy("auth_protocol", "authalgo");
  copy("auth_password", "authpass");
  copy("priv_protocol", "cryptoalgo");
  copy("priv_password", "cryptopass");
}

/// Names hosts by their sysName, unless another host has that name too, as many have "localhost".
void settle_sys_names(std::vector<HostEntry>& entries) {
  std::unordered_map<std::string, std::size_t> uses;
  for (const HostEntry& entry : entries) {
    const std::string_view name = first_cell(entry.keys, {"sysname", "name"});
    ++uses[name.empty() ? entry.address : std::string(name)];
  }
  for (HostEntry& entry : entries) {
    const auto name = entry.keys.extract("sysname");
    if (name && uses[name.mapped()] == 1) entry.keys["name"] = name.mapped();
  }
}

/// Whether the `version` column of a table that describes operating systems holds their versions, and not
/// SNMP's.
bool has_system_versions(const std::vector<HostEntry>& entries, std::span<const std::string> columns) {
  if (has_any(columns, {"snmpver", "snmpversion"}) || !has_any(columns, {"version"}) ||
      !has_any(columns, {"os", "operatingsystem", "platform", "hardware"}))
    return false;
  bool has_other = false;
  for (const HostEntry& entry : entries) {
    const std::string version = lower(cell(entry.keys, "version"));
    if (is_among(version, {"2c", "v1", "v2", "v2c", "v3"}) || version.starts_with("snmp")) return false;
    has_other |= !is_among(version, {"", "1", "2", "3", "1.0", "2.0", "3.0", "1,0", "2,0", "3,0"});
  }
  // A column of nothing but 1, 2 and 3 has always been SNMP's. Ignoring a 3 would send a community in clear.
  return has_other;
}

}  // namespace

std::string column_name(std::string_view heading) {
  std::string name;
  for (const char c : lower(heading)) {
    if (c != ' ' && c != '_' && c != '-' && c != '\n') name += c;
    if (name.ends_with("\u00A0")) name.resize(name.size() - 2);
  }
  return name;
}

bool has_address_column(std::span<const std::string> columns) {
  return has_any(columns, kAddressColumns) || has_any(columns, kExportAddressColumns) ||
         (has_any(columns, {"interface"}) && has_any(columns, {"availability"}));
}

bool is_used_column(std::string_view column) {
  return is_host_key(column) || is_among(column, kAddressColumns) ||
         is_among(column, kExportAddressColumns) || is_among(column, kExportColumns);
}

void check_columns(std::span<const std::string> columns, const std::string& where) {
  for (const std::string& column : columns) {
    if (is_host_key(column) || is_among(column, kAddressColumns)) {
      if (std::ranges::count(columns, column) > 1)
        throw UsageError("{}: the column '{}' is there twice", where, column);
    } else if (!is_used_column(column) && (column.size() > 5 || column == "tag")) {
      // Other columns are ignored, but a slip here would poll with the wrong settings.
      const std::string hint = suggest(column, kHostKeys);
      if (hint.starts_with("did you") || (column.starts_with("snmp") && !has_any(columns, {"snmpver"})))
        log::warning("{}: the column '{}' is ignored; {}", where, column, hint);
    }
  }
}

void add_record(HostCollector& hosts, HostRecord record, std::string where) {
  clear_placeholders(record);
  translate_zabbix(record);
  if (is_disabled(record)) return hosts.skip_disabled(where);

  HostEntry entry{std::move(where)};
  for (const std::string_view key : kHostKeys) {
    if (const std::string_view text = cell(record, key); !text.empty()) entry.keys.emplace(key, text);
  }
  add_address_and_name(entry, record);
  add_snmp_keys(entry, record);
  const std::string_view name = first_cell(record, {"name", "hostname", "sysname"});
  if (entry.address.empty()) return hosts.skip(entry.where, name, "it has no address");
  if (is_among(cell(record, "transport"), {"tcp", "tcp6"}))
    return hosts.skip(entry.where, name, "it uses SNMP over TCP, and only UDP is supported");
  hosts.add(std::move(entry));
}

void settle_records(std::vector<HostEntry>& entries, std::span<const std::string> columns,
                    std::string_view path) {
  if (has_any(columns, {"sysname"})) settle_sys_names(entries);
  if (!has_system_versions(entries, columns)) return;
  log::warning("{}: 'version' is taken for the operating system's; a column 'snmpver' can give SNMP's", path);
  for (HostEntry& entry : entries) entry.keys.erase("version");
}

}  // namespace hostwalk::config
