#pragma once

#include <span>

#include "poller/config/host_collector.hpp"

/// What the columns of a table mean, and the fields of an API's answer, which have the same names.
namespace hostwalk::config {

/// One host's cells, by column_name().
using HostRecord = std::map<std::string, std::string, std::less<>>;

/// "IP Address" and "ip_address" are "ipaddress".
std::string column_name(std::string_view heading);

/// Whether these columns have an address among them, and so can be a header.
bool has_address_column(std::span<const std::string> columns);

/// Whether add_record() looks at the column.
bool is_used_column(std::string_view column);

/// Refuses a column that is there twice, and warns of one that may be a slip.
void check_columns(std::span<const std::string> columns, const std::string& where);

/// Adds the host that `record` describes, or leaves it out if it is disabled or has no address.
void add_record(HostCollector& hosts, HostRecord record, std::string where);

/// Decides what only all rows together can tell: whether a sysName is unique, and what `version` is the
/// version of.
void settle_records(std::vector<HostEntry>& entries, std::span<const std::string> columns,
                    std::string_view path);

}  // namespace hostwalk::config
