#pragma once

#include <span>
#include <unordered_map>

#include "model/listing.hpp"
#include "model/poll_record.hpp"
#include "storage/sqlite/database_file.hpp"
#include "storage/write/retention.hpp"

namespace hostwalk::storage {

/// The only read-write connection to a database. For one thread at a time.
class Writer {
 public:
  explicit Writer(const std::string& path) : file_(open_for_writing(path)) {}
  Writer(const Writer&) = delete;
  ~Writer();

  /// Each host's last counters, by its name.
  std::unordered_map<std::string, std::string> baselines();

  /// Stores all of the records, each with its host's counters, or else none of them.
  void write(std::span<const PollRecord> records, const Judge& judge = {});

  void save_cursors(const std::map<std::string, std::int64_t>& cursors);

  /// One short step of rolling up and expiring. Returns whether there may be more to do.
  bool tidy(const Retention& retention, UnixTime now);

 private:
  /// What the file says about a host. It is read again after a rollback.
  struct Host {
    std::int64_t id = 0;
    UnixTime last_poll = 0;
    OptionalInt down_since;
    OptionalInt hour_id;
    bool hour_is_open = false;
    bool hour_has_listing = false;
    Listing listing;  ///< the latest
    Alerts alerts;
  };
  struct Name {
    NameId id = 0;
    UnixTime last_day = 0;
  };

  void transaction(const std::function<void()>& work);
  bool roll_up_left_hours(UnixTime now);
  void write_one(const PollRecord& record, const Judge& judge);
  Host& find_host(const std::string& name);
  NameId find_name(const std::string& name, UnixTime day);
  void enter_hour(Host& host, UnixTime time);
  Listing listing_of(const PollRecord& record, const Listing& carried);
  void write_events(Host& host, const PollRecord& record, const Judge& judge);
  void update_host(const Host& host, const PollRecord& record, Listed listed);

  Connection& db() { return file_.db; }

  WritableDatabase file_;
  std::unordered_map<std::string, Host> hosts_;
  std::unordered_map<std::string, Name> names_;
};

}  // namespace hostwalk::storage
