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

/// A name as the host gives it, made whole if it is empty or the kernel has cut it: from the file name in
/// `path` or, for a script, in one of the first `arguments` (separated by spaces).
std::string_view whole_name(std::string_view given, std::string_view path, std::string_view arguments);

/// The name to add a process up under, unless a group takes it: tidy, valid UTF-8, and short enough for
/// HOSTWALK-MIB. `kworker/0:1-events` becomes `kworker`; other families are folded only if the process may be
/// a kernel thread.
std::string own_name(std::string_view whole, bool may_be_kernel_thread);

/// As to_utf8(), but of at most so many bytes.
std::string limited_utf8(std::string_view bytes, std::size_t most_bytes);

/// The last part of a Unix or a Windows path.
std::string_view file_name(std::string_view path);

/// Trimmed, never empty, and never mistaken for kOtherName or kRestName.
std::string_view tidy_name(std::string_view name);

}  // namespace hostwalk
