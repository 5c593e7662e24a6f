#include "tests/bench/cloned_history.hpp"

#include "storage/write/blocks.hpp"

namespace hostwalk::bench {
namespace {

using namespace storage;

Block pack_together(const std::vector<Poll>& polls) {
  BlockBuilder builder;
  for (const Poll& poll : polls) builder.add(poll);
  return builder.pack();
}

/// The polls of one hour without their series, and a block with those.
struct PackedHour {
  std::vector<Poll> bare_polls;
  Block block;
};

std::vector<PackedHour> pack_hours(Connection& db, const std::vector<PollRecord>& records) {
  NameTable names;
  std::map<UnixTime, std::vector<Poll>> by_hour;
  std::int64_t id = 0;
  for (const PollRecord& record : records) {
    Poll poll = poll_from(record, [&](const std::string& label) {
      return names.id_of(db, label, floor_to(record.time, kDay));
    });
    poll.id = ++id;
    by_hour[floor_to(record.time, kHour)].push_back(std::move(poll));
  }
  std::vector<PackedHour> hours;
  for (auto& [hour, polls] : by_hour) {
    const Block block = pack_together(polls);
    for (Poll& poll : polls) poll.rows = {};
    hours.push_back({std::move(polls), block});
  }
  return hours;
}

}  // namespace

void store_clones(Writer& writer, const std::vector<PollRecord>& polls, std::span<const std::string> hosts,
                  UnixTime finished_until) {
  writer.change([&](Connection& db) {
    std::vector<PackedHour> hours = pack_hours(db, polls);
    std::int64_t id = db.optional_int("SELECT max(id) FROM blocks").value_or(0);
    const std::int64_t first_id = db.optional_int("SELECT max(id) FROM hosts").value_or(0) + 1;
    for (std::int64_t host_id = first_id; host_id < first_id + std::ssize(hosts); ++host_id) {
      const bool is_first = host_id == first_id;
      for (auto& [bare_polls, block] : hours) {
        // Only the ids differ between the hosts. They rise by one, so their digits stay the same.
        for (Poll& poll : bare_polls) poll.id = ++id;
        block.host = pack_together(bare_polls).host;
        block.first_id = bare_polls.front().id;
        block.last_id = id;
        const bool is_finished = block.start + kHour <= finished_until;
        put_block(db, host_id, block, is_finished ? Stage::finished : Stage::open);
        if (is_finished && is_first) add_to_day(db, host_id, block);
        for (std::int64_t position = 0; position < block.polls; ++position)
          db.run("INSERT INTO poll_times VALUES (?, ?, ?)", block.first_id, bare_polls[position].time,
                 position);
      }
      for (UnixTime from = 0; !is_first;) {
        auto day = read_day(db, first_id, from, INT64_MAX);
        if (!day) break;
        from = day->start + 1;
        day->id = 0;
        day->host_id = host_id;
        put_day(db, *day);
      }
      const PollRecord& last = polls.back();
      put_host(db, {.id = host_id,
                    .label = {.name = hosts[host_id - first_id], .interval_ms = last.host.interval_ms},
                    .last_poll = last.time,
                    .cpus = last.cpus,
                    .last_poll_id = id});
    }
  });
}

}  // namespace hostwalk::bench
