#include "agent/snapshot/processes.hpp"

#include "agent/linux/system.hpp"
#include "common/error.hpp"
#include "common/log.hpp"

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

std::optional<ExecEvents> listen_for_execs(const Root& proc) {
  if (!proc.is_own_proc()) return std::nullopt;
  try {
    return ExecEvents();
  } catch (const Error& error) {
    log::info(
        "processes that live between two polls have no command or service of their own; exec events would "
        "give those, but {}",
        error.what());
    return std::nullopt;
  }
}

}  // namespace

ProcessSampler::ProcessSampler(Root proc, Root sys, Root var, const Settings& settings)
    : proc_(std::move(proc)),
      exits_(listen_for_exits(proc_, settings.exit_source)),
      execs_(listen_for_execs(proc_)),
      identifier_(proc_, std::move(var), settings),
      scanner_(proc_, settings, identifier_, !exits_),
      newcomers_(scanner_, !exits_),
      exit_owners_(identifier_, settings),
      limits_(std::move(sys)),
      tables_(settings),
      credit_([this](const Owner& owner, std::size_t metric, std::int64_t amount) {
        tables_.credit(owner, metric, amount);
      }),
      ledger_(credit_, exits_
                           ? Ledger::OwnerOfExit([this](const ExitRecord& record, const Process* as_scanned) {
                               return owner_of_exit(record, as_scanned);
                             })
                           : nullptr),
      threads_(proc_, exits_ ? &*exits_ : nullptr) {}

Owner ProcessSampler::owner_of_exit(const ExitRecord& record, const Process* as_scanned) {
  const Process* const newcomer = newcomers_.find(record.pid);
  const bool is_last_program = newcomer != nullptr && newcomer->identity->kernel_name == record.name;
  return exit_owners_.owner_of(record, is_last_program ? newcomer : as_scanned);
}

OptionalInt ProcessSampler::read_oom_kills() const {
  return KeyedFigures(proc_.read("vmstat").bytes)["oom_kill"];
}

void ProcessSampler::read_exits(const Processes& latest) {
  // Before the first scan there is nothing to tell a record from, and that scan credits whole lives.
  if (!exits_ || !latest_->time_cs) return;
  exits_->drain([&](const ExitRecord& record) { unbooked_exits_.push_back(record); });
  // A parent that has ended during this scan is only in the one before.
  const FindProcess lately = newcomers_.or_else(latest_->processes);
  exit_owners_.prepare(unbooked_exits_, [&](int pid) {
    const Process* const scanned = &latest != &latest_->processes ? find_process(latest, pid) : nullptr;
    return scanned != nullptr ? scanned : lately(pid);
  });
  const bool some_were_killed = std::ranges::any_of(unbooked_exits_, &ExitRecord::was_killed);
  oom_kills_after_exits_ = some_were_killed ? read_oom_kills() : std::nullopt;
}

void ProcessSampler::credit_exits(const Processes& latest) {
  const std::chrono::nanoseconds interval = std::chrono::steady_clock::now() - latest_scan_started_at_;
  threads_.forget_old_exits();
  for (const ExitRecord& record : std::exchange(unbooked_exits_, {})) {
    threads_.take_exit(record, interval.count());
    const Owner owner = ledger_.take_exit(record, latest, interval.count());
    if (!owner) continue;
    threads_.credit_ended(record.pid, owner, credit_);
    const Process* const seen = newcomers_.or_else(latest)(record.pid);
    const bool has_its_words = seen != nullptr && seen->identity->owner->command == owner->command;
    tables_.offer_busiest(owner, {record.pid, has_its_words ? seen->identity : nullptr, record.cpu_ns});
    if (record.was_killed) victims_.suspect({record.pid, owner, record.peak_rss_kib});
    newcomers_.forget(record.pid);
  }
  victims_.choose(oom_kills_after_exits_);
}

void ProcessSampler::take_events() {
  identifier_.forget_ancestors();
  if (execs_) {
    execs_->drain([&](int pid) { newcomers_.note_exec(pid); });
    newcomers_.look(latest_->processes);
  }
  read_exits(latest_->processes);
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

/// Without exit records it is not known how a process ended, so any that has is a suspect.
std::vector<Victim> ProcessSampler::find_suspects(const Processes& now) const {
  std::vector<Victim> suspects;
  std::map<std::string, OptionalInt> kills_in_cgroup;
  for (const Process& process :
       newcomers_.credit_ended(latest_->processes, now, [](const Owner&, std::size_t, std::int64_t) {})) {
    const Process* const later = same_in(now, process);
    if (process.stat.is_kernel_thread || process.stat.is_exiting ||
        (later != nullptr && !later->stat.is_exiting))
      continue;
    const std::string& cgroup = process.identity->cgroup;
    if (!kills_in_cgroup.contains(cgroup)) kills_in_cgroup[cgroup] = limits_.read_oom_kills(cgroup);
    if (kills_in_cgroup[cgroup] == 0) continue;
    suspects.push_back(
        {process.pid, process.identity->owner, process.stat.rss_kib, kills_in_cgroup[cgroup] > 0});
  }
  return suspects;
}

Running ProcessSampler::figures_of_ended(const Processes& now) const {
  Running ended;
  // Without exit records, their I/O was read if that of any process can be.
  const auto shows_io = [](const Process& process) { return process.io_is_known || process.stat.is_dead(); };
  if (exits_ ? !threads_.has_io() : !std::ranges::all_of(now, shows_io))
    ended.figures[kRead] = ended.figures[kWrite] = std::nullopt;
  if (!threads_.has_waits_of_exits()) ended.figures[kWait].reset();
  return ended;
}

void ProcessSampler::credit_scan(const ProcessSnapshot& snapshot) {
  const Processes& now = snapshot.processes;
  const bool some_are_hidden = snapshot.restricted || latest_->restricted;
  if (!exits_ && execs_ && latest_->time_cs) {
    const Processes before = newcomers_.credit_ended(latest_->processes, now, credit_);
    ledger_.take_scan(before, now, *snapshot.time_cs, some_are_hidden);
    for (const Process& process : before) {
      if (newcomers_.find(process.pid) != nullptr && same_in(now, process) == nullptr)
        tables_.offer_busiest(process.identity->owner, {process.pid, process.identity, process.stat.cpu_ns});
    }
  } else {
    ledger_.take_scan(latest_->processes, now, *snapshot.time_cs, some_are_hidden);
  }
  credit_exits(now);
  threads_.credit_running(now, credit_);
  ledger_.credit_last_moments(latest_->processes, now);
  ledger_.end_interval(subtract_if_known(snapshot.host_busy_cs, latest_->host_busy_cs));
}

std::shared_ptr<const ProcessSnapshot> ProcessSampler::make() {
  constexpr std::chrono::milliseconds kLongScan{100};
  take_events();
  const auto started_at = std::chrono::steady_clock::now();
  Scanner::Scan scan = scanner_.scan(latest_->processes, [&](int pid) { return newcomers_.find(pid); });
  threads_.read(scan.processes);
  if (exits_ && !latest_->time_cs) start_exit_accounting(scan.processes);
  const auto limits = limits_.read(scan.processes);

  // A manager divides the growth of the counters by that of the snapshot's time, so they are read together.
  if (std::chrono::steady_clock::now() - started_at > kLongScan)
    scanner_.update_cpu_times(scan.processes, latest_->processes);
  const auto stamped_at = std::chrono::steady_clock::now();
  ProcessSnapshot snapshot{.time_cs = next_time_cs()};
  const CpuTimes times = read_cpu_times(proc_);
  read_exits(scan.processes);
  snapshot.oom_kills = read_oom_kills();
  const auto suspects =
      !exits_ && victims_.has_new(snapshot.oom_kills) ? find_suspects(scan.processes) : std::vector<Victim>();

  // No read from here on, so the counters move all at once or not at all.
  if (times.all) snapshot.host_busy_cs = std::max(times.all->busy_cs, latest_->host_busy_cs.value_or(0));
  if (!times.each.empty()) snapshot.cpus = times.each.size();
  snapshot.restricted = scan.restricted;
  snapshot.processes = std::move(scan.processes);
  tables_.expire();
  credit_scan(snapshot);
  snapshot.rows = tables_.end_interval(latest_->processes, snapshot.processes, *snapshot.time_cs, limits,
                                       figures_of_ended(snapshot.processes));
  for (const AccountRow& row : snapshot.rows[kByCommand])
    snapshot.commands.push_back(attribution_from(row.label));
  limits_.commit_reading();
  exit_owners_.learn_whole_names(snapshot.processes);
  newcomers_.clear();

  for (const Victim& suspect : suspects) victims_.suspect(suspect);
  victims_.choose(snapshot.oom_kills);
  // A victim's exit record can come a moment after the count has risen, so it has until the next scan.
  victims_.give_up_on(exits_ ? latest_->oom_kills : snapshot.oom_kills);
  snapshot.victims = victims_.latest();

  latest_scan_started_at_ = started_at;
  latest_stamped_at_ = stamped_at;
  return latest_ = std::make_shared<const ProcessSnapshot>(std::move(snapshot));
}

}  // namespace hostwalk::agent
