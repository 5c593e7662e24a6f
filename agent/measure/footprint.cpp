#include "agent/measure/footprint.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "agent/linux/files.hpp"
#include "common/text.hpp"

namespace hostwalk::agent {
namespace {

constexpr std::size_t kLargestSmaps = 256 << 20;

struct Mapping {
  std::uint64_t start = 0, end = 0;
  std::string_view permissions, path;
  std::int64_t rss_kib = 0, pss_kib = 0;
  bool is_reserve = false;  ///< MAP_NORESERVE, as malloc's arenas are

  bool is_anonymous() const { return path.empty() || path.starts_with("[anon:"); }
};

/// "START-END PERMISSIONS OFFSET DEVICE INODE   PATH"
Mapping parse_heading(std::string_view line, std::span<const std::string_view> words) {
  Mapping mapping{.permissions = words[1]};
  const char* const end = std::to_address(line.end());
  const char* const dash = std::from_chars(std::to_address(line.begin()), end, mapping.start, 16).ptr;
  std::from_chars(dash + 1, end, mapping.end, 16);
  if (words.size() > 5) mapping.path = {std::to_address(words[5].begin()), end};
  return mapping;
}

std::vector<Mapping> parse_mappings(std::string_view smaps) {
  std::vector<Mapping> mappings;
  for (const std::string_view line : split(smaps, "\n")) {
    const auto words = split(line, " ");
    if (words.size() >= 5 && !words[0].ends_with(':')) {
      mappings.push_back(parse_heading(line, words));
    } else if (words.size() >= 2 && !mappings.empty()) {
      Mapping& mapping = mappings.back();
      if (words[0] == "Rss:") mapping.rss_kib = parse_figure(words[1]).value_or(0);
      if (words[0] == "Pss:") mapping.pss_kib = parse_figure(words[1]).value_or(0);
      if (words[0] == "VmFlags:") mapping.is_reserve = std::ranges::find(words, "nr") != words.end();
    }
  }
  return mappings;
}

/// The kernel names only the first thread's stack. Another's is known by the guard pages under it, and by its
/// size, as the kernel may have joined it to a block of the heap.
bool is_thread_stack(const Mapping& mapping, const Mapping& below) {
  constexpr std::uint64_t kLargestGuard = 64 << 10;
  constexpr std::uint64_t kLargestStack = 16 << 20;
  return below.is_anonymous() && below.permissions == "---p" && below.end - below.start <= kLargestGuard &&
         !mapping.is_reserve && mapping.end - mapping.start <= kLargestStack;
}

}  // namespace

std::optional<Mappings> parse_smaps(std::string_view smaps, std::string_view program) {
  const std::vector<Mapping> mappings = parse_mappings(smaps);
  if (mappings.empty()) return std::nullopt;
  std::set<std::string_view> files_with_code;
  for (const Mapping& mapping : mappings) {
    if (contains(mapping.permissions, "xp") && mapping.path.starts_with('/'))
      files_with_code.insert(mapping.path);
  }

  Mappings sum;
  const auto part_of = [&](const Mapping& mapping, const Mapping* below) {
    if (mapping.path == "[stack]") return &Pages::stack;
    if (mapping.path == "[heap]") return &Pages::heap;
    if (!mapping.is_anonymous()) {
      if (mapping.path == program) return contains(mapping.permissions, "x") ? &Pages::code : &Pages::data;
      return files_with_code.contains(mapping.path) ? &Pages::libraries : &Pages::other;
    }
    // The program's zeroed data has no file behind it.
    if (below != nullptr && !below->is_anonymous() && below->path == program) return &Pages::data;
    if (below != nullptr && is_thread_stack(mapping, *below)) return &Pages::stack;
    return contains(mapping.permissions, "x") ? &Pages::other : &Pages::heap;
  };
  const Mapping* previous = nullptr;
  for (const Mapping& mapping : mappings) {
    const bool adjoins = previous != nullptr && previous->end == mapping.start;
    sum.resident.*part_of(mapping, adjoins ? previous : nullptr) += mapping.rss_kib;
    sum.pss_kib += mapping.pss_kib;
    previous = &mapping;
  }
  return sum;
}

bool Footprint::differs_from(const Footprint& other) const {
  const auto own = [](const Footprint& each) {
    return std::tie(each.name, each.rss_kib, each.swap_kib, each.virtual_kib, each.peak_rss_kib, each.pages);
  };
  return own(*this) != own(other);
}

std::optional<Footprint> read_footprint(int pid, int thread) {
  const std::string folder = fmt::format("/proc/{}/task/{}/", pid, thread);
  std::error_code ignored;
  std::string program = std::filesystem::read_symlink(folder + "exe", ignored);
  for (std::size_t at = 0; (at = program.find('\n', at)) != std::string::npos;)
    program.replace(at, 1, "\\012");  // as smaps has it
  const FileContent smaps = read_file(folder + "smaps", kLargestSmaps);
  std::string name = read_file(fmt::format("/proc/{}/comm", pid), 64).bytes;
  // Last, so that it shows if the address space went while the mappings were read.
  const KeyedFigures status(read_file(folder + "status", Root::kLargestFile).bytes);
  if (!status["VmSize"] || !name.ends_with('\n')) return std::nullopt;
  name.pop_back();

  Footprint footprint{.name = std::move(name),
                      .rss_kib = status["VmRSS"],
                      .swap_kib = status["VmSwap"],
                      .virtual_kib = status["VmSize"],
                      .peak_rss_kib = status["VmHWM"],
                      .peak_virtual_kib = status["VmPeak"]};
  if (const auto mappings = smaps.error == 0 ? parse_smaps(smaps.bytes, program) : std::nullopt) {
    footprint.pages = mappings->resident;
    footprint.pss_kib = mappings->pss_kib;
    // The counters in status lag a little behind.
    footprint.rss_kib = mappings->resident.total();
    keep_highest(footprint.peak_rss_kib, footprint.rss_kib);
  }
  return footprint;
}

}  // namespace hostwalk::agent
