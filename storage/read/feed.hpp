#pragma once

#include <deque>
#include <unordered_set>

#include "storage/sqlite/alert_rows.hpp"

namespace hostwalk::storage {

/// Reads what a poller stores, in the order of writing, for those who pass it on. Each keeps its place as a
/// cursor in the file, which WriteQueue::save_cursor() writes. A cursor is the id of a poll or of an event,
/// and polls keep their ids when they are packed.
class Feed {
 public:
  explicit Feed(const std::string& path);

  OptionalInt cursor(std::string_view name);

  struct Alert {
    std::int64_t id = 0;
    UnixTime time = 0;
    HostLabel host;
    Event event;

    /// With the name and tags that it had when the alert fired.
    HostLabel host_as_fired() const;
  };
  /// At most so many, without those that were silenced.
  std::vector<Alert> alerts_after(std::int64_t id, std::size_t most);
  /// Those that fire and have been sent. They have no id, and their time is that at which they began.
  std::vector<Alert> firing_alerts();
  std::int64_t last_event_id();

  struct HostPoll {
    std::string host;
    Slice slice;  ///< of one poll
  };
  /// At most about `most_names` names' worth of the polls after `id`. The first time that a host comes up,
  /// its last poll before them goes to `earlier`.
  std::vector<HostPoll> polls_after(std::int64_t id, std::size_t most_names, std::vector<HostPoll>& earlier);

  struct Retirement {
    std::int64_t id = 0;
    UnixTime time = 0;
    std::optional<HostPoll> last_poll;  ///< unless the host has returned, or its polls have expired
  };
  /// If there is none, `event_id` moves on to the last event.
  std::optional<Retirement> retirement_after(std::int64_t& event_id);

  /// Of a slice from the last call.
  const std::string& label(LabelId id) { return labels_.of(db_, id); }

 private:
  /// A poll that is yet to be read, and the block that held it when it was listed.
  struct Upcoming {
    std::int64_t poll_id = 0, block_id = 0;
  };

  void list_polls_after(std::int64_t id);
  std::vector<std::int64_t> blocks_with_polls(std::int64_t after, std::int64_t& up_to);
  std::optional<StoredBlock> read_undamaged(std::int64_t block_id);
  std::optional<HostPoll> read_poll(const StoredBlock& block, std::int64_t at_most_id);
  std::optional<HostPoll> poll_before(const StoredBlock& block, const PollHeader& poll);
  Host host_of(std::int64_t host_id);

  Connection db_;
  Labels labels_;
  std::deque<Upcoming> upcoming_;  ///< in the order of their ids
  std::int64_t read_up_to_ = 0;
  std::unordered_set<std::string> hosts_seen_;
};

}  // namespace hostwalk::storage
