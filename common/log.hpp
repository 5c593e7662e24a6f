#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

/// The program's log, on stderr. Safe from any thread. Control characters are escaped here, so a message may
/// quote whatever a host sent.
namespace hostwalk::log {

enum class Level { debug, info, warning, error };

void set_level(Level level);
bool enabled(Level level);
void write(Level level, std::string_view message);

/// Warns the first time that `key` is seen.
void warn_once(std::string_view key, std::string_view message);

/// Shows a line that the next one overwrites, if stderr is a terminal. Empty text clears it.
void progress(std::string_view text);

template <typename... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  if (enabled(Level::debug)) write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::error, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace hostwalk::log
