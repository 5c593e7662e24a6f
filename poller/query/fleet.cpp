#include "poller/query/fleet.hpp"

#include "common/text.hpp"
#include "common/time_text.hpp"

namespace hostwalk::query {

Fleet::Fleet(std::span<const std::string> paths, Allowance allowance) : allowance_(std::move(allowance)) {
  std::map<std::string, FleetHost> by_name;
  for (const std::string& path : paths) {
    std::vector<storage::Host> hosts = files_.emplace_back(path).hosts();
    std::map<std::int64_t, std::string> successors;  // by the id of the host that was merged into them
    for (const storage::Host& host : hosts) {
      const auto into =
          host.merged_into ? std::ranges::find(hosts, *host.merged_into, &storage::Host::id) : hosts.end();
      if (into != hosts.end()) successors[host.id] = into->label.name;
    }
    for (storage::Host& host : hosts) {
      if (const auto successor = successors.find(host.id); successor != successors.end())
        host.label.name = successor->second;
      auto& parts = by_name[host.label.name].parts;
      parts.push_back({files_.size() - 1, std::move(host)});
    }
  }
  hosts_.reserve(by_name.size());
  for (auto& [name, host] : by_name) {
    std::ranges::stable_sort(host.parts, std::greater(), [](const FleetHost::Part& part) {
      return std::pair(!part.host.retired_at, part.host.last_poll);
    });
    hosts_.push_back(std::move(host));
  }
  for (storage::History& file : files_) {
    if (std::string text = storage::read_poller_trouble(file.connection(), unix_now()); !text.empty())
      poller_troubles_.push_back(std::move(text));
  }
}

Fleet::Fleet(storage::Connection& db, const storage::Host& host) {
  files_.emplace_back(db);
  hosts_.emplace_back().parts.push_back({0, host});
}

std::vector<const FleetHost*> Fleet::select(const Query& query, Report& report) const {
  std::vector<const FleetHost*> chosen;
  for (const FleetHost& host : hosts_) {
    if (any_matches(query.hosts, {&host.name(), 1}) && any_matches(query.tags, host.state().label.tags))
      chosen.push_back(&host);
  }
  if (!query.at && !query.until) std::ranges::copy(poller_troubles_, std::back_inserter(report.notes));
  if (hosts_.empty()) {
    report.notes.push_back(
        fmt::format("{} holds no polls yet; run `hostwalk poll HOST`.", files_.front().path()));
  } else if (chosen.empty()) {
    const std::string by_host = query.hosts.empty() ? "" : " --host " + join(query.hosts, " --host ");
    const std::string by_tag = query.tags.empty() ? "" : " --tag " + join(query.tags, " --tag ");
    report.notes.push_back(fmt::format("No host matches{}{}; `hostwalk hosts` lists them.", by_host, by_tag));
  }
  return chosen;
}

std::vector<const FleetHost*> Fleet::select_for_time(const Query& query, Report& report) const {
  std::vector<const FleetHost*> chosen = select(query, report);
  if (query.at || query.has_window() || query.step_seconds || query.by_growth || chosen.empty())
    return chosen;
  const std::string first = chosen.front()->name();
  const std::size_t retired =
      std::erase_if(chosen, [](const FleetHost* host) { return host->state().retired_at.has_value(); });
  if (chosen.empty()) {
    report.notes.push_back(fmt::format("{} retired; give --at or --since for the history.",
                                       retired == 1 ? first + " is" : "These hosts are"));
  }
  return chosen;
}

std::span<const Silence> Fleet::silences_of(const FleetHost& host, UnixTime now) {
  const auto [entry, is_new] = silences_.try_emplace(host.parts.front().file);
  if (is_new) {
    entry->second = files_[entry->first].silences();
    std::erase_if(entry->second, [now](const Silence& each) { return each.until <= now; });
  }
  return entry->second;
}

const std::string& Fleet::label(LabelId id) {
  return files_.size() == 1 ? files_.front().label(id) : shared_labels_.at(id);
}

OptionalInt Fleet::first_poll() {
  if (first_poll_) return first_poll_;
  for (storage::History& file : files_) keep_lowest(first_poll_, file.first_poll());
  return first_poll_;
}

LabelId Fleet::shared_id(std::size_t file, LabelId id) {
  if (id == kHostTotal) return id;
  const auto [entry, is_new] = shared_ids_.try_emplace(files_[file].label(id), std::ssize(shared_labels_));
  if (is_new) shared_labels_.push_back(entry->first);
  return entry->second;
}

Slice Fleet::with_shared_ids(std::size_t file, Slice slice) {
  if (files_.size() == 1) return slice;
  for (std::vector<Usage>& series : slice.series) {
    for (Usage& usage : series) usage.label = shared_id(file, usage.label);
    std::ranges::sort(series, {}, &Usage::label);
  }
  return slice;
}

Resolution Fleet::visit(const FleetHost& host, const storage::Visit& visit) {
  std::multimap<UnixTime, const FleetHost::Part*> days;
  for (const FleetHost::Part& part : host.parts) {
    for (const UnixTime day : files_[part.file].days(part.host, visit.window)) days.emplace(day, &part);
  }
  auto widened = Resolution::poll;
  for (const auto& entry : days) {
    const UnixTime day = entry.first;
    const FleetHost::Part& part = *entry.second;
    storage::Visit in_file = visit;
    in_file.take = [&](const Slice& slice) {
      allowance_.checkpoint();
      if (files_.size() == 1) {
        visit.take(slice);
      } else {
        visit.take(with_shared_ids(part.file, slice));
      }
    };
    if (files_.size() > 1 && visit.take_poll) {
      in_file.take_poll = [&](Poll& poll) {
        for (std::vector<SeriesRow>& rows : poll.rows) {
          for (SeriesRow& row : rows) row.label = shared_id(part.file, row.label);
          std::ranges::sort(rows, {}, &SeriesRow::label);
        }
        visit.take_poll(poll);
      };
    }
    if (files_.size() > 1 && visit.wants_label)
      in_file.wants_label = [&](LabelId id) { return visit.wants_label(shared_id(part.file, id)); };
    // Where two files have the same day, the second starts again from its beginning.
    if (days.count(day) > 1) in_file.reach = nullptr;
    if (visit.reach) visit.reach(day);
    widened = std::max(widened, files_[part.file].visit_day(part.host, day, in_file));
  }
  return widened;
}

Slice Fleet::sum(const FleetHost& host, storage::Window window, Subject subject,
                 const std::function<bool(LabelId)>& wants_label, Resolution* widened) {
  Slice total;
  const Resolution resolution = visit(host, {window, subject, [](UnixTime, UnixTime) { return true; },
                                             [&](const Slice& slice) { total.add(slice); }, wants_label});
  if (widened != nullptr) *widened = std::max(*widened, resolution);
  return total;
}

std::optional<Slice> Fleet::moment(const FleetHost& host, OptionalInt time, Subject subject) {
  allowance_.checkpoint();
  for (const FleetHost::Part& part : host.parts) {
    storage::History& file = files_[part.file];
    if (auto slice = time ? file.at(part.host, *time, subject) : file.latest(part.host, subject))
      return with_shared_ids(part.file, std::move(*slice));
  }
  return std::nullopt;
}

std::vector<std::pair<const FleetHost*, storage::StoredEvent>> Fleet::events(
    std::span<const FleetHost* const> hosts, storage::Window window) {
  std::map<std::pair<std::size_t, std::int64_t>, const FleetHost*> wanted;
  for (const FleetHost* host : hosts) {
    for (const FleetHost::Part& part : host->parts) wanted[{part.file, part.host.id}] = host;
  }
  std::vector<std::pair<const FleetHost*, storage::StoredEvent>> found;
  for (std::size_t file = 0; file < files_.size(); ++file) {
    for (storage::StoredEvent& event : files_[file].events(window)) {
      if (const auto host = wanted.find({file, event.host_id}); host != wanted.end())
        found.emplace_back(host->second, std::move(event));
      allow_points(found.size());
    }
  }
  std::ranges::stable_sort(found, {}, [](const auto& entry) { return entry.second.time; });
  const auto identity = [](const auto& entry) {
    return std::tie(entry.second.time, entry.first, entry.second.event.kind, entry.second.event.text);
  };
  if (files_.size() > 1) {
    // One file may be a copy of another.
    std::ranges::stable_sort(found, {}, identity);
    found.erase(std::ranges::unique(found, {}, identity).begin(), found.end());
  }
  return found;
}

std::vector<storage::StoredEvent> Fleet::events_around(const FleetHost& host, storage::Window window) {
  std::vector<storage::StoredEvent> found;
  for (const FleetHost::Part& part : host.parts) {
    std::ranges::move(files_[part.file].events_around(part.host, window), std::back_inserter(found));
    if (part.host.down_since && part.host.last_poll < host.state().last_poll)
      found.push_back({part.host.last_poll, part.host.id, {"recovery"}});
  }
  std::ranges::stable_sort(found, {}, &storage::StoredEvent::time);
  return found;
}

std::vector<storage::StoredEvent> Fleet::events_open_at(const FleetHost& host, UnixTime time) {
  const FleetHost::Part& part = host.part_at(time);
  return files_[part.file].events_open_at(part.host, time);
}

std::string Fleet::reason_at(const FleetHost& host, UnixTime time) {
  const FleetHost::Part& part = host.part_at(time);
  return files_[part.file].reason_at(part.host, time);
}

std::vector<std::pair<const FleetHost*, storage::OpenAlert>> Fleet::open_alerts(
    std::span<const FleetHost* const> hosts) {
  std::map<std::pair<std::size_t, std::int64_t>, const FleetHost*> wanted;
  for (const FleetHost* host : hosts) wanted[{host->parts.front().file, host->state().id}] = host;
  std::vector<std::pair<const FleetHost*, storage::OpenAlert>> found;
  for (std::size_t file = 0; file < files_.size(); ++file) {
    for (storage::OpenAlert& alert : files_[file].open_alerts()) {
      if (const auto host = wanted.find({file, alert.host_id}); host != wanted.end())
        found.emplace_back(host->second, std::move(alert));
    }
  }
  return found;
}

void Fleet::allow_points(std::size_t points) const {
  if (points > allowance_.points) {
    throw UsageError(
        "the answer has over {} points; narrow it with --host, --name, --since, --step or --limit",
        allowance_.points);
  }
}

void Fleet::add_row(Report& report, std::vector<Cell> row, std::size_t points) {
  constexpr std::size_t kRowsInPart = 5000;
  if (allowance_.take_part && report.rows.size() == kRowsInPart) {
    // Whoever reads the output may take hours, and must not keep the poller from reusing its log meanwhile.
    for (storage::History& file : files_) file.release();
    allowance_.take_part(report);
    rows_handed_on_ += report.rows.size();
    report.rows.clear();
  }
  report.rows.push_back(std::move(row));
  allow_points((rows_handed_on_ + report.rows.size()) * points);
}

}  // namespace hostwalk::query
