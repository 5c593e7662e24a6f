#include "agent/linux/system.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <utmp.h>

#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstring>

#include "common/text.hpp"

namespace hostwalk::agent {

std::int64_t ticks_to_cs(std::int64_t ticks) {
  static const std::int64_t per_second = sysconf(_SC_CLK_TCK);
  return ticks * 100 / per_second;
}

CpuTimes read_cpu_times(const Root& proc) {
  const std::string text = proc.read_expected("stat", "the host's CPU figures").value_or("");
  CpuTimes times;
  for (const std::string_view line : split(text, "\n")) {
    if (!line.starts_with("cpu")) continue;
    // user nice system idle iowait irq softirq steal; guest time is in user already.
    const auto words = split(line, " ");
    if (words.size() < 5) continue;
    const auto column = [&](std::size_t i) {
      return i < words.size() ? ticks_to_cs(parse_figure(words[i]).value_or(0)) : 0;
    };
    CpuTime time{.user_cs = column(1) + column(2),
                 .system_cs = column(3) + column(6) + column(7),
                 .idle_cs = column(4),
                 .iowait_cs = column(5),
                 .steal_cs = column(8)};
    time.busy_cs = time.user_cs + time.system_cs;
    time.total_cs = time.busy_cs + time.idle_cs + time.iowait_cs + time.steal_cs;
    if (words[0] == "cpu") times.all = time;
    if (const auto number = parse_number<std::uint16_t>(words[0].substr(3))) times.each[*number] = time;
  }
  return times;
}

OptionalInt read_uptime_cs(const Root& proc) {
  const std::string text = proc.read_expected("uptime", "the host's uptime").value_or("");
  const auto seconds = parse_number<double>(trim(std::string_view(text).substr(0, text.find(' '))));
  return seconds >= 0 && seconds < 1e12 ? OptionalInt(std::llround(*seconds * 100)) : std::nullopt;
}

Load read_load(const Root& proc) {
  const std::string text = proc.read_expected("loadavg", "the load average").value_or("");
  const auto load = parse_number<double>(std::string_view(text).substr(0, text.find(' ')));
  const auto pressure = [&](const std::string& file, std::string_view what) {
    return parse_pressure(proc.read_expected(file, what).value_or(""), "some");
  };
  return {.load1 = load >= 0 && load < 1e7 ? OptionalInt(std::llround(*load * 100)) : std::nullopt,
          .pressure_cpu = pressure("pressure/cpu", "CPU pressure"),
          .pressure_io = pressure("pressure/io", "I/O pressure")};
}

OptionalInt parse_pressure(std::string_view text, std::string_view kind) {
  for (const std::string_view line : split(text, "\n")) {
    const auto words = split(line, " =");  // some avg10=0.00 avg60=1.25 ...
    if (words.size() < 5 || words[0] != kind || words[3] != "avg60") continue;
    if (const auto share = parse_number<double>(words[4]); share >= 0 && share <= 100)
      return std::llround(*share * 100);
  }
  return std::nullopt;
}

OptionalInt count_users(ReadGuard& guard) {
  const std::string path = _PATH_UTMP;
  // Not getutent(), which waits for a lock with an alarm signal.
  const auto content = guard.run(path, [&path] { return read_file(path, Root::kLargestFile); });
  // Without the file, snmpd and `who` count no users either.
  if (!content || (content->error != 0 && content->error != ENOENT)) return std::nullopt;
  std::int64_t users = 0;
  for (std::size_t at = 0; at + sizeof(utmp) <= content->bytes.size(); at += sizeof(utmp)) {
    utmp entry{};
    std::memcpy(&entry, content->bytes.data() + at, sizeof entry);
    if (entry.ut_type == USER_PROCESS && (kill(entry.ut_pid, 0) == 0 || errno != ESRCH)) ++users;
  }
  return users;
}

std::optional<std::string> user_name(ReadGuard& guard, std::int64_t uid) {
  const std::string what = "the user database";
  return guard.run(what, [uid] {
    std::vector<char> buffer(16'384);
    passwd entry{};
    passwd* found = nullptr;
    getpwuid_r(static_cast<uid_t>(uid), &entry, buffer.data(), buffer.size(), &found);
    return found != nullptr ? std::string(found->pw_name) : std::to_string(uid);
  });
}

}  // namespace hostwalk::agent
