#include "model/command.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "common/text.hpp"
#include "mibs/standard_oids.hpp"
#include "model/process_name.hpp"
#include "model/secrets.hpp"

namespace hostwalk {
namespace {

using Arguments = std::span<const std::string_view>;

constexpr std::size_t kLongestCommandText = 200;
constexpr std::size_t kLongestWithArguments = 400;

/// How to find, among a program's arguments, what it runs. The lists are separated by spaces.
struct Interpreter {
  std::string_view programs;  ///< in lower case, without a version or ".exe"

  // Options of one letter, which may be run together, as in `perl -lne CODE`.
  std::string_view code_letters;      ///< inline code follows, or comes from stdin
  std::string_view value_letters;     ///< the rest of the word is a value, or else the next word is
  std::string_view attached_letters;  ///< only the rest of the word is a value

  std::string_view code_options;
  std::string_view value_options;    ///< the next word is a value
  std::string_view naming_options;   ///< the next word is what runs; the most telling first
  bool needs_naming_option = false;  ///< a word that stands alone is no script
  bool has_letter_options = true;
};

constexpr auto kInterpreters = std::to_array<Interpreter>({
    {.programs = "python pythonw pypy platform-python",
     .code_letters = "c",
     .value_letters = "WXQ",
     .value_options = "--check-hash-based-pycs",
     .naming_options = "-m"},
    {.programs = "perl", .code_letters = "eE", .value_letters = "I", .attached_letters = "MmiFCDxV:="},
    {.programs = "ruby",
     .code_letters = "e",
     .value_letters = "ICrE",
     .attached_letters = "iFxWK",
     .value_options = "--encoding --enable --disable"},
    {.programs = "php php-cli",
     .code_letters = "rBRE",
     .value_letters = "cdzSt",
     .code_options = "--run --process-begin --process-code --process-end",
     .value_options = "--define --php-ini --server --docroot",
     .naming_options = "-f --file"},
    {.programs = "node nodejs",
     .code_letters = "ep",
     .value_letters = "rC",
     .code_options = "--eval --print",
     .value_options = "--require --import --loader --experimental-loader --conditions --env-file --title "
                      "--inspect-port --input-type --watch-path"},
    {.programs = "sh bash dash ash ksh mksh zsh csh tcsh",
     .code_letters = "cs",
     .value_letters = "oO",
     .value_options = "--rcfile --init-file"},
    {.programs = "fish",
     .code_letters = "cC",
     .value_letters = "dfop",
     .code_options = "--command --init-command"},
    {.programs = "java javaw",
     .value_options = "-cp -classpath --class-path -p --module-path --add-modules --add-opens --add-exports "
                      "--add-reads --patch-module --upgrade-module-path --source",
     .naming_options = "-jar -m --module",
     .has_letter_options = false},
    {.programs = "powershell pwsh",
     .code_options = "-c -command -e -ec -enc -encodedcommand",
     .naming_options = "-file -f",
     .needs_naming_option = true,
     .has_letter_options = false},
    {.programs = "cmd", .code_options = "/c /k", .needs_naming_option = true, .has_letter_options = false},
    {.programs = "svchost",
     .naming_options = "-s -k",
     .needs_naming_option = true,
     .has_letter_options = false},
    {.programs = "w3wp", .naming_options = "-ap", .needs_naming_option = true, .has_letter_options = false},
});

bool is_listed(std::string_view word, std::string_view list) {
  const auto words = split(list, " ");
  return std::ranges::find(words, word) != words.end();
}

const Interpreter* find_interpreter(std::string_view program) {
  std::string plain = lower(program);
  if (plain.ends_with(".exe")) plain.resize(plain.size() - 4);
  plain.erase(plain.find_last_not_of("0123456789.") + 1);
  const auto* const found = std::ranges::find_if(kInterpreters, [&](const Interpreter& each) {
    return contains(each.programs, plain) && is_listed(plain, each.programs);
  });
  return found == kInterpreters.end() ? nullptr : found;
}

/// The interpreter that runs in a process, if any, and the name to show for the program. A script that is
/// started through its #! line has its own name, and its interpreter as the first word.
std::pair<const Interpreter*, std::string_view> program_of(const CommandLine& line) {
  // A program that rewrites its title has all of it in its first word.
  const bool is_title = contains(line.program, " ") && !contains(line.program, "\\");
  const std::string_view first_word = is_title ? "" : file_name(line.program);
  if (const Interpreter* const found = find_interpreter(first_word)) return {found, first_word};
  return {is_title ? nullptr : find_interpreter(line.name), line.name};
}

enum class OptionKind { plain, takes_next_word, brings_code };

OptionKind kind_of_option(const Interpreter& interpreter, std::string_view option) {
  const std::string long_name = lower(option.substr(0, option.find('=')));
  if (option == "-" || is_listed(long_name, interpreter.code_options)) return OptionKind::brings_code;
  if (is_listed(option, interpreter.value_options)) return OptionKind::takes_next_word;
  if (!interpreter.has_letter_options || option.starts_with("--")) return OptionKind::plain;
  for (std::size_t i = 1; i < option.size(); ++i) {
    const std::string_view letter = option.substr(i, 1);
    if (contains(interpreter.code_letters, letter)) return OptionKind::brings_code;
    if (contains(interpreter.attached_letters, letter)) break;
    if (contains(interpreter.value_letters, letter))
      return i + 1 == option.size() ? OptionKind::takes_next_word : OptionKind::plain;
  }
  return OptionKind::plain;
}

/// Where, among the arguments, an interpreter finds what to run. At most one of the two is known.
struct Target {
  std::optional<std::size_t> script;
  std::optional<std::size_t> code;  ///< the option that brings inline code
};

/// For programs whose options come in any order, and that take no script of their own accord.
Target find_by_naming_option(const Interpreter& interpreter, Arguments arguments) {
  for (const std::string_view option : split(interpreter.naming_options, " ")) {
    for (std::size_t i = 0; i + 1 < arguments.size(); ++i) {
      if (is_listed(lower(arguments[i]), interpreter.code_options)) break;
      if (lower(arguments[i]) == option) return {.script = i + 1};
    }
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (is_listed(lower(arguments[i]), interpreter.code_options)) return {.code = i};
  }
  return {};
}

/// Such as report.py, /opt/run or org.example.Main.
bool looks_like_file_or_class(std::string_view word) {
  if (word.starts_with('/') || word.starts_with("./")) return true;
  const std::size_t dot = word.rfind('.');
  if (dot == std::string_view::npos || dot + 1 == word.size()) return false;
  const std::string_view ending = word.substr(dot + 1);
  return is_listed(ending, "py pyz pl rb php phar js mjs cjs ts sh jar java") ||
         (ending[0] >= 'A' && ending[0] <= 'Z');
}

/// For code that an option brings which is not known here. Paths have brackets too: "Program Files (x86)".
bool looks_like_code(std::string_view word) {
  const bool is_path = word.starts_with('/') || contains(word, ":\\");
  return word.find_first_of(is_path ? ";'\"" : ";'\"$(") != std::string_view::npos;
}

/// Why the next word that is no option may not be the script, in rising order.
enum class Doubt {
  none,
  may_be_value,     ///< of an option that is not known here, or of one that was cut at its spaces
  may_be_secret,    ///< likewise, and the option names a secret
  script_is_hidden  ///< Java's @FILE may have named the class, and then these are the program's arguments
};

bool may_be_script(std::string_view word, Doubt doubt) {
  if (doubt == Doubt::script_is_hidden) return false;
  return doubt == Doubt::none || looks_like_file_or_class(word) ||
         (doubt == Doubt::may_be_value && contains(word, "/"));
}

Target find_target(const Interpreter& interpreter, const CommandLine& line) {
  const Arguments arguments = line.arguments;
  if (interpreter.needs_naming_option) return find_by_naming_option(interpreter, arguments);
  Doubt doubt = Doubt::none;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    if (is_listed(word.substr(0, word.find('=')), interpreter.naming_options)) {
      if (contains(word, "=")) return {.script = i};
      // An option in the place of the name may hold anything.
      return i + 1 < arguments.size() && arguments[i + 1].starts_with('-') ? Target()
                                                                           : Target{.script = i + 1};
    }
    if (word.starts_with('@')) doubt = Doubt::script_is_hidden;
    if (!word.starts_with('-') && !word.starts_with('+')) {
      if (!may_be_script(word, doubt)) continue;
      return looks_like_code(word) ? Target{.code = i} : Target{.script = i};
    }
    // Python also takes -mMODULE.
    if (interpreter.naming_options == "-m" && word.starts_with("-m")) return {.script = i};
    const OptionKind kind = kind_of_option(interpreter, word);
    if (kind == OptionKind::brings_code) return {.code = i};
    const bool is_unknown = kind == OptionKind::plain && word.starts_with("--") && word.size() > 2;
    if (kind == OptionKind::takes_next_word && i + 1 < arguments.size()) ++i;
    const bool has_value = contains(arguments[i], "=");
    if (has_value ? line.was_split : is_unknown) doubt = std::max(doubt, Doubt::may_be_value);
    if (!announces_secret(arguments[i])) continue;
    if (line.was_split || !has_value) doubt = std::max(doubt, Doubt::may_be_secret);
    if (!has_value) ++i;
  }
  return {};
}

/// The script's word, without the option that it may be joined to, as in --file=cron.php.
std::string_view script_in(std::string_view word) {
  return word.starts_with("--") ? word.substr(word.find('=') + 1) : word;
}

}  // namespace

CommandLine command_line_from_words(std::string_view name, std::string_view words) {
  CommandLine line{name, words.substr(0, words.find('\0'))};
  line.arguments = split(words.substr(line.program.size()), std::string_view("\0", 1));
  return line;
}

CommandLine command_line_from_text(std::string_view name, std::string_view path,
                                   std::string_view parameters) {
  CommandLine line{.name = name,
                   .program = trim(path),
                   .was_split = true,
                   .is_cut_short = parameters.size() >= mib::kLongestRunText - 1};
  for (std::string_view rest = trim(parameters); !rest.empty(); rest = trim(rest)) {
    std::size_t end = 0;
    for (bool is_quoted = false; end < rest.size() && (is_quoted || rest[end] != ' '); ++end)
      is_quoted ^= rest[end] == '"';
    const std::string_view word = rest.substr(0, end);
    const bool has_quotes = word.size() >= 2 && word.front() == '"' && word.back() == '"';
    line.arguments.push_back(has_quotes ? word.substr(1, word.size() - 2) : word);
    rest.remove_prefix(end);
  }
  return line;
}

std::string command_of(const CommandLine& line) {
  const auto [interpreter, program] = program_of(line);
  std::string command(program);
  const Target target = interpreter != nullptr ? find_target(*interpreter, line) : Target();
  if (const auto script = target.script; script && *script < line.arguments.size()) {
    const bool is_module =
        interpreter->naming_options == "-m" && *script > 0 && line.arguments[*script - 1] == "-m";
    command.append(is_module ? " -m " : " ").append(mask_within_word(script_in(line.arguments[*script])));
    if (line.is_cut_short && *script + 1 == line.arguments.size()) command += "...";
  } else if (interpreter != nullptr && line.is_cut_short && !target.code) {
    command += " ...";
  }
  return limited_utf8(command, kLongestCommandText);
}

std::string command_with_arguments(const CommandLine& line) {
  const auto [interpreter, program] = program_of(line);
  Arguments arguments = line.arguments;
  auto code = interpreter != nullptr ? find_target(*interpreter, line).code : std::nullopt;
  // Code can also be passed on, as by `sudo sh -c CODE` or `timeout 5 python3 -c CODE`.
  for (std::size_t i = 0; !code && i < arguments.size(); ++i) {
    const Interpreter* const inner = find_interpreter(file_name(arguments[i]));
    if (inner == nullptr) continue;
    const CommandLine rest{
        .arguments = {line.arguments.begin() + static_cast<std::ptrdiff_t>(i) + 1, line.arguments.end()},
        .was_split = line.was_split};
    if (const auto inner_code = find_target(*inner, rest).code) code = i + 1 + *inner_code;
  }
  // Database clients take their statements in this way.
  for (std::size_t i = 0; i < code.value_or(arguments.size()); ++i) {
    const bool is_mysql = program.starts_with("mysql") || program.starts_with("mariadb");
    if (arguments[i].starts_with("--execute") || arguments[i].starts_with("--eval") ||
        (is_mysql && arguments[i].starts_with("-e")))
      code = i;
  }
  if (code) arguments = arguments.first(*code);
  std::string command(program);
  for (const std::string& word : mask_secrets(arguments, line.was_split)) command.append(" ").append(word);
  if (code || line.is_cut_short) command += " ...";
  // A long class path must not push out the word that tells one program from another.
  if (command.size() > kLongestWithArguments && interpreter != nullptr) {
    const std::string plain = command_of(line);
    return plain.ends_with("...") ? plain : plain + " ...";
  }
  return limited_utf8(command, kLongestWithArguments);
}

bool runs_scripts(std::string_view name) { return find_interpreter(name) != nullptr; }

}  // namespace hostwalk
