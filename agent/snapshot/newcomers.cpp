#include "agent/snapshot/newcomers.hpp"

namespace hostwalk::agent {
namespace {

constexpr std::size_t kMostNewcomers = 5000;
/// The second look sees a program that has changed its user or its cgroup as it started.
constexpr int kLooksToIdentify = 2;
/// Ten minutes, so that an agent that nobody polls does not follow them for ever.
constexpr int kLooksToFollow = 1200;

}  // namespace

void Newcomers::note_exec(int pid) {
  if (entries_.size() >= kMostNewcomers && !entries_.contains(pid)) return;
  Entry& entry = entries_[pid];
  entry.looks = 0;
  entry.has_ended = false;
}

const Process* Newcomers::find(int pid) const {
  const auto found = entries_.find(pid);
  return found != entries_.end() && found->second.process ? &*found->second.process : nullptr;
}

FindProcess Newcomers::or_else(const Processes& latest) const {
  return [this, &latest](int pid) {
    const Process* const newcomer = find(pid);
    return newcomer != nullptr ? newcomer : find_process(latest, pid);
  };
}

void Newcomers::look(const Processes& latest) {
  std::vector<int> due;
  for (const auto& [pid, entry] : entries_) {
    if (!entry.has_ended && entry.looks < (follows_them_ ? kLooksToFollow : kLooksToIdentify))
      due.push_back(pid);
  }
  // Parents mostly come before their children that way.
  std::ranges::sort(due);
  for (const int pid : due) look_at(pid, latest);
}

void Newcomers::look_at(int pid, const Processes& latest) {
  Entry& entry = entries_[pid];
  const bool is_idle =
      entry.looks++ > 0 && entry.process && read_cpu_clock_ns(pid) == entry.process->stat.cpu_ns;
  if (is_idle) return;
  auto process = scanner_.read_newcomer(pid, or_else(latest));
  if (!process || process->stat.is_dead()) {
    entry.has_ended = true;
    // With exit records, its record is still to come. Without, one that was seen once has told next to
    // nothing.
    const bool is_of_use = entry.process && (!follows_them_ || entry.looks > 2 || entry.is_parent);
    if (!is_of_use) entries_.erase(pid);
    return;
  }
  const int parent = process->stat.parent;
  entry.process = std::move(process);

  // What it uses will go to its parent, and on from there, so the Ledger must know the whole line.
  if (!follows_them_ || parent <= 0 || find_process(latest, parent) != nullptr) return;
  const bool is_new = !entries_.contains(parent);
  entries_[parent].is_parent = true;
  if (is_new) look_at(parent, latest);
}

Processes Newcomers::credit_ended(const Processes& latest, const Processes& now, const Credit& credit) const {
  Processes all = latest;
  for (const auto& [pid, entry] : entries_) {
    if (!entry.process || find_process(latest, pid) != nullptr) continue;
    Process& process = all.emplace_back(*entry.process);
    process.stat.children_ns = 0;
    if (same_in(now, process) != nullptr) {
      process.stat.cpu_ns = process.read_bytes = process.written_bytes = 0;
      continue;
    }
    credit(process.identity->owner, kCpu, process.stat.cpu_ns);
    credit(process.identity->owner, kRead, process.read_bytes);
    credit(process.identity->owner, kWrite, process.written_bytes);
  }
  std::ranges::sort(all, {}, &Process::pid);
  return all;
}

}  // namespace hostwalk::agent
