#include "poller/cli/watch.hpp"

#include <unistd.h>

#include <csignal>

#include "common/duration.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "common/time_text.hpp"

namespace hostwalk::cli {
namespace {

using WatchClock = std::chrono::steady_clock;

std::string age_of_readings(const Report& report, UnixTime now) {
  const auto column = std::ranges::find(report.columns, "time", &Column::field);
  OptionalInt oldest, newest;
  for (const std::vector<Cell>& row : report.rows) {
    const auto* const time = std::get_if<std::int64_t>(&row.at(column - report.columns.begin()).value);
    if (time == nullptr) continue;
    keep_lowest(oldest, OptionalInt(*time));
    keep_highest(newest, OptionalInt(*time));
  }
  if (!oldest) return "no reading";
  const auto age = [now](UnixTime time) {
    return format_duration(std::chrono::seconds(std::max<std::int64_t>(now - time, 0)));
  };
  return oldest == newest ? fmt::format("read {} ago", age(*oldest))
                          : fmt::format("read {} to {} ago", age(*newest), age(*oldest));
}

/// One screen: a heading, as much of the table as fits, and the notes, which always show.
std::string frame_of(std::string_view command, const Report& report, const std::string& failure) {
  const TerminalSize size = terminal_size();
  const std::size_t width = size.columns > 0 ? size.columns : SIZE_MAX;
  const std::size_t height = std::max<std::size_t>(size.lines > 0 ? size.lines : SIZE_MAX, 6);
  std::vector<std::string> notes;
  for (const std::string& note : failure.empty() ? report.notes : std::vector{"Not up to date: " + failure})
    std::ranges::move(wrapped(printable(note), width), std::back_inserter(notes));
  notes.resize(std::min(notes.size(), height / 3));

  const UnixTime now = unix_now();
  std::vector<std::string> lines{shortened(
      fmt::format("hostwalk {}  {}  {}", command, format_local(now).substr(11), age_of_readings(report, now)),
      width)};
  const std::string table = stdout_renderer(Format::table).last(report);
  const std::vector<std::string_view> rows = split(table, "\n");
  const std::size_t room = height - 1 - notes.size();
  const std::size_t shown = rows.size() <= room ? rows.size() : room - 1;
  lines.insert(lines.end(), rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(shown));
  if (shown < rows.size())
    lines.push_back(shortened(fmt::format("... and {}", counted(rows.size() - shown, "more line")), width));
  lines.insert(lines.end(), notes.begin(), notes.end());
  // To the top left, and erase all below. As it comes in one write, terminals do not flicker.
  return "\x1b[H\x1b[J" + join(lines, "\n");
}

}  // namespace

int watch(std::string_view command, const std::function<Report()>& make_report) {
  if (isatty(STDOUT_FILENO) == 0)
    throw UsageError("--watch needs a terminal; for a pipe or a file, run the command in a loop");
  Report report = make_report();
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGWINCH}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  std::string failure;
  WatchClock::time_point ask_at = WatchClock::now() + std::chrono::seconds(1);
  while (true) {
    write_to_stdout(frame_of(command, report, failure));
    const timespec second{1};
    if (const int signal = sigtimedwait(&signals, nullptr, &second); signal == SIGINT || signal == SIGTERM)
      break;
    const auto start = WatchClock::now();
    if (start < ask_at) continue;
    try {
      report = make_report();
      failure.clear();
    } catch (const Error& error) {
      failure = error.what();
    }
    // A slow query is asked less often, so that it takes at most a fifth of a core.
    ask_at = start + 5 * (WatchClock::now() - start);
  }
  write_to_stdout("\n");
  return 0;
}

}  // namespace hostwalk::cli
