#pragma once

#include <array>

#include "poller/config/host_list.hpp"

namespace hostwalk::config {

/// The keys of a host's line, which are also columns of a table.
inline constexpr auto kHostKeys = std::to_array<std::string_view>(
    {"name", "port", "community", "version", "context", "auth", "tags", "encoding", "was"});

bool is_host_key(std::string_view word);

/// Gathers the hosts of one list, whatever its format, and refuses a list that is too long as soon as that
/// shows.
class HostCollector {
 public:
  explicit HostCollector(std::string_view path) : path_(path) {}

  void add(HostEntry entry);
  /// Leaves out a host that cannot be polled, with a warning.
  void skip(std::string_view where, std::string_view name, std::string_view reason);
  /// Leaves out a host that the export marks as not to be polled.
  void skip_disabled(std::string_view where);

  /// Logs what was left out, and gives the rest.
  std::vector<HostEntry> finish();

 private:
  void count_row(std::string_view where);

  std::string_view path_;
  std::vector<HostEntry> entries_;
  std::vector<std::size_t> name_hashes_;
  std::vector<std::string> warnings_;
  std::size_t rows_ = 0, skipped_ = 0, disabled_ = 0;
};

}  // namespace hostwalk::config
