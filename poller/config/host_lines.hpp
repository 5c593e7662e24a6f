#pragma once

#include "poller/config/host_list.hpp"

/// The plain list: `ADDRESS key=value ...` on each line.
namespace hostwalk::config {

/// The text of a list, a line at a time.
struct LineReader {
  std::string_view path;
  std::string_view rest;
  std::size_t line = 1;

  std::string where() const;
  /// The current line. Throws a UsageError if it is too long.
  std::string_view peek() const;
  void skip_line();
  /// Moves past empty lines and comments, and returns whether anything is left.
  bool find_content();
};

/// What a line looks like, if it is taken as that of a host.
enum class HostLine { no, bare_address, with_comment, with_keys };
HostLine classify_line(std::string_view line);

std::vector<HostEntry> read_host_lines(LineReader reader);

}  // namespace hostwalk::config
