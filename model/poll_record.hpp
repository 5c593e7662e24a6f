#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/alert.hpp"
#include "model/file_system.hpp"
#include "model/load.hpp"
#include "model/memory.hpp"
#include "model/metrics.hpp"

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

/// The figures of the processes of one name, user, service or command at one poll. Counters hold what was
/// used during the poll's elapsed_cs.
struct Sample {
  std::string label;  ///< valid UTF-8
  Figures figures;    ///< in the order of kProcessMetrics

  Sample() = default;
  /// With the three figures that every agent can give.
  Sample(std::string name, OptionalInt cpu_cs = {}, OptionalInt mem_kib = {}, std::int64_t count = 0)
      : label(std::move(name)) {
    figures[kCpu] = cpu_cs;
    figures[kMem] = mem_kib;
    figures[kCount] = count;
  }

  OptionalInt cpu_cs() const { return figures[kCpu]; }
  OptionalInt mem_kib() const { return figures[kMem]; }
  std::int64_t count() const { return figures[kCount].value_or(0); }
  bool operator==(const Sample&) const = default;
};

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

  /// For Event::fired_as.
  std::vector<std::string> name_and_tags() const;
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
  std::vector<Sample> names;
  std::vector<Sample> users, services;  ///< empty unless the poll has details
  std::vector<Sample> commands;         ///< those that mattered, with labels from to_label()

  Memory memory;
  std::shared_ptr<const MemoryDetail> detail;
  Load load;
  std::vector<FileSystemUse> file_systems;  ///< none where the host did not tell
  std::vector<Event> events;
  std::optional<std::vector<ProcessLimit>> limits;  ///< unknown where the host did not tell

  /// The counters that the next poll is measured from, opaque to the store. Empty: as before.
  std::string baseline;

  /// For one of kProcessDimensions.
  std::vector<Sample>& samples(Dimension dimension);
  const std::vector<Sample>& samples(Dimension dimension) const;

  /// Roughly the memory that the record takes.
  std::size_t bytes() const;
};

/// Brings a host's alerts up to date with a poll, and returns the events for what changed. It runs in the
/// poll's transaction, so that an alert fires once whatever crashes.
using Judge = std::function<std::vector<Event>(const PollRecord&, WatchState&)>;

}  // namespace hostwalk
