#include "common/text.hpp"
#include "poller/query/commands.hpp"
#include "poller/query/host_order.hpp"
#include "poller/usage/platform.hpp"

namespace hostwalk::query {
namespace {

/// Null if no name used CPU. `moment` is the time that was asked about.
const Usage* busiest_in(const Slice& slice, OptionalInt moment) {
  const Usage* busiest = nullptr;
  std::optional<double> highest;
  for (const Usage& usage : slice.names()) {
    if (usage.label == kHostTotal || usage.tallies[kCpu].total == 0) continue;
    if (const auto cpu = moment ? slice.value_at(*moment, usage, kCpu) : slice.value(usage, kCpu);
        cpu > highest) {
      busiest = &usage;
      highest = cpu;
    }
  }
  return busiest;
}

std::optional<double> cpu_of(const Slice& slice) { return slice.value(slice.usage_of(kHostTotal), kCpu); }

std::optional<double> disk_percent_of(const Usage* file_system) {
  return file_system != nullptr ? divide_if_known(FileSystemUse::of(*file_system).used_percent, 100)
                                : std::nullopt;
}

/// Why a poll that is ok lacks figures all the same, with the mend that `probe` gives.
std::string what_is_missing(const storage::Host& host, const Slice& slice) {
  const bool lacks_memory = !used_percent(memory_of(slice.fullest));
  if (!slice.poll || slice.poll->status != Status::ok || (!lacks_memory && slice.cpus)) return {};
  const usage::Identity identity{.description = host.system};
  const usage::Platform& platform = usage::identify(identity);
  const std::string_view mend = lacks_memory && !platform.mend_for_memory.empty()
                                    ? platform.mend_for_memory
                                    : platform.mend_for_processes;
  return fmt::format("its agent tells no {}; {}{}see `hostwalk probe {}`",
                     lacks_memory ? "memory figures" : "number of CPUs", mend, mend.empty() ? "" : "; ",
                     host.label.name);
}

class OverviewCommand {
 public:
  OverviewCommand(Fleet& fleet, const Query& query)
      : fleet_(fleet), query_(query), window_(query.window(kHour)) {}

  Report run() {
    Report report{columns()};
    const HostOrder order(query_, report.columns);
    const auto chosen = fleet_.select_for_time(query_, report);
    if (query_.compare_seconds)
      has_earlier_polls_ = std::ranges::any_of(fleet_.hosts(), [&](const FleetHost& host) {
        return !fleet_.sum(host, query_.earlier_window(kHour), Subject::times).empty();
      });
    bool was_polled = false;
    for (const FleetHost* host : chosen) {
      const Slice slice = slice_of(*host);
      was_polled |= !slice.empty();
      const auto [status, error] = status_of(*host, slice);
      // A retired host belongs only to the times in which it was polled.
      const UnixTime since =
          query_.compare_seconds ? query_.earlier_window(kHour).since : query_.at.value_or(window_.since);
      if (!order.wants_status(status) ||
          (slice.empty() && host->state().retired_at.value_or(INT64_MAX) < since))
        continue;
      report.rows.push_back(cells(*host, slice, status, error));
      if (query_.compare_seconds) add_changes(report.rows.back(), *host, slice);
    }
    order.apply(report);
    note_widening(report, widened_);
    if (query_.has_window() && !was_polled && !chosen.empty())
      report.notes.push_back(nothing_found(query_, chosen));
    if (query_.compare_seconds && !has_earlier_polls_) report.notes.push_back(nothing_to_compare(query_));
    report.last_in_table = {"busiest", "busiest_cpu_percent"};
    return report;
  }

 private:
  std::vector<Column> columns() const {
    const auto in_window = [&](std::string_view title) { return query_.has_window() ? title : ""; };
    std::vector<Column> all{{"host", Unit::text, "HOST"},
                            {"status", Unit::status, "STATUS"},
                            {"error"},
                            {"time", Unit::time, query_.at ? "POLLED" : ""},
                            {"cpus", Unit::number, "CPUS"},
                            {"cpu_percent", Unit::percent, query_.has_window() ? "" : "CPU%"},
                            {"cpu_host_percent", Unit::percent, "HOST%"},
                            {"used_percent", Unit::percent, "MEMORY%"},
                            {"busiest", Unit::text, "BUSIEST"},
                            {"busiest_cpu_percent", Unit::percent, "ITS CPU%"},
                            {"system"},
                            {"tags"},
                            {"cpu_peak_percent", Unit::percent},
                            {"cpu_host_peak_percent", Unit::percent, in_window("PEAK HOST%")},
                            {"used_peak_percent", Unit::percent, in_window("PEAK MEMORY%")},
                            {"fullest_disk", Unit::text, "FULLEST DISK", true},
                            {"disk_used_percent", Unit::percent, "DISK%", true},
                            {"measured_percent", Unit::number, in_window("MEASURED%")},
                            {"address"},
                            {"interval_seconds", Unit::seconds},
                            {"missing"},
                            {"silenced_until", Unit::time, "SILENCED UNTIL", true}};
    if (query_.compare_seconds) {
      all.insert(all.end(), {{"cpu_percent_change", Unit::number},
                             {"cpu_host_percent_change", Unit::number, "HOST% +/-", false, true},
                             {"used_percent_change", Unit::number, "MEMORY% +/-", false, true},
                             {"disk_used_percent_change", Unit::number, "DISK% +/-", true, true},
                             {"change", Unit::text, "CHANGE", true}});
    }
    return all;
  }

  Slice slice_of(const FleetHost& host) {
    if (query_.has_window()) return fleet_.sum(host, window_, Subject::overview, {}, &widened_);
    if (!query_.at && !staleness(host.state(), query_.now).empty()) return {};
    Slice slice = fleet_.moment(host, query_.at, Subject::overview).value_or(Slice());
    widened_ = std::max(widened_, slice.resolution);
    return slice;
  }

  /// With --at, it is the status at that time, which may be unknown. Otherwise it is the status now.
  std::pair<std::string, std::string> status_of(const FleetHost& of, const Slice& slice) const {
    const storage::Host& host = of.state();
    if (host.retired_at && !query_.at) return {"retired", ""};
    if (std::string stale = staleness(host, query_.now); !query_.at && !stale.empty())
      return {"stale", stale};
    if (!query_.at || slice.last_poll == host.last_poll)
      return {std::string(to_text(host.status)), host.error};
    if (!slice.poll) return {};
    return {std::string(to_text(slice.poll->status)),
            slice.poll->status == Status::ok ? "" : fleet_.reason_at(of, slice.last_poll)};
  }

  std::vector<Cell> cells(const FleetHost& of, const Slice& slice, const std::string& status,
                          const std::string& error) {
    const storage::Host& host = of.state();
    OptionalInt silenced_until;
    for (const Silence& silence : fleet_.silences_of(of, query_.now)) {
      if (silence.since <= query_.at.value_or(INT64_MAX) && silence.covers(host.label))
        keep_highest(silenced_until, OptionalInt(silence.until));
    }
    const auto cpu = cpu_of(slice);
    const auto cpu_peak = slice.peak(slice.usage_of(kHostTotal), kCpu);
    const auto used_peak = used_percent(memory_of(slice.fullest));
    const Usage* const busiest = busiest_in(slice, query_.at);
    const Usage* const disk = fullest_file_system(slice);
    const auto label_of = [&](const Usage* usage) {
      return usage != nullptr ? Cell(fleet_.label(usage->label)) : Cell();
    };
    return {host.label.name,
            text_or_unknown(status),
            text_or_unknown(error),
            slice.empty() ? Cell() : Cell(slice.last_poll),
            slice.cpus ? slice.cpus : host.cpus,
            cpu,
            share_of_host(cpu, slice.cpus),
            query_.has_window() ? slice.average_used_percent() : used_peak,
            label_of(busiest),
            busiest != nullptr ? Cell(slice.value(*busiest, kCpu)) : Cell(),
            text_or_unknown(host.system),
            text_or_unknown(join(host.label.tags, ",")),
            cpu_peak,
            share_of_host(cpu_peak, slice.cpus),
            used_peak,
            label_of(disk),
            disk_percent_of(disk),
            measured_percent(slice),
            host.label.address,
            interval_of(host),
            text_or_unknown(what_is_missing(host, slice)),
            silenced_until};
  }

  /// The share of the window that the average of CPU stands for.
  Cell measured_percent(const Slice& slice) const {
    if (!query_.has_window()) return {};
    const std::int64_t length_cs = (std::min(window_.until, query_.now) - window_.since) * 100;
    return percent(std::min(slice.known_cs(slice.usage_of(kHostTotal), kCpu), length_cs), length_cs);
  }

  void add_changes(std::vector<Cell>& cells, const FleetHost& host, const Slice& later) {
    const Slice earlier = fleet_.sum(host, query_.earlier_window(kHour), Subject::overview, {}, &widened_);
    const auto host_share = [](const Slice& slice) {
      return divide_if_known(cpu_of(slice), slice.cpus.value_or(0));
    };
    const Usage* const disk = fullest_file_system(later);
    const Usage* const disk_before = disk != nullptr ? earlier.find(disk->label, kByFileSystem) : nullptr;
    const bool is_new = has_earlier_polls_ && earlier.empty() && !later.empty();
    const bool is_gone = !earlier.empty() && later.empty();
    cells.insert(cells.end(), {change_between(cpu_of(earlier), cpu_of(later)),
                               change_between(host_share(earlier), host_share(later)),
                               change_between(earlier.average_used_percent(), later.average_used_percent()),
                               change_between(disk_percent_of(disk_before), disk_percent_of(disk)),
                               is_new    ? Cell("new")
                               : is_gone ? Cell("gone")
                                         : Cell()});
  }

  Fleet& fleet_;
  const Query& query_;
  storage::Window window_;
  Resolution widened_ = Resolution::poll;
  bool has_earlier_polls_ = false;
};

}  // namespace

Report overview(Fleet& fleet, const Query& query) { return OverviewCommand(fleet, query).run(); }

}  // namespace hostwalk::query
