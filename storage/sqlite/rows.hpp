#pragma once

#include <unordered_map>

#include "storage/format/block.hpp"
#include "storage/sqlite/schema.hpp"

/// The rows of hosts, names, blocks and days as structs. Reading one throws a SqliteError if it is damaged.
namespace hostwalk::storage {

/// A host as of its latest poll.
struct Host {
  std::int64_t id = 0;
  HostLabel label;
  UnixTime last_poll = 0;
  Status status = Status::ok;
  OptionalInt down_since;
  std::string error;
  OptionalInt uptime_seconds, cpus, processes;
  std::string system, source, mem_measure;
  std::int64_t last_poll_id = 0;  ///< which is also the id of the block that holds that poll
  UnixTime new_names_until = 0;   ///< see NameTable::admit()
  bool has_proc_lines = false;    ///< see WatchState
  OptionalInt retired_at;
  OptionalInt merged_into;  ///< see Roster::rename()

  /// A longer silence means that the host was not being polled. It is at least a quarter of an hour, because
  /// a poller that cron runs does not know its interval.
  std::int64_t longest_usual_gap() const { return std::max<std::int64_t>(900, 3 * label.interval_ms / 1000); }
  /// By more than two clocks may differ. The clock was wrong at its latest poll, which may be of any age.
  bool is_dated_in_future(UnixTime now) const { return last_poll - now > longest_usual_gap(); }
};

/// From a row of tables().hosts.select().
Host read_host(Statement& row);
void put_host(Connection& db, const Host& host);
std::optional<Host> find_host_by_name(Connection& db, const std::string& name);
std::optional<Host> find_host_by_id(Connection& db, std::int64_t id);

/// What the poller has to say of itself to all who read the file, until the time given. Empty if all is well.
std::string read_poller_trouble(Connection& db, UnixTime now);
void put_poller_trouble(Connection& db, const std::string& text, UnixTime until);

/// Looks up labels by their ids, and remembers them. References stay valid until clear().
class Labels {
 public:
  const std::string& of(Connection& db, LabelId id);
  void clear() { known_.clear(); }

 private:
  std::unordered_map<LabelId, std::string> known_;
};

/// A block's life. The numbers are stored.
enum class Stage {
  open = 0,      ///< it may be packed together with later polls, and is in no day yet
  finished = 1,  ///< it has been added to its day
  expired = 2,   ///< only its rollup is left
};

struct StoredBlock : Block {
  std::int64_t host_id = 0;
  Stage stage = Stage::open;
  std::int64_t digits_checksum = 0;
};

/// The host's blocks of one stage whose hours start from `from` to `to`, without their digits. They are in
/// the order of their hours, and then of their ids.
std::vector<StoredBlock> read_blocks(Connection& db, std::int64_t host_id, Stage stage, UnixTime from,
                                     UnixTime to);
/// Without its digits.
std::optional<StoredBlock> read_block(Connection& db, std::int64_t id);
void read_digits(Connection& db, StoredBlock& block);

/// The ids of the host's blocks of one stage, in rising order.
std::vector<std::int64_t> block_ids(Connection& db, std::int64_t host_id, Stage stage, UnixTime from,
                                    UnixTime to);

struct StoredDay : Block {
  std::int64_t id = 0;
  std::int64_t host_id = 0;
  bool has_hours = true;
};

/// The first of the host's days that starts from `from` to `to`.
std::optional<StoredDay> read_day(Connection& db, std::int64_t host_id, UnixTime from, UnixTime to);
/// A day with the id 0 is new.
void put_day(Connection& db, const StoredDay& day);

}  // namespace hostwalk::storage
