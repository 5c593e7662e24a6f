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
  std::vector<Part> parts;  ///< a live one first, and then the most recently polled

  const storage::Host& state() const { return parts.front().host; }
  const std::string& name() const { return state().label.name; }
  /// The earliest part that lasts until `time`, or else the latest.
  const Part& part_at(UnixTime time) const {
    const auto found = std::find_if(parts.rbegin(), parts.rend(),
                                    [time](const Part& part) { return part.host.last_poll >= time; });
    return found != parts.rend() ? *found : parts.front();
  }
};

/// What one query may cost.
struct Allowance {
  std::size_t points = std::numeric_limits<std::size_t>::max();  ///< rows, or figures of a name
  /// If it is set, a long result is handed to it in parts, and so takes little memory.
  std::function<void(const Report& part)> take_part;
  std::function<void()> checkpoint = [] {};  ///< called often; it may throw
};

/// One or more databases, read as one.
class Fleet {
 public:
  explicit Fleet(std::span<const std::string> paths, Allowance allowance = {});
  /// One host, as the poller's writer sees it within its transaction.
  Fleet(storage::Connection& db, const storage::Host& host);

  /// By name.
  const std::vector<FleetHost>& hosts() const { return hosts_; }
  /// Those that --host and --tag pick. If there are none, a note in the report says why. A query that reaches
  /// up to now also gets a note if a poller is falling behind.
  std::vector<const FleetHost*> select(const Query& query, Report& report) const;
  /// The same, but a query about the latest polls leaves out the hosts that are retired.
  std::vector<const FleetHost*> select_for_time(const Query& query, Report& report) const;

  /// Those of the poller that has the host now, which have not ended by `now`.
  std::span<const Silence> silences_of(const FleetHost& host, UnixTime now);

  const std::string& label(LabelId id);
  LabelText labels() {
    return [this](LabelId id) -> const std::string& { return label(id); };
  }
  OptionalInt first_poll();

  /// As History::visit_day(), for all days and all files, and with ids that label() knows.
  Resolution visit(const FleetHost& host, const storage::Visit& visit);
  /// The sum of the processes' figures in a window. `widened` is raised to the resolution that this took.
  Slice sum(const FleetHost& host, storage::Window window, Subject subject,
            const std::function<bool(LabelId)>& wants_label = {}, Resolution* widened = nullptr);
  /// The poll at `time`, or without one the latest.
  std::optional<Slice> moment(const FleetHost& host, OptionalInt time, Subject subject);

  /// In the order of time.
  std::vector<std::pair<const FleetHost*, storage::StoredEvent>> events(
      std::span<const FleetHost* const> hosts, storage::Window window);

  /// As History::events_around(), for all files. An outage that one poller left open ends with its last poll.
  std::vector<storage::StoredEvent> events_around(const FleetHost& host, storage::Window window);

  /// As History's, from the file that had the host at that time.
  std::vector<storage::StoredEvent> events_open_at(const FleetHost& host, UnixTime time);
  std::string reason_at(const FleetHost& host, UnixTime time);

  /// Of each host, those that the poller that has it now knows of.
  std::vector<std::pair<const FleetHost*, storage::OpenAlert>> open_alerts(
      std::span<const FleetHost* const> hosts);

  /// Throws a UsageError if the result must not grow to this size.
  void allow_points(std::size_t points) const;
  /// Adds a row, which counts as so many points, to a result that may be long. The report may then be left
  /// with only its latest rows.
  void add_row(Report& report, std::vector<Cell> row, std::size_t points = 1);

 private:
  LabelId shared_id(std::size_t file, LabelId id);
  Slice with_shared_ids(std::size_t file, Slice slice);

  Allowance allowance_;
  std::size_t rows_handed_on_ = 0;
  std::deque<storage::History> files_;
  std::vector<FleetHost> hosts_;
  std::vector<std::string> poller_troubles_;
  OptionalInt first_poll_;
  std::map<std::size_t, std::vector<Silence>> silences_;  ///< by file
  // With several files, names get ids of their own.
  std::unordered_map<std::string, LabelId> shared_ids_;
  std::deque<std::string> shared_labels_{""};  // the first is that of kHostTotal
};

}  // namespace hostwalk::query
