#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/optional_int.hpp"
#include "model/poll_record.hpp"
#include "poller/usage/platform.hpp"

/// What one poll read from a host, before any arithmetic.
namespace hostwalk::usage {

/// A counter that wraps at 2^32.
using Ticks = std::optional<std::uint32_t>;

/// The poller's own clocks.
struct Moment {
  std::uint64_t boot = 0;  ///< steady_ms counts from this boot of the poller's machine
  std::int64_t steady_ms = 0;
  std::int64_t wall_ms = 0;

  bool operator==(const Moment&) const = default;
};

struct Clocks {
  Moment own;
  Ticks host_uptime;   ///< hrSystemUptime
  Ticks agent_uptime;  ///< sysUpTime

  bool operator==(const Clocks&) const = default;
};

/// The host's own CPU counters, in its own ticks.
struct HostTicks {
  std::uint32_t busy = 0;
  std::uint32_t total = 0;

  bool operator==(const HostTicks&) const = default;
};

struct Process {
  enum class Kind : std::uint8_t { running, zombie, idle };
  /// How a process got its name. Few need this, so it is kept out of the row: smaller rows make a poll
  /// quicker.
  struct Naming {
    std::string own_name;  ///< set only where a group rule has given it another
    std::string command;   ///< set only where its arguments had to be read to name it
  };

  std::uint32_t index = 0;
  std::string name;
  Ticks cpu_cs;
  OptionalInt mem_kib;
  Kind kind = Kind::running;
  /// The agent's figure stands at the largest number that it can give. A process that has used so much is
  /// likely to be most of its name, so the name's figure is unknown too.
  bool cpu_is_saturated = false, mem_is_saturated = false;
  std::shared_ptr<const Naming> naming;

  std::string_view own_name() const { return naming ? naming->own_name : std::string_view(); }
  std::string_view command() const { return naming ? naming->command : std::string_view(); }
};

/// HOST-RESOURCES' process tables, in the order of their index.
struct ProcessTable {
  std::vector<Process> rows;
  bool complete = true;
  std::optional<HostTicks> host_ticks;
  bool from_net_snmp = false;
  const Platform* platform = &unknown_platform();
  /// Only from our agent, which has no cache: when it read these rows.
  Ticks snapshot_time;
};

/// A row of one of the agent's tables. Its counters run from the agent's start.
struct NameRow {
  Sample sample;
  std::uint64_t key = 0;  ///< tells the agent's rows apart, also where a group rule gives them one name

  /// The key under which the baseline keeps one of its counters.
  std::uint64_t key_of(std::size_t metric) const { return key + (metric - kCpu); }
};

/// HOSTWALK-MIB's table by name, and those that are read with it.
struct NameTable {
  std::vector<NameRow> rows;
  bool complete = true;
  std::uint32_t snapshot_time = 0;
  std::uint32_t discontinuity = 0;
  OptionalInt host_busy_cs;
  /// The tables by user, service and command. They are empty unless all four tables were read whole.
  ByDimension<std::vector<NameRow>> details;

  bool has_details() const { return !details[kByUser].empty(); }
};

}  // namespace hostwalk::usage
