#pragma once

#include <CLI/CLI.hpp>
#include <cstdio>
#include <functional>
#include <optional>

#include "common/error.hpp"
#include "common/log.hpp"
#include "common/text.hpp"

/// What the two programs' main() have in common. CLI11 is slow to compile: include this nowhere else.
namespace hostwalk {

/// An option whose value is checked later, by the code that knows its meaning.
inline CLI::Option* add_text(CLI::App& app, const std::string& names, std::optional<std::string>& value,
                             const std::string& value_name, const std::string& help) {
  return app
      .add_option_function<std::string>(
          names, [&value](const std::string& text) { value = text; }, help)
      ->type_name(value_name);
}

inline void add_format_option(CLI::App& app, std::optional<std::string>& value) {
  add_text(app, "--format", value, "table|csv|json", "The output format (default: table)");
}

inline void add_log_flags(CLI::App& app) {
  app.add_flag_callback(
      "-q,--quiet", [] { log::set_level(log::Level::warning); }, "Log only warnings and errors");
  app.add_flag_callback("--debug", [] { log::set_level(log::Level::debug); }, "Log more");
}

/// Names the first argument that `app` or its subcommand did not take, and suggests the nearest.
inline void refuse_extras(const CLI::App& app) {
  for (const CLI::App* command : app.get_subcommands()) refuse_extras(*command);
  std::vector<std::string> extras = app.remaining();
  std::erase(extras, "--");
  if (extras.empty()) return;
  // Not what follows '=': it may be a secret.
  const std::string word =
      extras.front().substr(0, extras.front().starts_with("--")  ? extras.front().find('=')
                               : extras.front().starts_with('-') ? 2
                                                                 : std::string::npos);
  const bool is_option = word.starts_with('-');
  std::vector<std::string> known;
  if (is_option) {
    for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  } else {
    for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
  }
  if (known.empty() || !app.get_subcommands().empty())
    throw UsageError("unexpected argument '{}'; see --help", word);
  throw UsageError("unknown {} '{}'; {}", is_option ? "option" : "command", word,
                   suggest(word, std::vector<std::string_view>(known.begin(), known.end())));
}

/// Lets `define` declare the options, parses them, and runs what `define` returned. Every failure becomes one
/// line on stderr and an exit status, unless `instead` reports it and gives one.
inline int run_program(const char* name, int argc, char** argv,
                       const std::function<std::function<int()>(CLI::App&)>& define,
                       const std::function<std::optional<int>(const char* cause)>& instead = {}) noexcept {
  const auto fail = [&](const char* cause, int status) {
    if (const auto other_status = instead ? instead(cause) : std::nullopt) return *other_status;
    std::fprintf(stderr, "%s: %s\n", name, printable(cause).c_str());
    return status;
  };
  try {
    CLI::App app("", name);
    app.allow_extras();
    app.get_formatter()->column_width(34);
    const std::function<int()> run = define(app);
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success& help_or_version) {
      return app.exit(help_or_version);
    }
    refuse_extras(app);
    return run();
  } catch (const CLI::ParseError& error) {
    return fail(error.what(), 2);
  } catch (const UsageError& error) {
    return fail(error.what(), 2);
  } catch (const std::exception& error) {
    return fail(error.what(), 1);
  }
}

}  // namespace hostwalk
