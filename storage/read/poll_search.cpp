// In the SQL, a block's stage is 0 while it is open, 1 once it is finished, and 2 when its polls have
// expired.
#include "storage/read/poll_search.hpp"

namespace hostwalk::storage {
namespace {

/// Searches from a time in one direction: +1 for later, -1 for earlier.
class Search {
 public:
  Search(Connection& db, const Host& host, UnixTime time, int direction, const PollFilter& is_wanted)
      : db_(db), host_(host), time_(time), direction_(direction), is_wanted_(is_wanted) {}

  std::optional<FoundPoll> run() {
    for (OptionalInt hour = floor_to(time_, kHour); hour; hour = next_hour(*hour)) {
      search_hour(*hour);
      if (best_) break;
    }
    return std::move(best_);
  }

 private:
  OptionalInt next_hour(UnixTime hour) {
    if (direction_ > 0) return first_hour_with_polls(db_, host_, hour + 1);
    constexpr std::string_view kSql =
        "SELECT max(time) FROM blocks WHERE host_id = ? AND stage = ? AND time < ?";
    return std::max(db_.optional_int(kSql, host_.id, 0, hour), db_.optional_int(kSql, host_.id, 1, hour));
  }

  /// How far a time lies in the search's direction; negative if it lies the other way.
  std::int64_t distance(UnixTime time) const { return (time - time_) * direction_; }

  void search_hour(UnixTime hour) {
    // Only the small columns for now, as most blocks of an hour in progress need not be read.
    std::vector<std::pair<std::int64_t, std::int64_t>>
        candidates;  // the distance of its nearer end, and its id
    for (Statement row = db_.query("SELECT id, first_poll, last_poll FROM blocks WHERE host_id = ? AND stage "
                                   "IN (0, 1) AND time = ?",
                                   host_.id, hour);
         row.step();) {
      const std::int64_t id = row.number();
      const auto [nearer, further] = std::minmax({distance(row.number()), distance(row.number())});
      if (further >= 0) candidates.emplace_back(nearer, id);
    }
    std::ranges::sort(candidates);
    for (const auto& [nearer, id] : candidates) {
      if (best_ && nearer > distance(best_->header.time)) break;
      if (auto block = read_block(db_, id)) search_block(std::move(*block));
    }
  }

  void search_block(StoredBlock block) {
    read_digits(db_, block);
    const BlockPolls polls(block, {.wants_only_headers = true});
    const auto rank = [&](const PollHeader& poll) {
      return std::pair(distance(poll.time), poll.id * direction_);
    };
    const PollHeader* nearest = nullptr;
    for (const PollHeader& poll : polls.headers()) {
      if (distance(poll.time) >= 0 && is_wanted_(poll) && (nearest == nullptr || rank(poll) < rank(*nearest)))
        nearest = &poll;
    }
    if (nearest != nullptr && (!best_ || rank(*nearest) < rank(best_->header)))
      best_ = {std::move(block), static_cast<std::size_t>(nearest - polls.headers().data()), *nearest};
  }

  Connection& db_;
  const Host& host_;
  UnixTime time_;
  int direction_;
  const PollFilter& is_wanted_;
  std::optional<FoundPoll> best_;
};

}  // namespace

std::optional<FoundPoll> poll_from_time(Connection& db, const Host& host, UnixTime time,
                                        const PollFilter& is_wanted) {
  return Search(db, host, time, +1, is_wanted).run();
}

std::optional<FoundPoll> poll_until_time(Connection& db, const Host& host, UnixTime time,
                                         const PollFilter& is_wanted) {
  return Search(db, host, time, -1, is_wanted).run();
}

std::optional<FoundPoll> latest_poll(Connection& db, const Host& host, const PollFilter& is_wanted) {
  if (auto block = read_block(db, host.last_poll_id);
      block && block->polls > 0 && block->host_id == host.id) {
    read_digits(db, *block);
    const auto position = static_cast<std::size_t>(block->polls - 1);
    const PollHeader last = BlockPolls(*block, {.wants_only_headers = true}).header(position);
    if (is_wanted(last)) return FoundPoll{std::move(*block), position, last};
  }
  return poll_until_time(db, host, host.last_poll, is_wanted);
}

OptionalInt first_hour_with_polls(Connection& db, const Host& host, UnixTime time) {
  OptionalInt first;
  for (const int stage : {0, 1}) {
    keep_lowest(first,
                db.optional_int("SELECT min(time) FROM blocks WHERE host_id = ? AND stage = ? AND time >= ?",
                                host.id, stage, time));
  }
  return first;
}

}  // namespace hostwalk::storage
