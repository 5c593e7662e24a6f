#include "agent/snapshot/process.hpp"

namespace hostwalk::agent {

std::string_view Identity::path() const {
  return words ? std::string_view(words->c_str()) : std::string_view();
}

std::string Identity::arguments() const {
  if (!words || path().size() >= words->size()) return {};
  std::string text = words->substr(path().size() + 1);
  std::ranges::replace(text, '\0', ' ');
  return text;
}

const Process* find_process(std::span<const Process> processes, int pid) {
  // Most callers go through the PIDs in order, so the place after the last one found is worth a try.
  thread_local std::size_t guess = 0;
  if (guess < processes.size() && processes[guess].pid == pid) return &processes[guess++];
  const auto found = std::ranges::lower_bound(processes, pid, {}, &Process::pid);
  guess = found - processes.begin() + 1;
  return found != processes.end() && found->pid == pid ? &*found : nullptr;
}

const Process* same_in(const Processes& processes, const Process& process) {
  const Process* const found = find_process(processes, process.pid);
  return found != nullptr && found->is_same_as(process) ? found : nullptr;
}

std::int64_t growth_of_children(const Process& process, const Processes& before) {
  const Process* const earlier = same_in(before, process);
  return process.stat.children_ns - (earlier != nullptr ? earlier->stat.children_ns : 0);
}

}  // namespace hostwalk::agent
