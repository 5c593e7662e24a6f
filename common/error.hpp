#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace hostwalk {

/// A failure that ends the command with exit status 1. The message is one line that names the cause.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Wrong options, configuration or host list: exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

inline std::string errno_text(int code) { return std::generic_category().message(code); }

}  // namespace hostwalk
