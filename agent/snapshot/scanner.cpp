#include "agent/snapshot/scanner.hpp"

#include <cerrno>

#include "agent/linux/system.hpp"
#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"

namespace hostwalk::agent {
namespace {

/// The kernel can take pages from a process that does not run, so this many of those are read again at each
/// scan.
constexpr std::size_t kIdleReadsPerScan = 1000;

bool is_forbidden(int error) { return error == EACCES || error == EPERM; }

}  // namespace

Scanner::Scanner(const Root& proc, const Settings& settings, Identifier& identifier, bool reads_io)
    : proc_(proc),
      settings_(settings),
      identifier_(identifier),
      has_clocks_(proc.is_own_proc()),
      reads_io_(reads_io),
      fd_size_is_count_(has_clocks_ && proc.size_of("self/fd") > 0) {}

std::int64_t Scanner::read_ended_threads_ns(const Process& process) const {
  const std::string folder = fmt::format("{}/task", process.pid);
  const auto threads = proc_.list_numbered(folder, "");
  if (!threads) return 0;
  OptionalInt ended_ns = process.stat.cpu_ns;
  for (const int thread : *threads) {
    const std::string text = proc_.read(fmt::format("{}/{}/schedstat", folder, thread), 128).bytes;
    ended_ns = subtract_if_known(ended_ns, parse_schedstat(text).running_ns);
  }
  return ended_ns.value_or(0);
}

/// Idle processes that were last read before this scan are all read again. Of those read in it, up to
/// kIdleReadsPerScan are.
std::uint32_t Scanner::scan_due_for_rereading(const Processes& before) {
  if (before.size() <= kIdleReadsPerScan) return scan_number_;
  // Swapping is when their sizes move, and matter.
  const OptionalInt swapped = KeyedFigures(proc_.read("vmstat").bytes)["pswpout"];
  const OptionalInt swapped_before = std::exchange(pages_swapped_out_, swapped);
  if (swapped_before && swapped != swapped_before) return scan_number_;
  return std::ranges::min(before, {}, &Process::read_in_scan).read_in_scan;
}

/// Whether a process that has not run still has its parent and its size. That takes one file, where reading
/// it again takes two or three. Swapping out lowers the RSS, so it shows here. A process that already has
/// swap counts as changed, as that figure can move without the RSS.
bool Scanner::is_unchanged(const Process& idle, const Processes& before) const {
  const Process* const parent = find_process(before, idle.stat.parent);
  const bool has_its_parent =
      parent != nullptr && !parent->stat.is_exiting && parent->stat.start_cs <= idle.stat.start_cs;
  return has_its_parent && idle.identity->words && (is_swap_empty_ || idle.swap_kib == 0) &&
         parse_rss_kib(proc_.read(fmt::format("{}/statm", idle.pid), 256).bytes) == idle.stat.rss_kib;
}

Scanner::Scan Scanner::scan(const Processes& before, const FindProcess& newcomer) {
  ++scan_number_;
  const auto started_at = std::chrono::steady_clock::now();
  const std::uint32_t oldest = scan_due_for_rereading(before);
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
  const FindProcess last_seen = [&](int pid) {
    const Process* found = find_process(scan.processes, pid);
    if (found == nullptr) found = newcomer(pid);
    return found != nullptr ? found : find_process(before, pid);
  };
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
    // A small host reads every sleeper in full. A large one first looks at the size alone.
    const bool is_due = has_its_turn && (before.size() <= kIdleReadsPerScan || !is_unchanged(*known, before));
    // A process ends with its clock all but standing, and becomes a zombie later still.
    const bool may_have_changed = !is_idle || is_orphan || known->stat.is_exiting ||
                                  known->stat.state == 'R' || known->stat.state == 'D' || is_due;
    auto process = may_have_changed ? read_process(pid, known, clock_ns, last_seen, scan) : *known;
    if (!may_have_changed) process->has_run = false;
    if (process && has_its_turn) process->read_in_scan = scan_number_;
    if (process && process->has_run && reads_io_) read_io(*process, fmt::format("{}/io", pid));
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

std::optional<Process> Scanner::read_newcomer(int pid, const FindProcess& known) {
  const OptionalInt clock_ns = read_cpu_clock_ns(pid);
  if (!clock_ns) return std::nullopt;
  Scan unused;
  auto process = read_process(pid, nullptr, clock_ns, known, unused);
  if (process && reads_io_) read_io(*process, fmt::format("{0}/task/{0}/io", pid));
  return process;
}

std::optional<Process> Scanner::read_process(int pid, const Process* before, OptionalInt clock_ns,
                                             const FindProcess& known, Scan& scan) {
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

  const bool is_known = before != nullptr && before->stat.start_cs == stat->stat.start_cs;
  Process process = is_known ? *before : Process{pid};
  process.read_in_scan = scan_number_;
  process.has_run = !is_known || clock_ns != process.stat.cpu_ns || process.ran_after_it_was_read;
  process.ran_after_it_was_read = false;
  // Without a clock it is gone, or the PID is not of our namespace; stat's coarser figure must not be a step
  // back.
  const std::int64_t cpu_ns =
      clock_ns.value_or(has_clocks_ && is_known ? process.stat.cpu_ns : stat->stat.cpu_ns);
  process.stat = stat->stat;
  process.stat.cpu_ns = cpu_ns;
  if (!process.stat.is_kernel_thread && !process.stat.is_exiting)
    process.stat.rss_kib =
        parse_rss_kib(proc_.read(folder + "statm", 256).bytes).value_or(process.stat.rss_kib);
  if (!is_swap_empty_) process.swap_kib = read_swap(process);
  if (process.has_run) process.open_files = count_open_files(process);
  if (process.has_run || process.identity->kernel_name != stat->name || !process.identity->words) {
    const Process* const seen = known(pid);
    const auto& earlier = seen != nullptr && seen->is_same_as(process) ? seen->identity : process.identity;
    process.identity = identifier_.identify(pid, *stat, earlier, known);
  }
  return process;
}

void Scanner::read_io(Process& process, const std::string& file) const {
  const FileContent content = proc_.read(file, 512);
  if (const auto io = parse_io(content.bytes)) {
    process.read_bytes = io->read;
    process.written_bytes = io->written - io->cancelled;
    process.io_is_known = true;
  } else {
    // One that has just ended must not make the figure of its whole name unknown.
    process.io_is_known = content.error == ESRCH || !proc_.exists(std::to_string(process.pid));
  }
}

OptionalInt Scanner::count_open_files(const Process& process) const {
  if (process.stat.is_kernel_thread || process.stat.is_dead()) return 0;
  const std::string folder = fmt::format("{}/fd", process.pid);
  if (fd_size_is_count_) {
    if (const OptionalInt count = proc_.size_of(folder)) return count;
  } else if (const auto files = proc_.list_numbered(folder, "")) {
    return std::ssize(*files);
  }
  return proc_.exists(std::to_string(process.pid)) ? OptionalInt() : 0;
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
