#include "agent/snapshot/scanner.hpp"

#include <cerrno>

#include "agent/linux/system.hpp"
#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"
#include "model/process_name.hpp"

namespace hostwalk::agent {
namespace {

/// The kernel can take pages from a process that does not run, so this many of those are read again at each
/// scan.
constexpr std::size_t kIdleReadsPerScan = 1000;
/// Rules see this much of a command line.
constexpr std::size_t kLongestCommandRead = 128 << 10;

bool is_forbidden(int error) { return error == EACCES || error == EPERM; }

}  // namespace

std::string name_for(ProcessTraits traits, OptionalInt uid, bool is_kernel_thread,
                     std::span<const GroupRule> groups) {
  traits.process = own_name(traits.process, is_kernel_thread);
  const GroupRule* group = find_group(groups, traits);
  if (uid && !groups.empty()) {
    traits.user = std::to_string(*uid);
    if (const GroupRule* const by_number = find_group(groups, traits);
        by_number != nullptr && (group == nullptr || by_number < group))
      group = by_number;
  }
  return group != nullptr ? group->name : traits.process;
}

Scanner::Scanner(const Root& proc, const Settings& settings)
    : proc_(proc),
      settings_(settings),
      has_clocks_(proc.is_own_proc()),
      needs_units_(std::ranges::any_of(settings.groups,
                                       [](const GroupRule& rule) { return !rule.wanted.unit.empty(); })) {}

std::string Scanner::name_of_user(std::int64_t uid) {
  constexpr std::size_t kMostUsers = 10'000;
  if (const auto known = users_.find(uid); known != users_.end()) return known->second;
  const auto name = user_name(proc_.guard(), uid);
  if (!name) return std::to_string(uid);
  if (users_.size() >= kMostUsers) users_.clear();
  return users_[uid] = *name;
}

std::int64_t Scanner::read_ended_threads_ns(const Process& process) const {
  const std::string folder = fmt::format("{}/task", process.pid);
  const auto threads = proc_.list_numbered(folder, "");
  if (!threads) return 0;
  OptionalInt ended_ns = process.stat.cpu_ns;
  for (const int thread : *threads) {
    const std::string text = proc_.read(fmt::format("{}/{}/schedstat", folder, thread), 128).bytes;
    ended_ns = subtract_if_known(
        ended_ns, parse_number<std::int64_t>(std::string_view(text).substr(0, text.find(' '))));
  }
  return ended_ns.value_or(0);
}

std::uint32_t Scanner::oldest_scan_to_keep(const Processes& before) {
  if (before.size() <= kIdleReadsPerScan) return scan_number_;
  // Swapping is when their sizes move, and matter.
  const OptionalInt swapped = KeyedFigures(proc_.read("vmstat").bytes)["pswpout"];
  const OptionalInt swapped_before = std::exchange(pages_swapped_out_, swapped);
  if (swapped_before && swapped != swapped_before) return scan_number_;
  return std::ranges::min(before, {}, &Process::read_in_scan).read_in_scan;
}

Scanner::Scan Scanner::scan(const Processes& before) {
  ++scan_number_;
  const auto started_at = std::chrono::steady_clock::now();
  const std::uint32_t oldest = oldest_scan_to_keep(before);
  const auto pids = proc_.list_numbered(".", "");
  if (!pids) {
    log::warn_once("list", fmt::format("cannot list {}; going on without processes", proc_.path()));
    return {before, true};
  }

  const std::string meminfo = proc_.read("meminfo").bytes;
  const KeyedFigures memory(meminfo);
  is_swap_empty_ = subtract_if_known(memory["SwapTotal"], memory["SwapFree"]) == 0;

  Scan scan;
  scan.processes.reserve(pids->size());
  std::size_t idle_reads = 0;
  for (const int pid : *pids) {
    if (pid == 0) continue;
    const Process* const known = find_process(before, pid);
    // Before stat, so that whatever happens after stat is read moves the clock for the next scan.
    const OptionalInt clock_ns = has_clocks_ ? read_cpu_clock_ns(pid) : std::nullopt;
    const bool is_idle = known != nullptr && clock_ns == known->stat.cpu_ns && !known->ran_after_it_was_read;
    const bool is_orphan =
        is_idle && known->stat.parent != 0 && !std::ranges::binary_search(*pids, known->stat.parent);
    const bool has_its_turn =
        is_idle &&
        (known->read_in_scan < oldest || (known->read_in_scan == oldest && idle_reads++ < kIdleReadsPerScan));
    // A process ends with its clock all but standing, and becomes a zombie later still.
    const bool may_have_changed = !is_idle || is_orphan || has_its_turn || known->stat.is_exiting ||
                                  known->stat.state == 'R' || known->stat.state == 'D';
    auto process = may_have_changed ? read_process(pid, known, clock_ns, scan) : *known;
    if (process && is_swap_empty_) process->swap_kib = 0;
    if (process) scan.processes.push_back(std::move(*process));
  }
  drop_just_reaped(scan.processes, before);
  if (settings_.pss) refresh_pss(scan.processes, started_at);

  scan.restricted = scan.restricted || (has_clocks_ && (pids->empty() || pids->front() != 1));
  if (scan.restricted) {
    log::warn_once("hidepid", fmt::format("other users' processes are hidden in {} (hidepid); run the agent "
                                          "in the group of the mount's gid=, "
                                          "or with CAP_SYS_PTRACE",
                                          proc_.path()));
  }
  return scan;
}

void Scanner::update_cpu_times(Processes& processes, const Processes& before) const {
  for (Process& process : processes) {
    OptionalInt cpu_ns;
    if (has_clocks_) {
      cpu_ns = read_cpu_clock_ns(process.pid);
    } else if (const Process* const earlier = same_in(before, process);
               !before.empty() && process.stat.cpu_ns > (earlier != nullptr ? earlier->stat.cpu_ns : 0)) {
      // Without clocks it takes a file for each process, so only those that are at work are read again.
      const FileContent content = proc_.read(fmt::format("{}/stat", process.pid), 4096);
      if (const auto again = parse_stat(content.bytes);
          again && again->stat.start_cs == process.stat.start_cs)
        cpu_ns = again->stat.cpu_ns;
    }
    if (!cpu_ns || *cpu_ns <= process.stat.cpu_ns) continue;
    process.stat.cpu_ns = *cpu_ns;
    process.ran_after_it_was_read = true;
  }
}

std::optional<Process> Scanner::read_process(int pid, const Process* before, OptionalInt clock_ns,
                                             Scan& scan) {
  const std::string folder = std::to_string(pid) + "/";
  const FileContent content = proc_.read(folder + "stat", 4096);
  const bool is_gone_or_hidden =
      content.error == ENOENT || content.error == ESRCH || is_forbidden(content.error);
  if (content.bytes.empty() && !is_gone_or_hidden && before != nullptr) {
    // Left out, it would come back as new, and be credited with its whole life again.
    Process process = *before;
    process.stat.cpu_ns = clock_ns.value_or(process.stat.cpu_ns);
    process.read_in_scan = scan_number_;
    return process;
  }
  scan.restricted |= is_forbidden(content.error);
  const auto stat = parse_stat(content.bytes);
  if (!stat) {
    // A process that vanishes in mid-read is normal.
    if (!content.bytes.empty())
      log::warn_once("stat", fmt::format("cannot make sense of {}/{}stat; such processes are left out",
                                         proc_.path(), folder));
    return std::nullopt;
  }

  Process process{pid, scan_number_, stat->stat};
  if (!process.stat.is_kernel_thread && !process.stat.is_exiting)
    process.stat.rss_kib =
        parse_rss_kib(proc_.read(folder + "statm", 256).bytes).value_or(process.stat.rss_kib);
  if (!is_swap_empty_) process.swap_kib = read_swap(process);
  if (before != nullptr && !before->is_same_as(process)) before = nullptr;
  if (before != nullptr) process.pss_kib = before->pss_kib;
  const bool has_run = before == nullptr || clock_ns != before->stat.cpu_ns || before->ran_after_it_was_read;
  // Without a clock it is gone, or the PID is not of our namespace; stat's coarser figure must not be a step
  // back.
  process.stat.cpu_ns =
      clock_ns.value_or(has_clocks_ && before != nullptr ? before->stat.cpu_ns : process.stat.cpu_ns);
  const bool may_differ =
      has_run || before->identity->kernel_name != stat->name || !before->identity->command;
  process.identity = may_differ ? read_identity(folder, *stat, before) : before->identity;
  return process;
}

std::shared_ptr<const Identity> Scanner::read_identity(const std::string& folder, const NamedStat& stat,
                                                       const Process* before) {
  Identity identity{.kernel_name = std::string(stat.name), .command = "", .uid = 0, .effective_uid = 0};
  const bool same_program = before != nullptr && before->identity->kernel_name == stat.name;
  if (!stat.stat.is_kernel_thread) {
    FileContent command = proc_.read(
        folder + "cmdline", settings_.groups.empty() ? Identity::kLongestCommand : kLongestCommandRead);
    // A dying process has no command line, and must not change its name for that.
    if (same_program && command.bytes.empty()) return before->identity;
    command.bytes.erase(command.bytes.find_last_not_of('\0') + 1);
    identity.command = command.error == 0 ? std::optional(std::move(command.bytes)) : std::nullopt;
    if (is_forbidden(command.error))
      log::warn_once("cmdline",
                     "some command lines may not be read; those processes have no path or arguments");
    const UserIds ids = parse_user_ids(proc_.read(folder + "status", 1024).bytes);
    identity.uid = ids.real;
    identity.effective_uid = ids.effective;
    if (needs_units_) identity.unit = parse_unit(proc_.read(folder + "cgroup", 16'384).bytes);
  }
  if (identity.uid) identity.user = name_of_user(*identity.uid);
  if (identity.effective_uid) identity.effective_user = name_of_user(*identity.effective_uid);

  ProcessTraits traits{identity.kernel_name, std::string(identity.path()), identity.arguments(),
                       identity.user, identity.unit};
  traits.process = whole_name(stat.name, traits.path, traits.arguments);
  identity.name = name_for(std::move(traits), identity.uid, stat.stat.is_kernel_thread, settings_.groups);

  if (identity.command) {
    // A program that rewrites its title has its arguments in its first word.
    const std::size_t end = settings_.hide_arguments
                                ? identity.path().substr(0, identity.path().find(' ')).size()
                                : Identity::kLongestCommand;
    identity.command = identity.command->substr(0, std::min(end, Identity::kLongestCommand));
  }
  return before != nullptr && *before->identity == identity
             ? before->identity
             : std::make_shared<const Identity>(std::move(identity));
}

OptionalInt Scanner::read_swap(const Process& process) const {
  if (process.stat.is_kernel_thread || process.stat.is_dead()) return 0;
  const FileContent content = proc_.read(fmt::format("{}/status", process.pid), 16'384);
  const KeyedFigures status(content.bytes);
  // One that is on its way out has no memory left, and no lines about it.
  const bool has_ended =
      content.error == ESRCH || content.error == ENOENT || (status["Threads"] == 1 && !status["VmSize"]);
  return has_ended ? 0 : status["VmSwap"];
}

OptionalInt Scanner::read_pss(const Process& process) {
  if (process.stat.is_kernel_thread || process.stat.is_dead()) return 0;
  const FileContent content =
      proc_.read(fmt::format("{}/smaps_rollup", process.pid), 4096, ReadGuard::kLongPatience);
  if (is_forbidden(content.error))
    log::warn_once("pss",
                   "the PSS of other users' processes is unknown: reading it needs CAP_SYS_PTRACE and "
                   "CAP_DAC_READ_SEARCH");
  // One that is on its way out has no memory left.
  if (content.error == ESRCH || (content.error == ENOENT && !proc_.exists(std::to_string(process.pid))))
    return 0;
  return KeyedFigures(content.bytes)["Pss"];
}

/// A process's PSS changes as others with the same pages come and go, so idle processes are read too. Large
/// ones take long, so this stops in time for the request that is waiting. It reads new processes first, and
/// then goes on from where the last scan stopped.
void Scanner::refresh_pss(Processes& processes, std::chrono::steady_clock::time_point scan_started_at) {
  using namespace std::chrono_literals;
  const auto now = std::chrono::steady_clock::now();
  const auto stop_at = std::clamp(scan_started_at + 450ms, now + 100ms, now + 300ms);
  std::vector<Process*> order;
  for (Process& process : processes) order.push_back(&process);
  std::ranges::rotate(order, std::ranges::upper_bound(order, last_pss_pid_, {}, &Process::pid));
  std::ranges::stable_partition(order, [](const Process* process) { return !process->pss_kib; });
  for (Process* process : order) {
    if (std::chrono::steady_clock::now() > stop_at) return;
    if (process->pss_kib) last_pss_pid_ = process->pid;
    process->pss_kib = read_pss(*process);
  }
}

/// A child that was read before its parent may have been reaped in between, and then its CPU would be there
/// twice.
void Scanner::drop_just_reaped(Processes& now, const Processes& before) const {
  std::vector<int> reaped;
  for (const Process& process : now) {
    const Process* const parent =
        process.stat.parent > process.pid ? find_process(now, process.stat.parent) : nullptr;
    if (parent == nullptr) continue;
    const Process* const earlier = find_process(before, parent->pid);
    const bool has_reaped = parent->stat.children_ns != (earlier != nullptr ? earlier->stat.children_ns : 0);
    if (has_reaped && !proc_.exists(std::to_string(process.pid))) reaped.push_back(process.pid);
  }
  if (!reaped.empty())
    std::erase_if(now,
                  [&](const Process& process) { return std::ranges::binary_search(reaped, process.pid); });
}

}  // namespace hostwalk::agent
