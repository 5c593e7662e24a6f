#pragma once

#include <vector>

#include "model/listing.hpp"
#include "model/poll_record.hpp"

namespace hostwalk {

inline constexpr std::int64_t kHour = 3600;
inline constexpr std::int64_t kDay = 86'400;

/// The latest multiple of `length` that is not after `time`.
inline UnixTime floor_to(UnixTime time, std::int64_t length) {
  return time - (time % length + length) % length;
}

/// Stands for the sum of all names.
inline constexpr NameId kHostTotal = 0;

/// What one name used during a slice. Everything adds up exactly, in any grouping.
struct Usage {
  NameId name = 0;
  std::int64_t cpu_cs = 0;
  /// Added to the slice's partial_cs, the part of the measured time in which its CPU was unknown. So it is
  /// negative for a name that partial polls did see.
  std::int64_t unknown_cs = 0;
  std::int64_t cpu_peak = 0;  ///< the highest poll, in 1/100 percent
  OptionalInt mem_kib;        ///< the highest
  OptionalInt mem_low_kib;
  OptionalInt count;  ///< the highest

  bool ran() const { return count > 0 || cpu_cs > 0; }
  bool operator==(const Usage&) const = default;
};

/// A row of the polls table.
struct Poll {
  std::int64_t id = 0;
  std::int64_t hour_id = 0;
  UnixTime time = 0;
  Status status = Status::ok;
  Listed listed = Listed::nothing;
  OptionalInt elapsed_cs;
  OptionalInt cpus;
  Memory memory;
};

enum class Resolution { poll, hour, day };

/// A stretch of one host's history: a poll, an hour, a day, or any sum of them.
struct Slice {
  Resolution resolution = Resolution::poll;
  UnixTime time = 0;  ///< of the poll, or the start of the hour or day
  UnixTime first_poll = 0, last_poll = 0;
  OptionalInt poll_id;           ///< if it is one poll
  std::optional<Status> status;  ///< likewise

  std::int64_t measured_cs = 0;
  std::int64_t partial_cs = 0;  ///< the part of that whose polls listed only some processes
  bool listed = false;          ///< some poll listed all processes, so a name that is missing was not running
  OptionalInt cpus;
  std::vector<Usage> names;  ///< in the order of their ids

  UnixTime memory_time = 0;
  Memory memory;  ///< of the poll at which most was used

  static Slice of_poll(const Poll& poll, const Listing& listing);

  /// A default Slice is the empty sum.
  void add(const Slice& other);
  bool empty() const { return last_poll == 0; }

  /// Also for a name that is missing: zero where that is known, and unknown otherwise.
  Usage usage_of(NameId name) const;
  std::optional<double> cpu_percent(const Usage& usage) const;
  std::optional<double> cpu_peak_percent(const Usage& usage) const;
};

}  // namespace hostwalk
