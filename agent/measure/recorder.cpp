#include "agent/measure/recorder.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "agent/linux/process.hpp"

namespace hostwalk::agent {

namespace fs = std::filesystem;

void Recorder::started(int thread) {
  if (process_of_thread_.contains(thread)) return;
  const OptionalInt pid = KeyedFigures(read_file(fmt::format("/proc/{}/status", thread), 4096).bytes)["Tgid"];
  if (!pid) return;
  process_of_thread_[thread] = static_cast<int>(*pid);
  Process& process = processes_[static_cast<int>(*pid)];
  process.threads.insert(thread);
  if (spec_.begin && pid == thread) keep(process, take("begin", thread, thread));
}

void Recorder::executed(int pid) {
  // The thread that did it has taken the first one's place, and all others are gone.
  Process& process = processes_[pid];
  for (const int thread : std::exchange(process.threads, {pid})) process_of_thread_.erase(thread);
  process_of_thread_[pid] = pid;
  process.end.reset();

  std::error_code error;
  const fs::path program = fs::read_symlink(fmt::format("/proc/{}/exe", pid), error);
  const fs::perms mode = fs::status(program, error).permissions();
  if (!error && (mode & (fs::perms::set_uid | fs::perms::set_gid)) != fs::perms::none)
    privileged_programs_.insert(program);

  // Between fork and exec a process is only a copy of its parent, so that sample gives way.
  const bool was_a_copy =
      !std::exchange(process.has_executed, true) && process.latest && (*process.latest)->kind == "begin";
  if (was_a_copy) samples_.erase(*std::exchange(process.latest, {}));
  if (spec_.begin) keep(process, take("begin", pid, pid));
}

void Recorder::exiting(int thread, bool has_failed) {
  const auto owner = process_of_thread_.find(thread);
  if (owner == process_of_thread_.end()) return;
  Process& process = processes_[owner->second];
  process.threads.erase(thread);
  // The last thread to go may be killed before it can stop, so others that are likely ends count as well.
  if (!spec_.end || (!process.threads.empty() && thread != owner->second && !has_failed)) return;
  if (auto sample = take("end", owner->second, thread)) process.end = std::move(sample);
}

void Recorder::ended(int thread) {
  const auto owner = process_of_thread_.extract(thread);
  const auto process = owner ? processes_.find(owner.mapped()) : processes_.end();
  if (process == processes_.end()) return;
  process->second.threads.erase(thread);
  // The first thread's end is told after that of all others.
  if (thread != process->first) return;
  keep(process->second, std::move(process->second.end));
  processes_.erase(process);
}

void Recorder::look_around() {
  const Root proc("/proc", std::make_shared<ReadGuard>());
  std::multimap<int, int> children;
  std::set<int> alive;
  for (const int pid : proc.list_numbered(".", "").value_or(std::vector<int>())) {
    const std::string text = proc.read(fmt::format("{}/stat", pid)).bytes;
    if (const auto named = parse_stat(text); named && !named->stat.is_dead()) {
      children.emplace(named->stat.parent, pid);
      alive.insert(pid);
    }
  }
  std::erase_if(processes_, [&](const auto& entry) { return !alive.contains(entry.first); });
  for (std::vector<int> parents = processes(); !parents.empty();) {
    const auto [first, last] = children.equal_range(parents.back());
    parents.pop_back();
    for (auto child = first; child != last; ++child) {
      if (processes_.try_emplace(child->second).second) parents.push_back(child->second);
    }
  }
  for (auto& [pid, process] : processes_) {
    const auto threads = proc.list_numbered(fmt::format("{}/task", pid), "").value_or(std::vector<int>());
    process.threads = {threads.begin(), threads.end()};
  }
}

void Recorder::take_timed_samples() {
  for (auto& [pid, process] : processes_) {
    for (const int thread : process.threads) {
      auto sample = take("timed", pid, thread);
      if (!sample) continue;
      if (!process.latest || sample->footprint.differs_from((*process.latest)->footprint))
        keep(process, std::move(sample));
      break;
    }
  }
}

std::vector<int> Recorder::processes() const {
  std::vector<int> pids;
  pids.reserve(processes_.size());
  for (const auto& [pid, process] : processes_) pids.push_back(pid);
  return pids;
}

std::optional<Sample> Recorder::take(std::string_view kind, int pid, int thread) const {
  const std::chrono::duration<double> since_start = std::chrono::steady_clock::now() - start_;
  auto footprint = read_footprint(pid, thread);
  if (!footprint) return std::nullopt;
  // The kernel's own peak is approximate, and can be below what was seen before.
  if (const auto& latest = processes_.at(pid).latest; latest && kind != "begin")
    keep_highest(footprint->peak_rss_kib, (*latest)->footprint.peak_rss_kib);
  return Sample{kind, since_start.count(), pid, std::move(*footprint)};
}

void Recorder::keep(Process& process, std::optional<Sample> sample) {
  if (sample) process.latest = samples_.insert(samples_.end(), std::move(*sample));
}

}  // namespace hostwalk::agent
