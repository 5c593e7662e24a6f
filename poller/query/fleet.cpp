#include "poller/query/fleet.hpp"

#include "common/text.hpp"
#include "common/time_text.hpp"

namespace hostwalk::query {

Fleet::Fleet(std::span<const std::string> paths, Allowance allowance) : allowance_(std::move(allowance)) {
  std::map<std::string, FleetHost> by_name;
  for (const std::string& path : paths) {
    for (storage::Host& host : files_.emplace_back(path).hosts()) {
      auto& parts = by_name[host.label.name].parts;
      parts.push_back({files_.size() - 1, std::move(host)});
    }
  }
  hosts_.reserve(by_name.size());
  for (auto& [name, host] : by_name) {
    std::ranges::stable_sort(host.parts, std::greater(),
                             [](const FleetHost::Part& part) { return part.host.last_poll; });
    hosts_.push_back(std::move(host));
  }
}

std::vector<const FleetHost*> Fleet::select(const Query& query, Report& report) const {
  std::vector<const FleetHost*> chosen;
  for (const FleetHost& host : hosts_) {
    if (any_matches(query.hosts, {&host.name(), 1}) && any_matches(query.tags, host.state().label.tags))
      chosen.push_back(&host);
  }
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

const std::string& Fleet::name(NameId id) {
  return files_.size() == 1 ? files_.front().name(id) : shared_names_.at(id - 1);
}

OptionalInt Fleet::first_poll() {
  OptionalInt first;
  for (storage::History& file : files_) keep_lowest(first, file.first_poll());
  return first;
}

Slice Fleet::with_shared_ids(std::size_t file, Slice slice) {
  if (files_.size() == 1) return slice;
  for (Usage& usage : slice.names) {
    if (usage.name == kHostTotal) continue;
    const auto [entry, is_new] =
        shared_ids_.try_emplace(files_[file].name(usage.name), std::ssize(shared_names_) + 1);
    if (is_new) shared_names_.push_back(entry->first);
    usage.name = entry->second;
  }
  std::ranges::sort(slice.names, {}, &Usage::name);
  // memory_detail() finds the file again from this.
  if (slice.poll_id) slice.poll_id = *slice.poll_id * std::ssize(files_) + static_cast<std::int64_t>(file);
  return slice;
}

Resolution Fleet::visit(const FleetHost& host, storage::Window window, Subject subject,
                        const storage::History::MayJoin& may_join,
                        const std::function<void(const Slice&)>& visit_slice) {
  auto widened = Resolution::poll;
  for (const FleetHost::Part& part : host.parts) {
    const auto visit_shared = [&](const Slice& slice) {
      allowance_.checkpoint();
      if (files_.size() == 1) {
        visit_slice(slice);
      } else {
        visit_slice(with_shared_ids(part.file, slice));
      }
    };
    widened = std::max(widened, files_[part.file].visit(part.host, window, subject, may_join, visit_shared));
  }
  return widened;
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

std::optional<MemoryDetail> Fleet::memory_detail(const Slice& slice) {
  if (!slice.poll_id) return std::nullopt;
  return files_[*slice.poll_id % std::ssize(files_)].memory_detail(*slice.poll_id / std::ssize(files_));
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

void note_widening(Report& report, Resolution resolution) {
  if (resolution == Resolution::poll) return;
  report.notes.push_back(
      fmt::format("Finer history has expired for this time, so it was widened to whole {}.",
                  resolution == Resolution::hour ? "hours" : "days (UTC)"));
}

std::string nothing_found(const Query& query, std::span<const FleetHost* const> hosts) {
  UnixTime latest = 0;
  for (const FleetHost* host : hosts) latest = std::max(latest, host->state().last_poll);
  if (query.at)
    return fmt::format("No poll covers {}; the latest is from {}. Try a window with --since and --until.",
                       format_local(*query.at), format_local(latest));
  return fmt::format(
      "No poll falls in that window; the latest is from {}. Try an earlier --since, or run `hostwalk poll`.",
      format_local(latest));
}

}  // namespace hostwalk::query
