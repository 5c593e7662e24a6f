#include "common/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <set>
#include <string>

#include "common/text.hpp"

namespace hostwalk::log {
namespace {

struct State {
  State() { logger.set_pattern("%Y-%m-%d %H:%M:%S %l: %v"); }

  spdlog::logger logger{"", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  std::mutex mutex;
  std::set<std::string, std::less<>> said;
  bool progress_shown = false;

  void clear_progress() {
    if (std::exchange(progress_shown, false)) std::fputs("\r\x1b[K", stderr);
  }
};

// Never destroyed: a thread that is stuck in a read may outlive main().
State& state() {
  static auto* const instance = new State;
  return *instance;
}

spdlog::level::level_enum to_spdlog(Level level) {
  switch (level) {
    case Level::debug: return spdlog::level::debug;
    case Level::info: return spdlog::level::info;
    case Level::warning: return spdlog::level::warn;
    case Level::error: break;
  }
  return spdlog::level::err;
}

}  // namespace

void set_level(Level level) { state().logger.set_level(to_spdlog(level)); }

bool enabled(Level level) { return state().logger.should_log(to_spdlog(level)); }

void write(Level level, std::string_view message) {
  if (!enabled(level)) return;
  const std::scoped_lock lock(state().mutex);
  state().clear_progress();
  state().logger.log(to_spdlog(level), printable(message));
}

void warn_once(std::string_view key, std::string_view message) {
  constexpr std::size_t kMostKeys = 10'000;
  {
    const std::scoped_lock lock(state().mutex);
    auto& said = state().said;
    if (said.size() >= kMostKeys || !said.emplace(key).second) return;
  }
  write(Level::warning, message);
}

void progress(std::string_view text) {
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  if (!on_terminal || !enabled(Level::info)) return;
  const std::scoped_lock lock(state().mutex);
  state().clear_progress();
  std::fputs(printable(text).c_str(), stderr);
  state().progress_shown = !text.empty();
}

}  // namespace hostwalk::log
