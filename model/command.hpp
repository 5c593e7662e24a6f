#pragma once

#include <string>
#include <string_view>
#include <vector>

/// A process's *command* is its program and the word that says what that runs: `python3 /opt/jobs/report.py`.
/// Other arguments can hold secrets, so they are left out.
namespace hostwalk {

struct CommandLine {
  std::string_view name;                    ///< the process's own, before any group rule
  std::string_view program;                 ///< its first word
  std::vector<std::string_view> arguments;  ///< the other words
  /// The words were found by cutting at spaces, so one argument may have become several.
  bool was_split = false;
  bool is_cut_short = false;  ///< so its last word may be only the start of one
};

/// From the words of /proc/PID/cmdline, which are separated by NUL.
CommandLine command_line_from_words(std::string_view name, std::string_view words);

/// From hrSWRunPath and hrSWRunParameters. Double quotes hold words together, as on Windows.
CommandLine command_line_from_text(std::string_view name, std::string_view path, std::string_view parameters);

/// Valid UTF-8 of limited length. It is just the name for a program that runs no script.
std::string command_of(const CommandLine& line);

/// The program with its arguments, in which secrets are masked. It ends where inline code begins.
std::string command_with_arguments(const CommandLine& line);

/// Whether processes of this name differ in what they run, as those of python3 do.
bool runs_scripts(std::string_view name);

}  // namespace hostwalk
