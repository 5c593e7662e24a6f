#include "model/process_name.hpp"

#include "common/text.hpp"
#include "mibs/hostwalk_oids.hpp"

namespace hostwalk {
namespace {

std::string_view uncut_name(std::string_view cut, std::string_view path, std::string_view arguments) {
  // A program that rewrites its title leaves the whole command line in the path.
  std::vector<std::string_view> candidates = split(path, " ");
  candidates.resize(std::min<std::size_t>(candidates.size(), 1));
  candidates.push_back(path);
  // An interpreter's own options come before the script.
  for (const std::string_view word : split(arguments, " ")) {
    if (word.starts_with('-')) continue;
    candidates.push_back(word);
    break;
  }
  for (const std::string_view candidate : candidates) {
    std::string_view name = file_name(candidate);
    if (!name.starts_with(cut)) continue;
    name = name.substr(0, name.find(' ', cut.size()));
    if (name.size() > cut.size() && name.ends_with(':')) name.remove_suffix(1);
    // A title such as "nginx: worker process" is completed by a plain word, but never by what may be an
    // argument.
    const std::string_view last_word = name.substr(name.rfind(' ') + 1);
    const bool may_be_argument =
        contains(name, "=") ||
        (last_word.size() < name.size() &&
         last_word.find_first_not_of("abcdefghijklmnopqrstuvwxyz") != std::string_view::npos);
    return may_be_argument ? cut : name;
  }
  return cut;
}

std::string_view fold_family(std::string_view name, bool may_be_kernel_thread) {
  const std::size_t slash = name.find('/');
  if (slash == 0 || slash == std::string_view::npos) return name;
  const std::string_view family = name.substr(0, slash);
  return may_be_kernel_thread || family == "kworker" || family == "ksoftirqd" ? family : name;
}

}  // namespace

std::string_view whole_name(std::string_view given, std::string_view path, std::string_view arguments) {
  const std::string_view name = trim(given);
  path = trim(path);
  // In a Windows path a space is common; in another, it is more likely a rewritten title's.
  if (name.empty()) return file_name(contains(path, "\\") ? path : path.substr(0, path.find(' ')));
  return given.size() == kKernelNameLength ? uncut_name(name, path, arguments) : name;
}

std::string own_name(std::string_view whole, bool may_be_kernel_thread) {
  // One name that is not UTF-8, which any user can choose, would make some managers drop the whole table.
  return limited_utf8(fold_family(tidy_name(whole), may_be_kernel_thread), mib::kLongestName);
}

std::string limited_utf8(std::string_view bytes, std::size_t most_bytes) {
  bytes = bytes.substr(0, most_bytes);
  std::string text = to_utf8(bytes);
  while (text.size() > most_bytes) {
    bytes.remove_suffix(1);
    text = to_utf8(bytes);
  }
  return text;
}

std::string_view file_name(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

std::string_view tidy_name(std::string_view name) {
  name = trim(name);
  if (name == kOtherName) return "(other) process";
  if (name == kRestName) return "(rest) process";
  return name.empty() ? kUnnamed : name;
}

}  // namespace hostwalk
