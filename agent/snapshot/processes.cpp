#include "agent/snapshot/processes.hpp"

#include "agent/linux/system.hpp"
#include "common/error.hpp"
#include "common/log.hpp"
#include "mibs/process_name.hpp"

namespace hostwalk::agent {
namespace {

std::optional<ExitRecords> listen_for_exits(const Root& proc, ExitSource source) {
  if (source == ExitSource::parents) return std::nullopt;
  try {
    if (!proc.is_own_proc()) throw Error("{} is not this process's own /proc", proc.path());
    return ExitRecords();
  } catch (const Error& error) {
    if (source == ExitSource::taskstats) throw Error("cannot use taskstats: {}", error.what());
    log::info("short-lived processes count under their parent's name; taskstats would give their own, but {}",
              error.what());
    return std::nullopt;
  }
}

}  // namespace

ProcessSampler::ProcessSampler(Root proc, const Settings& settings)
    : proc_(std::move(proc)),
      settings_(settings),
      exits_(listen_for_exits(proc_, settings.exit_source)),
      scanner_(proc_, settings),
      accounts_(settings.max_names, settings.name_expiry),
      ledger_([this](const std::string& name, std::int64_t cpu_ns) { accounts_.credit(name, cpu_ns); },
              exits_ ? Ledger::NameOfExit([this](const ExitRecord& record, const Process* parent) {
                return name_of_exit(record, parent);
              })
                     : nullptr) {}

std::string ProcessSampler::name_of_exit(const ExitRecord& record, const Process* parent) {
  // A copy of its parent, such as a server's worker, belongs where the parent does.
  if (parent != nullptr && record.never_ran_exec && parent->identity->kernel_name == record.name)
    return parent->identity->name;
  ProcessTraits traits{.process = record.name, .user = record.user};
  if (const auto whole = whole_names_.find(record.name);
      whole != whole_names_.end() && !whole->second.empty())
    traits.process = whole->second;
  if (parent != nullptr) traits.unit = parent->identity->unit;

  return name_for(std::move(traits), record.uid, parent != nullptr && parent->stat.is_kernel_thread,
                  settings_.groups);
}

void ProcessSampler::read_exits() {
  // Before the first scan there is nothing to tell a record from, and that scan credits whole lives.
  if (!exits_ || !latest_->time_cs) return;
  exits_->drain([&](const ExitRecord& record) { unbooked_exits_.push_back(record); });
  if (settings_.groups.empty()) return;
  // Now, as a look-up can hang.
  for (ExitRecord& record : unbooked_exits_) record.user = scanner_.name_of_user(record.uid);
}

void ProcessSampler::credit_exits(const Processes& latest) {
  for (const ExitRecord& record : std::exchange(unbooked_exits_, {})) ledger_.take_exit(record, latest);
}

void ProcessSampler::take_exits() {
  read_exits();
  credit_exits(latest_->processes);
}

std::int64_t ProcessSampler::next_time_cs() {
  const Figure uptime_cs = read_uptime_cs(proc_);
  if (uptime_cs > latest_->time_cs) return *uptime_cs;
  const auto passed = std::chrono::steady_clock::now() - latest_at_;
  return latest_->time_cs.value_or(0) + std::max<std::int64_t>(passed / std::chrono::milliseconds(10), 1);
}

std::shared_ptr<const ProcessSnapshot> ProcessSampler::make() {
  take_exits();
  const auto started_at = std::chrono::steady_clock::now();
  ProcessSnapshot snapshot{.time_cs = next_time_cs()};
  const CpuTimes times = read_cpu_times(proc_);
  Scanner::Scan scan = scanner_.scan(latest_->processes);

  read_exits();
  for (const Process& process : scan.processes) {
    if (!exits_ || latest_->time_cs) break;
    // A single thread that has used little cannot hide much.
    if (process.stat.threads > 1 || process.stat.cpu_ns > 10 * kNsPerCs)
      ledger_.take_earlier_threads(process.pid, scanner_.read_ended_threads_ns(process));
  }

  // No read from here on, so the counters move all at once or not at all.
  if (times.all) snapshot.host_busy_cs = std::max(times.all->busy_cs, latest_->host_busy_cs.value_or(0));
  if (!times.each.empty()) snapshot.cpus = times.each.size();
  snapshot.restricted = scan.restricted;
  snapshot.processes = std::move(scan.processes);
  accounts_.expire();
  ledger_.take_scan(latest_->processes, snapshot.processes, *snapshot.time_cs);
  credit_exits(snapshot.processes);
  ledger_.credit_last_moments(latest_->processes, snapshot.processes);
  snapshot.names = accounts_.totals(snapshot.processes, *snapshot.time_cs);

  if (whole_names_.size() > settings_.max_names) whole_names_.clear();
  for (const Process& process : snapshot.processes) {
    const Identity& identity = *process.identity;
    if (identity.kernel_name.size() != kKernelNameLength || identity.name.size() <= kKernelNameLength ||
        !identity.name.starts_with(identity.kernel_name))
      continue;
    if (const auto [entry, is_new] = whole_names_.try_emplace(identity.kernel_name, identity.name);
        entry->second != identity.name)
      entry->second.clear();
  }
  latest_at_ = started_at;
  return latest_ = std::make_shared<const ProcessSnapshot>(std::move(snapshot));
}

}  // namespace hostwalk::agent
