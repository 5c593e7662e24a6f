#include "poller/config/inventory.hpp"

#include <algorithm>
#include <set>

#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "poller/config/document.hpp"
#include "poller/config/host_record.hpp"

namespace hostwalk::config {
namespace {

using Node = boost::json::value;

/// Null if there is none.
const Node& member(const Node& node, std::string_view key) {
  static const Node none;
  const Node* const found = node.is_object() ? node.get_object().if_contains(key) : nullptr;
  return found != nullptr ? *found : none;
}

std::span<const Node> items(const Node& node) {
  return node.is_array() ? std::span(node.get_array().data(), node.get_array().size())
                         : std::span<const Node>();
}

const boost::json::object& members(const Node& node) {
  static const boost::json::object none;
  return node.is_object() ? node.get_object() : none;
}

/// Empty for null, and for what has no text.
std::string text_of(const Node& node) {
  if (node.is_string()) return std::string(node.get_string());
  if (node.is_int64()) return std::to_string(node.get_int64());
  if (node.is_double()) return fmt::format("{}", node.get_double());
  if (node.is_bool()) return node.get_bool() ? "1" : "0";
  // Ansible wraps text that came from outside, as in an inventory from a cloud.
  return node.is_object() ? text_of(member(node, "__ansible_unsafe")) : "";
}

std::string text_of(const Node& node, std::string_view key) { return text_of(member(node, key)); }

/// A list of texts, or of objects with a name, as a `tags` cell.
std::string names_of(const Node& list) {
  std::string names;
  for (const Node& item : items(list))
    names += (item.is_object() ? text_of(item, "name") : text_of(item)) + ",";
  return names;
}

/// A tree has no line numbers, so a message names the host.
std::string place_of(std::string_view path, std::string_view host) {
  return fmt::format("{}: host '{:.100}'", path, host);
}

// Ansible

using GroupParents = std::map<std::string, std::set<std::string>, std::less<>>;

/// Adds the group, and the groups that it is part of, to a host's tags.
void add_group_tags(std::set<std::string_view>& tags, std::string_view group, const GroupParents& parents,
                    std::string_view path) {
  if (group == "all" || group == "ungrouped" || !tags.insert(group).second) return;
  if (tags.size() > kMostTags || group.size() > kLongestLabel)
    throw UsageError(
        "{}: group '{:.100}': a host has at most {} tags of {} bytes, and each of its groups is one", path,
        group, kMostTags, kLongestLabel);
  if (const auto found = parents.find(group); found != parents.end()) {
    for (const std::string& parent : found->second) add_group_tags(tags, parent, parents, path);
  }
}

/// The key of a list that an Ansible variable gives, or "address"; empty if it gives none. `ansible_port` is
/// SSH's.
std::string_view key_of_variable(std::string_view variable) {
  if (variable == "ansible_host" || variable == "ansible_ssh_host") return "address";
  if (variable == "snmp_community" || variable == "snmp_port" || variable == "snmp_version")
    return variable.substr(5);
  return variable.starts_with("hostwalk_") && is_host_key(variable.substr(9)) ? variable.substr(9) : "";
}

void add_ansible_host(HostCollector& hosts, const std::string& name, const Node& variables,
                      const std::set<std::string_view>& tags, std::string_view path) {
  HostEntry entry{place_of(path, name), name};
  for (const auto& [variable, value] : members(variables)) {
    const std::string_view key = key_of_variable(variable);
    if (key.empty()) continue;
    const std::string text = value.is_array() ? names_of(value) : text_of(value);
    if (contains(text, "{{") || !member(value, "__ansible_vault").is_null()) {
      if (key == "address") return hosts.skip(path, name, "its address is a template or encrypted");
      const std::string warning = fmt::format("{}: {} is ignored where it is a template or encrypted", path,
                                              std::string_view(variable));
      log::warn_once(warning, warning);
    } else if (!text.empty() && (!variable.starts_with("snmp_") || !entry.keys.contains(key)) &&
               (variable != "ansible_ssh_host" || !entry.keys.contains(key))) {
      entry.keys.insert_or_assign(std::string(key), text);
    }
  }
  if (auto address = entry.keys.extract("address")) {
    entry.address = std::move(address.mapped());
    entry.keys.emplace("name", name);
  }
  for (const std::string_view tag : tags) entry.keys["tags"].append(",").append(tag);
  hosts.add(std::move(entry));
}

std::vector<HostEntry> read_ansible(const Node& inventory, std::string_view path) {
  GroupParents parents;
  std::map<std::string, std::vector<std::string_view>> groups_of_hosts;
  for (const auto& [group, content] : members(inventory)) {
    for (const Node& child : items(member(content, "children"))) parents[text_of(child)].emplace(group);
    // An inventory script may give a group as a bare list of hosts.
    for (const Node& host : items(content.is_array() ? content : member(content, "hosts"))) {
      groups_of_hosts[text_of(host)].emplace_back(group);
      if (groups_of_hosts.size() > kMostHosts)
        throw UsageError("{}: one poller takes at most {} hosts", path, kMostHosts);
    }
    const auto is_needed = [](const auto& variable) { return !key_of_variable(variable.key()).empty(); };
    if (member(content, "hosts").is_object() || member(content, "children").is_object() ||
        std::ranges::any_of(members(member(content, "vars")), is_needed)) {
      throw UsageError(
          "{}: Ansible has to resolve this inventory; give the output of `ansible-inventory -i FILE --list`, "
          "without --export",
          path);
    }
  }
  HostCollector hosts(path);
  for (const auto& [name, groups] : groups_of_hosts) {
    std::set<std::string_view> tags;
    for (const std::string_view group : groups) add_group_tags(tags, group, parents, path);
    add_ansible_host(hosts, name, member(member(member(inventory, "_meta"), "hostvars"), name), tags, path);
  }
  return hosts.finish();
}

// Zabbix. Its API gives a choice as a number, and its export gives it as a name or, if it is the default, not
// at all.

bool is_snmp_interface(const Node& interface) {
  const std::string type = text_of(interface, "type");
  return type == "2" || type == "SNMP";
}

/// The host's main SNMP interface, or else the main one of another type; null if it has none.
const Node* best_interface(const Node& host) {
  const auto rank = [](const Node& interface) {
    const std::string main = text_of(interface, "main") + text_of(interface, "default");
    const std::string type = text_of(interface, "type");
    // An IPMI interface is the address of the management board, and not of the host.
    return std::tuple(is_snmp_interface(interface), type != "3" && type != "IPMI",
                      main != "0" && main != "NO");
  };
  const auto interfaces = items(member(host, "interfaces"));
  return interfaces.empty() ? nullptr : &*std::ranges::max_element(interfaces, {}, rank);
}

/// Gives our name for one of Zabbix's `choices`, which are in the order of their numbers.
std::string zabbix_choice(const std::string& given,
                          std::initializer_list<std::pair<std::string_view, const char*>> choices) {
  for (std::size_t number = 0; const auto& [theirs, ours] : choices) {
    if (given.empty() || given == theirs || given == std::to_string(number++)) return ours;
  }
  return given;
}

void add_zabbix_host(HostCollector& hosts, const Node& host, bool is_export, std::string_view path) {
  const std::string name = text_of(host, member(host, "host").is_null() ? "name" : "host");
  const std::string status = text_of(host, "status");
  if (status == "1" || status == "DISABLED") return hosts.skip_disabled(path);
  const Node* const interface = best_interface(host);
  if (interface == nullptr)
    return hosts.skip(path, name,
                      is_export ? "it has no interface"
                                : "it has no interface, or host.get was not given selectInterfaces");

  // A macro that the host does not define stays as it is, and add_record() takes it for no value.
  const auto field = [&](const Node& node, std::string_view key) {
    const std::string text = text_of(node, key);
    const auto macros = items(member(host, "macros"));
    const auto macro =
        std::ranges::find_if(macros, [&](const Node& each) { return text_of(each, "macro") == text; });
    return macro == macros.end() ? text : text_of(*macro, "value");
  };
  const std::string ip = field(*interface, "ip");
  HostRecord record{{"name", name},
                    {"ip", ip.empty() && is_export ? "127.0.0.1" : ip},
                    {"dns", field(*interface, "dns")},
                    {"useip", ip.empty() && !is_export ? "0" : text_of(*interface, "useip")},
                    {"tags", names_of(member(host, "groups")) + names_of(member(host, "hostgroups"))}};
  if (is_snmp_interface(*interface)) {
    const Node& details = member(*interface, "details");
    const std::string version = text_of(details, "version");
    record.insert({{"port", field(*interface, "port")},
                   {"snmpver", version.empty() && details.is_object() ? "2c" : version},
                   {"community", field(details, "community")},
                   {"context", field(details, "contextname")}});
    const HostRecord user{
        {"authname", field(details, "securityname")},
        {"authpass", field(details, "authpassphrase")},
        {"cryptopass", field(details, "privpassphrase")},
        {"authlevel", zabbix_choice(text_of(details, "securitylevel"), {{"NOAUTHNOPRIV", "noAuthNoPriv"},
                                                                        {"AUTHNOPRIV", "authNoPriv"},
                                                                        {"AUTHPRIV", "authPriv"}})},
        {"authalgo", zabbix_choice(text_of(details, "authprotocol"), {{"MD5", "MD5"},
                                                                      {"SHA1", "SHA"},
                                                                      {"SHA224", "SHA-224"},
                                                                      {"SHA256", "SHA-256"},
                                                                      {"SHA384", "SHA-384"},
                                                                      {"SHA512", "SHA-512"}})},
        {"cryptoalgo", zabbix_choice(text_of(details, "privprotocol"), {{"DES", "DES"},
                                                                        {"AES128", "AES"},
                                                                        {"AES192", "AES-192"},
                                                                        {"AES256", "AES-256"},
                                                                        {"AES192C", "AES-192-C"},
                                                                        {"AES256C", "AES-256-C"}})}};
    record.insert(user.begin(), user.end());
  }
  add_record(hosts, std::move(record), place_of(path, name));
}

// LibreNMS and NetBox

/// The fields of a device have the names of the columns in its CSV.
HostRecord record_of(const Node& device, std::set<std::string>& columns) {
  HostRecord record;
  for (const auto& [field, value] : members(device)) {
    std::string column = column_name(field);
    if (column == "os") columns.insert(column);
    if (!is_used_column(column)) continue;
    columns.insert(column);
    // NetBox gives an address as an object of its own.
    record.emplace(std::move(column), value.is_array()    ? names_of(value)
                                      : value.is_object() ? text_of(value, "address")
                                                          : text_of(value));
  }
  return record;
}

std::vector<HostEntry> read_devices(const Node& devices, bool is_zabbix_export, std::string_view path) {
  HostCollector hosts(path);
  std::set<std::string> columns;
  std::size_t number = 0;
  for (const Node& device : items(devices)) {
    std::string where = fmt::format("{}: entry {}", path, ++number);
    if (!device.is_object())
      throw UsageError(R"({}: a host must be an object, such as {{"host": "web1"}})", where);
    const bool from_host_get = member(device, "ip").is_null() && !member(device, "hostid").is_null();
    if (is_zabbix_export || from_host_get ||
        (member(device, "interfaces").is_array() && member(device, "host").is_string())) {
      add_zabbix_host(hosts, device, is_zabbix_export, path);
    } else {
      add_record(hosts, record_of(device, columns), std::move(where));
    }
  }
  std::vector<HostEntry> entries = hosts.finish();
  settle_records(entries, std::vector(columns.begin(), columns.end()), path);
  return entries;
}

std::vector<HostEntry> read_tree(const Node& root, std::string_view path) {
  if (root.is_array()) return read_devices(root, false, path);
  if (member(root, "_meta").is_object() || member(root, "all").is_object()) return read_ansible(root, path);
  if (const Node& zabbix = member(root, "zabbix_export"); !zabbix.is_null())
    return read_devices(member(zabbix, "hosts"), true, path);
  if (member(root, "next").is_string()) {
    log::warning(
        "{}: this is only one page of NetBox's answer, so hosts are missing; export CSV, or ask with a "
        "larger limit",
        path);
  }
  // The APIs of Zabbix, LibreNMS and NetBox.
  for (const std::string_view list : {"result", "devices", "results"}) {
    if (member(root, list).is_array()) return read_devices(member(root, list), false, path);
  }
  throw UsageError(
      "{}: this is not the output of `ansible-inventory --list`, nor a list of hosts from LibreNMS, NetBox "
      "or Zabbix",
      path);
}

}  // namespace

std::optional<std::vector<HostEntry>> read_inventory(std::string_view text, std::string_view path) {
  auto root = read_document(text, path);
  if (!root) return std::nullopt;
  // Zabbix's configuration.export answers with the whole export as one text.
  if (member(*root, "result").is_string()) {
    const std::string inner = text_of(*root, "result");
    root.reset();
    root = read_document(inner, path);
  }
  return root ? read_tree(*root, path) : read_tree(Node(), path);
}

}  // namespace hostwalk::config
