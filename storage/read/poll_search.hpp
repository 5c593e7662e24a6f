#pragma once

#include "storage/sqlite/rows.hpp"

/// Finding one poll of a host among its blocks.
namespace hostwalk::storage {

struct FoundPoll {
  StoredBlock block;  ///< with its digits
  std::size_t position = 0;
  PollHeader header;
};

using PollFilter = std::function<bool(const PollHeader&)>;

/// The first wanted poll at or after `time`.
std::optional<FoundPoll> poll_from_time(Connection& db, const Host& host, UnixTime time,
                                        const PollFilter& is_wanted);

/// The last wanted poll at or before `time`.
std::optional<FoundPoll> poll_until_time(Connection& db, const Host& host, UnixTime time,
                                         const PollFilter& is_wanted);

/// The poll that was written last, or if that is not wanted, the last wanted one before its time.
std::optional<FoundPoll> latest_poll(Connection& db, const Host& host, const PollFilter& is_wanted);

/// The start of the host's first hour at or after `time` that still has polls.
OptionalInt first_hour_with_polls(Connection& db, const Host& host, UnixTime time);

}  // namespace hostwalk::storage
