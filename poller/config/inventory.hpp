#pragma once

#include <optional>

#include "poller/config/host_list.hpp"

namespace hostwalk::config {

/// Reads the JSON of `ansible-inventory --list`, Zabbix's export of hosts, or an answer of the API of Zabbix,
/// LibreNMS or NetBox. Gives nothing if the text is not JSON, or Zabbix's YAML or XML.
std::optional<std::vector<HostEntry>> read_inventory(std::string_view text, std::string_view path);

}  // namespace hostwalk::config
