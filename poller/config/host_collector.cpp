#include "poller/config/host_collector.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"

namespace hostwalk::config {
namespace {

/// More than kMostHosts, as a list may repeat a host, or have some that are left out.
constexpr std::size_t kMostRows = 2 * kMostHosts;
constexpr std::size_t kMostSkipWarnings = 10;

}  // namespace

bool is_host_key(std::string_view word) { return std::ranges::find(kHostKeys, word) != kHostKeys.end(); }

void HostCollector::count_row(std::string_view where) {
  if (++rows_ > kMostRows) {
    throw UsageError("{}: a list has at most {} entries, counting repeated hosts and those that are left out",
                     where, kMostRows);
  }
}

void HostCollector::add(HostEntry entry) {
  count_row(entry.where);
  const auto name = entry.keys.find("name");
  const auto port = entry.keys.find("port");
  const std::string known_as =
      name != entry.keys.end() ? name->second
                               : lower(entry.address) + (port != entry.keys.end() ? ":" + port->second : "");
  name_hashes_.push_back(std::hash<std::string>()(known_as));
  // Repeated hosts do not count. Sorting them out takes time, so it is only done now and then, in a list that
  // is too long otherwise; make_targets() has the exact check.
  if (name_hashes_.size() > kMostHosts && entries_.size() % 10'000 == 0) {
    std::ranges::sort(name_hashes_);
    name_hashes_.erase(std::ranges::unique(name_hashes_).begin(), name_hashes_.end());
    if (name_hashes_.size() > kMostHosts)
      throw UsageError("{}: one poller takes at most {} hosts", entry.where, kMostHosts);
  }
  entries_.push_back(std::move(entry));
}

void HostCollector::skip(std::string_view where, std::string_view name, std::string_view reason) {
  count_row(where);
  if (++skipped_ > kMostSkipWarnings) return;
  warnings_.push_back(fmt::format("{}: {} is skipped: {}", where,
                                  name.empty() ? "a host" : fmt::format("'{:.100}'", name), reason));
}

void HostCollector::skip_disabled(std::string_view where) {
  count_row(where);
  ++disabled_;
}

std::vector<HostEntry> HostCollector::finish() {
  for (const std::string& warning : warnings_) log::warning("{}", warning);
  if (skipped_ > warnings_.size()) log::warning("{}: skipped {} in all", path_, counted(skipped_, "host"));
  if (disabled_ > 0) log::info("{}: skipped {}", path_, counted(disabled_, "disabled host"));
  return std::move(entries_);
}

}  // namespace hostwalk::config
