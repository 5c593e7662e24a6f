#include "agent/linux/process.hpp"

#include <array>
#include <ctime>

#include "agent/linux/system.hpp"
#include "common/text.hpp"

namespace hostwalk::agent {

std::optional<NamedStat> parse_stat(std::string_view text) {
  const std::size_t open = text.find('(');
  const std::size_t close = text.rfind(')');
  if (close == std::string_view::npos || open >= close) return std::nullopt;

  // Numbered as in proc(5), from 3.
  enum Field {
    state = 3,
    ppid = 4,
    flags = 9,
    utime = 14,
    stime,
    cutime,
    cstime,
    threads = 20,
    starttime = 22,
    rss = 24
  };
  std::array<std::string_view, rss + 1> fields;
  std::string_view rest = trim(text.substr(close + 1));
  for (std::size_t i = state; i < fields.size(); ++i) {
    if (rest.empty()) return std::nullopt;
    fields[i] = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(fields[i].size() + 1, rest.size()));
  }
  bool sound = !fields[state].empty();
  const auto number = [&](Field field) {
    const OptionalInt figure = parse_figure(fields[field]);
    sound = sound && figure && *figure >> 38 == 0;
    return sound ? *figure : 0;
  };
  constexpr std::int64_t kExiting = 0x4;              // PF_EXITING
  constexpr std::int64_t kKernelThread = 0x00200000;  // PF_KTHREAD
  const ProcessStat stat{.state = sound ? fields[state][0] : 'S',
                         .is_kernel_thread = (number(flags) & kKernelThread) != 0,
                         .is_exiting = (number(flags) & kExiting) != 0 || fields[state] == "Z",
                         .parent = static_cast<int>(number(ppid)),
                         .threads = static_cast<int>(number(threads)),
                         .start_cs = ticks_to_cs(number(starttime)),
                         .cpu_ns = ticks_to_cs(number(utime) + number(stime)) * kNsPerCs,
                         .children_ns = ticks_to_cs(number(cutime) + number(cstime)) * kNsPerCs,
                         .rss_kib = number(rss) * page_kib()};
  return sound ? std::optional(NamedStat{text.substr(open + 1, close - open - 1), stat}) : std::nullopt;
}

UserIds parse_user_ids(std::string_view status) {
  const std::size_t line = status.find("\nUid:");
  if (line == std::string_view::npos) return {};
  const auto words = split(status.substr(line + 1, 64), " \t\n");
  return words.size() > 2 ? UserIds{parse_figure(words[1]), parse_figure(words[2])} : UserIds{};
}

OptionalInt parse_rss_kib(std::string_view statm) {
  const auto words = split(statm, " \n");
  const OptionalInt pages = words.size() > 1 ? parse_figure(words[1]) : std::nullopt;
  return pages && *pages >> 38 == 0 ? OptionalInt(*pages * page_kib()) : std::nullopt;
}

std::optional<DiskIo> parse_io(std::string_view io) {
  const auto words = split(io, ": \n");
  const auto figure = [&](std::string_view key) -> OptionalInt {
    const auto found = std::ranges::find(words, key);
    return words.end() - found >= 2 ? parse_figure(found[1]) : std::nullopt;
  };
  const OptionalInt read = figure("read_bytes");
  const OptionalInt written = figure("write_bytes");
  if (!read || !written) return std::nullopt;
  return DiskIo{*read, *written, figure("cancelled_write_bytes").value_or(0)};
}

SchedulerTimes parse_schedstat(std::string_view schedstat) {
  const auto words = split(schedstat, " \n");
  if (words.size() < 2) return {};
  return {parse_number<std::int64_t>(words[0]), parse_number<std::int64_t>(words[1])};
}

OptionalInt read_cpu_clock_ns(int pid) {
  // What clock_getcpuclockid() gives, without its system call to check that the process exists.
  constexpr unsigned kSchedulerClock = 2;
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(pid) << 3 | kSchedulerClock);
  timespec time{};
  return clock_gettime(clock, &time) == 0 ? OptionalInt(time.tv_sec * 1'000'000'000 + time.tv_nsec)
                                          : std::nullopt;
}

}  // namespace hostwalk::agent
