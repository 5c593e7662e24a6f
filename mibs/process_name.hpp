#pragma once

#include <string>
#include <string_view>

/// How a process gets the name under which it is added up. The agent and the poller agree, so that a name
/// keeps its history when the source changes.
namespace hostwalk {

/// CPU that the host counted as busy and no process accounts for.
inline constexpr std::string_view kOtherName = "(other)";
/// The processes of all names beyond a limit.
inline constexpr std::string_view kOverflowName = "(overflow)";
/// In exported series, the names beyond `max_names`.
inline constexpr std::string_view kRestName = "(rest)";
/// Processes for which the host gives no name.
inline constexpr std::string_view kUnnamed = "(unnamed)";

/// Linux keeps this many bytes of a name.
inline constexpr std::size_t kKernelNameLength = 15;

/// The name that `cut` is the start of: the file name in `path` or, for a script, in one of the first
/// `arguments` (separated by spaces). Otherwise `cut` itself.
std::string_view whole_name(std::string_view cut, std::string_view path, std::string_view arguments);

/// The last part of a Unix or Windows path.
std::string_view file_name(std::string_view path);

/// `kworker/0:1-events` -> `kworker`. Other families are folded only if the process may be a kernel thread.
std::string_view fold_family(std::string_view name, bool may_be_kernel_thread);

/// Trimmed, never empty, and never mistaken for kOtherName or kRestName.
std::string_view tidy_name(std::string_view name);

}  // namespace hostwalk
