#pragma once

#include <deque>
#include <limits>

#include "common/report.hpp"
#include "poller/query/query.hpp"

namespace hostwalk::query {

using storage::Subject;

/// A host with all of its history, which is in several files if it moved from one poller to another.
struct FleetHost {
  struct Part {
    std::size_t file = 0;
    storage::Host host;
  };
  std::vector<Part> parts;  ///< the most recently polled first

  const storage::Host& state() const { return parts.front().host; }
  const std::string& name() const { return state().label.name; }
};

/// What one query may cost.
struct Allowance {
  std::size_t points = std::numeric_limits<std::size_t>::max();  ///< rows, or figures of a name, in memory
  std::function<void()> checkpoint = [] {};                      ///< called often; it may throw
};

/// One or more databases, read as one.
class Fleet {
 public:
  explicit Fleet(std::span<const std::string> paths, Allowance allowance = {});

  /// By name.
  const std::vector<FleetHost>& hosts() const { return hosts_; }
  /// Those that --host and --tag pick. If there are none, a note in the report says why.
  std::vector<const FleetHost*> select(const Query& query, Report& report) const;

  const std::string& name(NameId id);
  OptionalInt first_poll();

  /// As History's, with ids that name() knows. Slices come in no particular order.
  Resolution visit(const FleetHost& host, storage::Window window, Subject subject,
                   const storage::History::MayJoin& may_join,
                   const std::function<void(const Slice&)>& visit_slice);

  /// The poll at `time`, or without one the latest.
  std::optional<Slice> moment(const FleetHost& host, OptionalInt time, Subject subject);

  std::optional<MemoryDetail> memory_detail(const Slice& slice);

  /// In the order of time.
  std::vector<std::pair<const FleetHost*, storage::StoredEvent>> events(
      std::span<const FleetHost* const> hosts, storage::Window window);

  /// Of each host, those that the poller that has it now knows of.
  std::vector<std::pair<const FleetHost*, storage::OpenAlert>> open_alerts(
      std::span<const FleetHost* const> hosts);

  /// Throws a UsageError if the result must not grow to this size.
  void allow_points(std::size_t points) const;

 private:
  Slice with_shared_ids(std::size_t file, Slice slice);

  Allowance allowance_;
  std::deque<storage::History> files_;
  std::vector<FleetHost> hosts_;
  // With several files, names get ids of their own.
  std::unordered_map<std::string, NameId> shared_ids_;
  std::deque<std::string> shared_names_;
};

/// Adds a note if expired history made a result coarser than was asked.
void note_widening(Report& report, Resolution resolution);

/// The note for a result without rows: what was looked for, and when there is data.
std::string nothing_found(const Query& query, std::span<const FleetHost* const> hosts);

}  // namespace hostwalk::query
