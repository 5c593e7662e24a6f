#include "agent/snapshot/processes.hpp"

#include "agent/linux/system.hpp"
#include "common/error.hpp"
#include "common/log.hpp"
#include "model/process_name.hpp"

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
              exits_ ? Ledger::NameOfExit(
                           [this](const ExitRecord& record, const Process* as_scanned,
                                  const Process* parent) { return name_of_exit(record, as_scanned, parent); })
                     : nullptr) {}

/// The name that a scan would give `process` if it had the record's user, as after setuid().
std::string ProcessSampler::name_with_user_of(const ExitRecord& record, const Process& process) const {
  const Identity& identity = *process.identity;
  if (settings_.groups.empty() || identity.uid == record.uid) return identity.name;
  const auto name_as = [&](OptionalInt uid, const std::string& user) {
    ProcessTraits traits{"", std::string(identity.path()), identity.arguments(), user, identity.unit};
    traits.process = whole_name(identity.kernel_name, traits.path, traits.arguments);
    return name_for(std::move(traits), uid, process.stat.is_kernel_thread, settings_.groups);
  };
  // The scan's rules saw more of the arguments than are kept, so its name stands unless the user matters.
  const std::string name = name_as(record.uid, record.user);
  return name == name_as(identity.uid, identity.user) ? identity.name : name;
}

std::string ProcessSampler::name_of_exit(const ExitRecord& record, const Process* as_scanned,
                                         const Process* parent) const {
  if (as_scanned != nullptr) return name_with_user_of(record, *as_scanned);
  // A copy of its parent, such as a server's worker, has the parent's command line.
  if (parent != nullptr && record.never_ran_exec && parent->identity->kernel_name == record.name)
    return name_with_user_of(record, *parent);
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
  const std::chrono::nanoseconds interval = std::chrono::steady_clock::now() - latest_scan_started_at_;
  for (const ExitRecord& record : std::exchange(unbooked_exits_, {}))
    ledger_.take_exit(record, latest, interval.count());
}

void ProcessSampler::take_exits() {
  read_exits();
  credit_exits(latest_->processes);
}

std::int64_t ProcessSampler::next_time_cs() {
  const OptionalInt uptime_cs = read_uptime_cs(proc_);
  if (uptime_cs > latest_->time_cs) return *uptime_cs;
  const auto passed = std::chrono::steady_clock::now() - latest_stamped_at_;
  return latest_->time_cs.value_or(0) + std::max<std::int64_t>(passed / std::chrono::milliseconds(10), 1);
}

void ProcessSampler::start_exit_accounting(const Processes& first_scan) {
  // What exited before the first snapshot belongs to no interval.
  exits_->drain([](const ExitRecord&) {});
  for (const Process& process : first_scan) {
    // A single thread that has used little cannot hide much.
    if (process.stat.threads > 1 || process.stat.cpu_ns > 10 * kNsPerCs)
      ledger_.take_earlier_threads(process.pid, scanner_.read_ended_threads_ns(process));
  }
}

std::shared_ptr<const ProcessSnapshot> ProcessSampler::make() {
  constexpr std::chrono::milliseconds kLongScan{100};
  take_exits();
  const auto started_at = std::chrono::steady_clock::now();
  Scanner::Scan scan = scanner_.scan(latest_->processes);
  if (exits_ && !latest_->time_cs) start_exit_accounting(scan.processes);

  // A manager divides the growth of the counters by that of the snapshot's time, so they are read together.
  if (std::chrono::steady_clock::now() - started_at > kLongScan)
    scanner_.update_cpu_times(scan.processes, latest_->processes);
  const auto stamped_at = std::chrono::steady_clock::now();
  ProcessSnapshot snapshot{.time_cs = next_time_cs()};
  const CpuTimes times = read_cpu_times(proc_);
  read_exits();

  // No read from here on, so the counters move all at once or not at all.
  if (times.all) snapshot.host_busy_cs = std::max(times.all->busy_cs, latest_->host_busy_cs.value_or(0));
  if (!times.each.empty()) snapshot.cpus = times.each.size();
  snapshot.restricted = scan.restricted;
  snapshot.processes = std::move(scan.processes);
  accounts_.expire();
  ledger_.take_scan(latest_->processes, snapshot.processes, *snapshot.time_cs,
                    snapshot.restricted || latest_->restricted);
  credit_exits(snapshot.processes);
  ledger_.credit_last_moments(latest_->processes, snapshot.processes);
  ledger_.end_interval(subtract_if_known(snapshot.host_busy_cs, latest_->host_busy_cs));
  snapshot.names = accounts_.totals(snapshot.processes, *snapshot.time_cs);
  learn_whole_names(snapshot.processes);

  latest_scan_started_at_ = started_at;
  latest_stamped_at_ = stamped_at;
  return latest_ = std::make_shared<const ProcessSnapshot>(std::move(snapshot));
}

/// An exit record has only the first 15 bytes of a name. The scans show which whole names those stand for.
void ProcessSampler::learn_whole_names(const Processes& processes) {
  if (whole_names_.size() > settings_.max_names) whole_names_.clear();
  for (const Process& process : processes) {
    const Identity& identity = *process.identity;
    if (identity.kernel_name.size() != kKernelNameLength || identity.name.size() <= kKernelNameLength ||
        !identity.name.starts_with(identity.kernel_name))
      continue;
    if (const auto [entry, is_new] = whole_names_.try_emplace(identity.kernel_name, identity.name);
        entry->second != identity.name)
      entry->second.clear();
  }
}

}  // namespace hostwalk::agent
