#pragma once

#include <unordered_map>

#include "model/slice.hpp"
#include "storage/sqlite/sqlite.hpp"

namespace hostwalk::storage {

/// Reads what a poller stores, in the order of writing, for those who pass it on. Each keeps its place as a
/// cursor in the file, which WriteQueue::save_cursor() writes.
class Feed {
 public:
  explicit Feed(const std::string& path);

  OptionalInt cursor(std::string_view name);

  struct Alert {
    std::int64_t id = 0;
    UnixTime time = 0;
    std::string host;
    Event event;
  };
  std::optional<Alert> alert_after(std::int64_t id);
  std::int64_t last_event_id();

  struct HostPoll {
    std::string host;
    Poll poll;
    Slice slice;
  };
  /// At most about `most_names` names' worth of the polls after `id`. The first time that a host comes up,
  /// its last poll before them goes to `earlier`.
  std::vector<HostPoll> polls_after(std::int64_t id, std::size_t most_names, std::vector<HostPoll>& earlier);

  /// Of a slice from the last call.
  const std::string& name(NameId id);

 private:
  struct Place {
    std::int64_t hour_id = 0;
    Listing listing;
  };
  void find_place(const HostPoll& first, std::int64_t host_id, Place& place, std::vector<HostPoll>& earlier);

  Connection db_;
  std::unordered_map<std::string, Place> places_;  ///< by host
  std::unordered_map<NameId, std::string> names_;
};

}  // namespace hostwalk::storage
