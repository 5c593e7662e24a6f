#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/memory.hpp"

/// A poll as the poller hands it to the store. The numbers of the enums are stored.
namespace hostwalk {

enum class Status {
  ok = 0,
  partial = 1,
  down = 2,
  denied = 3,
  no_processes = 4,
  lost = 5,  ///< stands for polls that could not be stored
};
std::string_view to_text(Status status);
inline bool answered(Status status) {
  return status == Status::ok || status == Status::partial || status == Status::no_processes;
}

/// What a poll says about the processes.
enum class Listed {
  nothing = 0,
  all = 1,
  some = 2,       ///< the walk broke off: a name that is missing is unknown, and has not ended
  as_before = 3,  ///< the agent's table is cached: no new reading
};

/// The processes of one name at one poll.
struct NameSample {
  std::string name;    ///< valid UTF-8
  OptionalInt cpu_cs;  ///< used during the poll's elapsed_cs
  OptionalInt mem_kib;
  std::int64_t count = 0;

  bool operator==(const NameSample&) const = default;
};

struct Event {
  std::string kind;
  std::string text;
  std::string alert;  ///< the watch's name, for the kinds "alert" and "clear"
};

/// A watch that is out of its range on one host.
struct Alert {
  UnixTime since = 0;
  bool firing = false;

  bool operator==(const Alert&) const = default;
};
/// By the watch's name.
using Alerts = std::map<std::string, Alert>;

/// A `proc` line of a host's snmpd.conf.
struct ProcessLimit {
  std::string name;
  std::int64_t least = 0;
  OptionalInt most;
};

/// What the host list says about a host.
struct HostLabel {
  std::string name;
  std::string address;
  std::vector<std::string> tags;
  std::int64_t interval_ms = 60'000;
  std::string encoding;  ///< the code page of the host's strings; empty for UTF-8

  bool operator==(const HostLabel&) const = default;
};

struct PollRecord {
  HostLabel host;
  UnixTime time = 0;
  Status status = Status::ok;
  std::string error;  ///< the likely cause and the mend

  // Empty or unknown where the host did not answer.
  std::string system;
  std::string source;
  std::string mem_measure;  ///< "rss", "pss" or "vsz"
  OptionalInt uptime_seconds;
  OptionalInt cpus;

  Listed listed = Listed::nothing;
  OptionalInt elapsed_cs;  ///< the time that the names' CPU covers; unknown if CPU was not measured
  std::vector<NameSample> names;

  Memory memory;
  std::shared_ptr<const MemoryDetail> detail;
  std::vector<Event> events;
  std::optional<std::vector<ProcessLimit>> limits;  ///< unknown where the host did not tell

  /// The counters that the next poll is measured from, opaque to the store. Empty: as before.
  std::string baseline;

  /// Roughly the memory that the record takes.
  std::size_t bytes() const;
};

/// Brings a host's alerts up to date with a poll, and returns the events for what changed. It runs in the
/// poll's transaction, so that an alert fires once whatever crashes.
using Judge = std::function<std::vector<Event>(const PollRecord&, Alerts&)>;

}  // namespace hostwalk
