#pragma once

#include "poller/why/evidence.hpp"

namespace hostwalk::why {

enum class Kind { cpu, memory, oom, swap, io, steal, throttled, disk, reboot, outage };

/// What grew most on the way to a shortage.
struct Growth {
  Attribution who;
  UnixTime since = 0;
  std::int64_t from_kib = 0, to_kib = 0;
  double share = 0;              ///< of the host's memory that it took more, from 0 to 1
  bool left_host_short = false;  ///< of memory
};

/// On how many of the days before the same happened at the same time.
struct Recurrence {
  int days_with_it = 0, days_known = 0;
};

struct Finding {
  Kind kind = Kind::cpu;
  Episode episode;
  /// Its share of the host's capacity, from 0 to 1; more for the events that come first.
  double weight = 0;
  std::string subject;
  Attribution who;  ///< of the subject, where that is a process

  /// The series whose figure the episode is of. It is kHostTotal for a figure of the host.
  Dimension dimension = kByName;
  LabelId label = kHostTotal;

  bool is_of_pressure = false;  ///< the episode is of pressure, and not of I/O wait or of the memory in use
  bool is_only_saturation = false;  ///< it is a finding only because the CPUs were saturated
  bool overlaps_saturation = false;
  std::optional<double> subject_amount;  ///< the subject's CPU or I/O, where the episode is of the host
  std::optional<Growth> growth;
  std::optional<FileSystemUse> disk;
  std::string event_text;
  Recurrence recurrence;
  int repeats = 0;             ///< further findings of this kind and subject in the window
  UnixTime latest_repeat = 0;  ///< when the last of those began
};

}  // namespace hostwalk::why
